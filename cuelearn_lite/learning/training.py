"""Training a population of learners on a stream of tokens."""

from collections.abc import Callable, Iterable, Sequence
from itertools import count

import numpy as np
import pandas as pd

from .._checks import as_list, whole_number
from .._parallel import progress, run_jobs
from ..categories import Categories
from .learners import Learners
from .mixture import Mixtures
from .settings import DEFAULT_SETTINGS, Rules, Settings
from .tokens import Tokens

BLOCK = 100  # trials whose tokens are drawn, and whose cues are combined, in one go
BATCH = 30_000  # components updated together: enough to keep NumPy busy, few enough to cache
MAX_KEPT = 20_000_000  # components over all learners and snapshots: about 500 MB


def normalise(raw: np.ndarray) -> np.ndarray:
    """Raw weights (..., cue, learner) rescaled to sum to 1; equal if they have all vanished."""
    raw = raw + 1e-12
    return raw / raw.sum(axis=-2, keepdims=True)


def train(
    start: np.ndarray,
    rules: Sequence[Rules],
    directions: np.ndarray,
    next_block: Callable[[], np.ndarray],
    snapshots: Sequence[int],
    label: str = "",
) -> tuple[np.ndarray, np.ndarray]:
    """The learners' states and their cue weights at each snapshot.

    A state is (μ σ φ, component, mixture, learner), with the combined mixture last.
    `next_block()` gives z-scored tokens as (trial, cue, learner).

    The combined mixture never affects the cues' mixtures, so it can hear each block of trials one
    block late. All mixtures are then updated in one call, with the same result.
    """
    _, K, n_mixtures, n = start.shape
    columns = [rule for rule in rules for _ in range(n)]
    slots = {trial: slot for slot, trial in enumerate(snapshots)}
    states, raw_kept = np.empty((len(slots), *start.shape)), np.empty((len(slots), n_mixtures, n))
    x, raw = np.zeros((2, BLOCK, n_mixtures, n))
    mixtures = Mixtures(start.reshape(3, K, -1), columns)
    state = mixtures.state.reshape(start.shape)
    if 0 in slots:
        states[0], raw_kept[0] = start, mixtures.weights().reshape(-1, n)

    # A small buffer stops NumPy from copying arrays to broadcast them; errstate restores it.
    with progress(snapshots[-1], label) as bar, np.errstate():
        np.setbufsize(16)
        for done in range(0, snapshots[-1] + BLOCK, BLOCK):
            x[:, :-1] = next_block()
            rows = zip(count(done + 1), x.reshape(BLOCK, -1), raw.reshape(BLOCK, -1))
            for trial, tokens, weights in rows:
                mixtures.update(tokens)
                weights[:] = mixtures.weights()
                if trial in slots:
                    states[slots[trial]], raw_kept[slots[trial]] = state, weights.reshape(-1, n)
                if trial > BLOCK and trial - BLOCK in slots:
                    states[slots[trial - BLOCK], :, :, -1] = state[:, :, -1]
            x[:, -1] = (normalise(raw[:, :-1]) * directions[:, None] * x[:, :-1]).sum(axis=1)
            if done == 0:  # the combined mixture has had nothing real to hear yet
                state[:, :, -1] = start[:, :, -1]
                np.divide(mixtures.phi, mixtures.sigma, out=mixtures.height)
            np.maximum(mixtures.phi, 1e-60, out=mixtures.phi)  # a loser's φ must not underflow
            bar.update(BLOCK)
    return states, normalise(raw_kept[:, :-1])


def _train_batch(
    tokens: Tokens,
    rules: Sequence[Rules],
    K: int,
    n: int,
    snapshots: Sequence[int],
    rng: np.random.Generator,
    label: str,
) -> tuple[np.ndarray, np.ndarray]:
    start = np.full((3, K, len(rules), n), 1 / K)
    for i, rule in enumerate(rules):
        start[0, :, i] = rng.normal(rule.start_mean, rule.start_spread, (K, n))
        start[1, :, i] = rule.start_sigma
    return train(
        start, rules, tokens.directions, lambda: tokens.draw(BLOCK, n, rng), snapshots, label
    )


def learn(
    source: Categories | pd.DataFrame,
    cues: Sequence[str],
    *,
    settings: Settings = DEFAULT_SETTINGS,
    learners: int = 100,
    trials: int = 10_000,
    snapshots: Iterable[int] = (),
    seed: int | None = None,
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
        Incomplete rows are left out with a warning. A constant cue, or a value more than 30 SDs
        from the rest, is refused: it would leave the z-scores meaningless.
    cues : list of str
        The cues to learn, up to 100.
    settings : Settings
        The default is unit-free. `cl.SIMULATION_2` is the replication's.
    learners, trials : int
        How many learners, and how many tokens each one hears.
    snapshots : list of int
        Ages, in trials, at which to keep a copy of every learner. The last is always kept.
        Learners × snapshots × mixtures × components may be at most 20 million.
    seed : int, optional
        The same seed gives the same learners, for any `workers`, `snapshots` or further `trials`.
    workers : int, optional
        Processes to share a large population among. By default, all cores if the job is long.

    Examples
    --------
    >>> learners = cl.learn(cl.datasets.table1(), ["VOT", "VL"], learners=3, trials=3000, seed=1)
    >>> list(learners.outcomes.columns)
    ['learner', 'weight_VOT', 'weight_VL', 'n_VOT', 'n_VL', 'n_combined', 'converged']
    """
    cues = as_list(cues)
    if not isinstance(settings, Settings):
        raise ValueError(f"settings must be Settings, such as cl.SIMULATION_2, not {settings!r}.")
    named = list(dict.fromkeys([*settings.cues, *settings.directions]))
    if named and not set(named) & set(cues):
        raise ValueError(f"These settings are for {named}, but the cues are {cues}.")
    learners = whole_number("learners", learners, 1, 1_000_000)
    trials = whole_number("trials", trials, 1, 100_000_000)
    snapshots = snapshots if isinstance(snapshots, Iterable) else [snapshots]
    ages = sorted({trials, *(whole_number("A snapshot", age, 0, trials) for age in snapshots)})
    size = learners * (len(cues) + 1) * settings.components
    if size * len(ages) > MAX_KEPT:
        raise ValueError(
            f"{learners:,} learners at {len(ages):,} snapshots would keep {size * len(ages):,} "
            f"components; the limit is {MAX_KEPT:,}. Ask for fewer learners or snapshots."
        )
    tokens = Tokens(source, cues, settings)
    rules = [
        settings.cues[cue].in_z_scores(mean, sd) if cue in settings.cues else settings.other_cues
        for cue, mean, sd in zip(cues, tokens.mean, tokens.sd, strict=True)
    ] + [settings.combined]

    # The batches and their seeds depend on the job alone, never on the number of workers.
    batches = np.array_split(np.arange(learners), min(-(-size // BATCH), learners))
    label = "Trials" if len(batches) == 1 else ""
    jobs = [
        (tokens, rules, settings.components, len(batch), ages, rng, label)
        for batch, rng in zip(batches, np.random.default_rng(seed).spawn(len(batches)), strict=True)
    ]
    seconds = 2e-8 * size * trials
    results = run_jobs(_train_batch, jobs, seconds=seconds, workers=workers, label="Learners")
    states, weights = (np.concatenate(part, axis=-1) for part in zip(*results, strict=True))
    scales = {"mean": tokens.mean, "sd": tokens.sd, "direction": tokens.directions}
    return Learners(pd.DataFrame(scales, index=cues), ages, states, weights)
