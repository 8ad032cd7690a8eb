"""The calls that apply the rules: to one mixture for one trial, or to a population for life.

Each imports the compiled code when it is called, because Numba is slow to load.
"""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .._checks import as_list, refuse_reserved, short, whole_number
from ..categories import Categories
from ._tokens import Tokens, screened_rows
from .learners import Learners
from .settings import DEFAULT_SETTINGS, Rules, Settings

MAX_KEPT = 20_000_000  # components over all learners and snapshots: about 500 MB


def _as_mixture(mu: ArrayLike, sigma: ArrayLike, phi: ArrayLike) -> np.ndarray:
    """A new array (μ σ φ, component)."""
    if not (np.ndim(mu) == 1 and np.shape(mu) == np.shape(sigma) == np.shape(phi)):
        raise ValueError("mu, sigma and phi must be equally long, with one value per component.")
    mixture = np.array([mu, sigma, phi], dtype=float)
    if not (mixture.size and np.isfinite(mixture).all() and (mixture[1:] > 0).all()):
        raise ValueError("Every mu must be finite, and every sigma and phi above 0.")
    return mixture


def update_mixture(
    mu: ArrayLike, sigma: ArrayLike, phi: ArrayLike, x: float, rules: Rules
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A mixture's μ, σ and φ after hearing the token `x`: one trial of A2, A3 and A4.

    Parameters
    ----------
    mu, sigma, phi : array-like
        One value per component. They are not modified.
    x : float
        The cue's value.
    rules : Rules
        Learning rates and limits on σ, in the units of `x`.

    Examples
    --------
    >>> rules = cl.SIMULATION_2.cues["VOT"]
    >>> mu, sigma, phi = cl.update_mixture([0, 50], [5, 10], [0.5, 0.5], 60, rules)
    >>> mu.round(2).tolist()
    [0.0, 50.1]
    """
    from ._population import as_records, room_for
    from .rules import update

    if not np.isfinite(x):
        raise ValueError(f"x must be a finite number, not {x!r}.")
    mixture = _as_mixture(mu, sigma, phi)
    r = room_for(mixture.shape[1])
    update(mixture, float(x), as_records([rules])[0], r)
    return mixture[0], mixture[1], mixture[2]


def cue_weight(mu: ArrayLike, sigma: ArrayLike, phi: ArrayLike) -> float:
    """A cue's raw weight (Eq. 6), from the μ, σ and φ of its mixture's components.

    Examples
    --------
    >>> round(cl.cue_weight(mu=[0, 50], sigma=[5, 10], phi=[0.5, 0.5]), 3)
    12.5
    """
    from .rules import raw_weight

    return raw_weight(_as_mixture(mu, sigma, phi))


def learn(
    source: Categories | pd.DataFrame,
    cues: Sequence[str],
    *,
    settings: Settings = DEFAULT_SETTINGS,
    learners: int = 100,
    trials: int = 10_000,
    snapshots: Iterable[int] = (),
    outliers: str = "drop",
    seed: int | np.random.Generator | None = None,
    workers: int | None = None,
) -> Learners:
    """Train learners that find categories, and weight cues, without labels.

    Each learner has a mixture for each cue and one for the cues' weighted sum, and has its own
    random start and its own stream of tokens.

    Parameters
    ----------
    source : Categories or DataFrame
        Categories to draw fresh tokens from, or a table whose rows are drawn with replacement
        (and slightly blurred: see `smoothing` in `Settings`).
        Incomplete rows are left out with a warning. A cue with only one or two values is refused.
    cues : list of str
        The cues to learn, up to 100.
    settings : Settings
        The default is unit-free. `cl.SIMULATION_2` is the replication's.
    learners, trials : int
        How many learners, and how many tokens each one hears.
    snapshots : list of int
        Ages, in trials, at which to keep a copy of every learner. The last is always kept.
        Learners × snapshots × mixtures × components may be at most 20 million.
    outliers : "drop" or "keep"
        Whether a table's gross errors are set aside, with a warning, and listed in the result's
        `outliers`. The rule is that of `find_outliers`. As there are no labels, a value must be
        far both from all of its cue's values and from the tenth of them that it lies in.
    seed : int or Generator, optional
        A learner depends only on the seed and its own number, and not on `workers`, `snapshots`
        or further `trials`. So a small population is the start of a larger one.
    workers : int, optional
        Threads to share the learners among. By default, one for each core.

    Examples
    --------
    >>> learners = cl.learn(cl.datasets.table1(), ["VOT", "VL"], learners=3, trials=3000, seed=1)
    >>> list(learners.outcomes.columns)
    ['learner', 'weight_VOT', 'weight_VL', 'n_VOT', 'n_VL', 'n_combined', 'converged']
    """
    from ._population import Population, as_records

    cues = as_list(cues)
    _check_cues(cues, settings)
    learners = whole_number("learners", learners, 1, 1_000_000)
    ages = _snapshot_ages(trials, snapshots)
    kept = learners * len(ages) * (len(cues) + 1) * settings.components
    if kept > MAX_KEPT:
        raise ValueError(
            f"{learners:,} learners at {len(ages):,} snapshots would keep {kept:,} "
            f"components; the limit is {MAX_KEPT:,}. Ask for fewer learners or snapshots."
        )

    # What the learners hear. Every cue is z-scored, so each mixture's rules must be too.
    if isinstance(source, Categories):
        tokens, errors = Tokens.from_categories(source, cues, settings), pd.DataFrame()
    else:
        rows, errors = screened_rows(source, cues, outliers)
        tokens = Tokens.from_rows(rows, settings)
    rules = []
    for cue, mean, sd in zip(cues, tokens.mean, tokens.sd, strict=True):
        own = settings.cues.get(cue)
        rules.append(own.in_z_scores(mean, sd) if own else settings.other_cues)
    rules.append(settings.combined)

    # Each learner is born, and then `rules.hear` takes it through its trials.
    entropy = np.random.default_rng(seed).integers(2**32, size=4).tolist()
    population = Population(tokens, as_records(rules), settings.components, np.array(ages), entropy)
    states, weights = population.train(learners, workers)
    scales = {"mean": tokens.mean, "sd": tokens.sd, "direction": tokens.directions}
    return Learners(pd.DataFrame(scales, index=cues), ages, states, weights, errors)


def _check_cues(cues: list[str], settings: Settings) -> None:
    """Refuse cues that cannot be learned together, or settings that were meant for others."""
    if not 1 <= len(set(cues)) == len(cues) <= 100:
        raise ValueError(f"Name from 1 to 100 cues, each once, not {short(cues)}.")
    refuse_reserved(cues, ["combined"])
    if not isinstance(settings, Settings):
        raise ValueError(f"settings must be Settings, such as cl.SIMULATION_2, not {settings!r}.")
    named = list(dict.fromkeys([*settings.cues, *settings.directions]))
    if named and not set(named) & set(cues):
        raise ValueError(f"These settings are for {short(named)}, but the cues are {short(cues)}.")


def _snapshot_ages(trials: int, snapshots: Iterable[int] | int) -> list[int]:
    """The ages at which the learners are kept, in rising order. The last is `trials`."""
    trials = whole_number("trials", trials, 1, 100_000_000)
    snapshots = snapshots if isinstance(snapshots, Iterable) else [snapshots]
    ages = {whole_number("A snapshot", age, 0, trials) for age in snapshots}
    return sorted(ages | {trials})
