"""The ideal observer: Bayes' rule applied to categories it knows exactly."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .._checks import MAX_ROWS, require_columns, usable_rows, whole_number
from ..categories import Categories


def cue_values(stimuli: pd.DataFrame, cues: list[str]) -> pd.DataFrame:
    """The cues as numbers, in the complete rows of `stimuli`, which keep their index."""
    require_columns(stimuli, cues)
    numbered = stimuli[cues].assign(_row=np.arange(len(stimuli)))
    clean = usable_rows(numbered, cues, ["_row"])[0]
    return clean[cues].set_axis(stimuli.index[clean["_row"]])


def refuse_clashes(names: Sequence[str], reserved: Sequence[str]) -> None:
    """Refuse a user's column whose name the result needs for something else."""
    for name in names:
        if name in reserved:
            raise ValueError(f"The name {name!r} is needed in the result. Rename that column.")


@dataclass(frozen=True, init=False, eq=False)
class IdealObserver:
    """A listener who knows the categories exactly and applies Bayes' rule.

    `posterior` takes any number of categories. The other methods compare two, the second over
    the first. Stimuli with a missing cue are left out, with a warning.

    Parameters
    ----------
    categories : Categories
        What the observer believes: means, SDs and priors.
    cues : list of str, optional
        The cues it listens to. All of them by default.

    Examples
    --------
    >>> observer = cl.IdealObserver(cl.datasets.table1(), ["VOT", "VL"])
    >>> observer.posterior(pd.DataFrame({"VOT": [15, 20], "VL": 125})).round(3)
       voiced  voiceless
    0   0.863      0.137
    1   0.036      0.964
    >>> observer.boundary("VOT", at=pd.DataFrame({"VL": [125, 225]})).VOT.round(2).tolist()
    [16.88, 17.76]
    """

    categories: Categories

    def __init__(self, categories: Categories, cues: Sequence[str] | None = None) -> None:
        if not isinstance(categories, Categories):
            raise ValueError("An observer needs Categories. For tokens, see Categories.estimate.")
        cues = categories.cues if cues is None else cues
        object.__setattr__(self, "categories", categories.select(cues))

    def _log_likelihoods(self, x: pd.DataFrame) -> np.ndarray:
        """Log densities, (stimulus, category, cue), less the constant that they all share."""
        mu, sigma = self.categories.means.to_numpy(), self.categories.sds.to_numpy()
        return -np.log(sigma) - ((x.to_numpy()[:, None] - mu) / sigma) ** 2 / 2

    def posterior(self, stimuli: pd.DataFrame) -> pd.DataFrame:
        """Each category's probability: a row per stimulus and a column per category."""
        from scipy.special import softmax

        x = cue_values(stimuli, self.categories.cues)
        log_joint = self._log_likelihoods(x).sum(2) + np.log(self.categories.priors.to_numpy())
        return pd.DataFrame(softmax(log_joint, axis=1), x.index, self.categories.names)

    def llr(self, stimuli: pd.DataFrame) -> pd.DataFrame:
        """Each cue's log-likelihood ratio: a row per stimulus and a column per cue."""
        if len(self.categories.names) != 2:
            raise ValueError(f"Odds compare two categories, not {self.categories.names}.")
        x = cue_values(stimuli, self.categories.cues)
        logs = self._log_likelihoods(x)
        return pd.DataFrame(logs[:, 1] - logs[:, 0], x.index, x.columns)

    def log_odds(self, stimuli: pd.DataFrame) -> pd.Series:
        """The log posterior odds: the log prior odds plus every cue's LLR."""
        evidence = self.llr(stimuli).sum(axis=1)
        first, second = self.categories.priors
        return (np.log(second / first) + evidence).rename("log_odds")

    def weights(self) -> pd.Series:
        """Each cue's reliability d′², rescaled to sum to 1."""
        reliability = self.categories.d_prime() ** 2
        if not reliability.any():
            raise ValueError("No cue has a weight: the two categories have the same means.")
        return (reliability / reliability.sum()).rename("weight")

    def boundary(self, cue: str, at: pd.DataFrame | None = None) -> pd.DataFrame:
        """Where along `cue` the odds are even, for each row of the other cues' values in `at`.

        Column `cue` is the crossing at which the answers change in the order of the means.
        With unequal SDs they change back at `far_branch`. `note` explains a missing value.
        """
        require_columns(self.categories.means, [cue])
        others = [name for name in self.categories.cues if name != cue]
        refuse_clashes(self.categories.cues, ["far_branch", "note"])
        if others and at is None:
            raise ValueError(f"The boundary depends on {others}: give their values in `at`.")
        table = cue_values(at, others) if others else pd.DataFrame(index=[0])
        mu, sigma = self.categories.means[cue].to_numpy(), self.categories.sds[cue].to_numpy()
        # The log odds are a u² + b u + c, where u is the distance from the first mean.
        c = self.log_odds(table.assign(**{cue: mu[0]})).to_numpy()
        b = (mu[1] - mu[0]) / sigma[1] ** 2
        a = (1 / sigma[0] ** 2 - 1 / sigma[1] ** 2) / 2
        with np.errstate(divide="ignore", invalid="ignore"):
            # This form of the quadratic formula still works when a is 0.
            q = -(b + np.copysign(np.sqrt(b**2 - 4 * a * c), b)) / 2
            roots = mu[0] + np.array([c / q, q / a])
        found = np.isfinite(roots)
        table[cue], table["far_branch"] = np.where(found, roots, np.nan)
        notes = np.array(["the odds never cross even", "equal SDs: no far branch", ""])
        return table.assign(note=notes[found.sum(0)])

    def __repr__(self) -> str:
        return f"Ideal observer of\n{self.categories}"


def simulate_listener(
    observer: IdealObserver,
    stimuli: pd.DataFrame,
    trials: int = 50,
    *,
    listeners: int = 1,
    lapse: float = 0.0,
    seed: int | np.random.Generator | None = None,
) -> pd.DataFrame:
    """Simulated listeners, who choose each category as often as the observer believes in it.

    Parameters
    ----------
    observer : IdealObserver
        The listeners' beliefs about two categories.
    stimuli : DataFrame
        A row per stimulus and a column per cue.
    trials, listeners : int
        How often each stimulus is played, and to how many listeners.
    lapse : float
        The share of trials answered by tossing a coin.
    seed : int, optional
        Fixes the responses.

    Returns
    -------
    DataFrame
        `listener`, the cues, and `k` choices of the second category in `n` trials.

    Examples
    --------
    >>> observer = cl.IdealObserver(cl.datasets.table1(), ["VOT"])
    >>> cl.simulate_listener(observer, pd.DataFrame({"VOT": [0, 40]}), seed=1)
       listener   VOT   k   n
    0         1   0.0   0  50
    1         1  40.0  50  50
    """
    from scipy.special import expit

    cues = observer.categories.cues
    refuse_clashes(cues, ["listener", "k", "n"])
    x = cue_values(stimuli, cues)
    trials = whole_number("trials", trials, 1, 10**9)
    listeners = whole_number("listeners", listeners, 1, MAX_ROWS // len(x))
    if not 0 <= lapse <= 1:
        raise ValueError(f"lapse must be from 0 to 1, not {lapse!r}.")
    p = lapse / 2 + (1 - lapse) * expit(observer.log_odds(x).to_numpy())
    cells = pd.DataFrame(np.tile(x, (listeners, 1)), columns=cues)
    cells.insert(0, "listener", np.repeat(np.arange(1, listeners + 1), len(x)))
    return cells.assign(
        k=np.random.default_rng(seed).binomial(trials, np.tile(p, listeners)), n=trials
    )
