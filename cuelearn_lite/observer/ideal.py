"""The ideal observer: Bayes' rule applied to categories it knows exactly."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .._checks import (
    MAX_ROWS,
    number_between,
    refuse_reserved,
    require_columns,
    short,
    whole_number,
)
from .._stimuli import At, cue_values, stimulus_table
from ..categories import Categories
from .curve import response_probability


def distance_and_width(
    x: np.ndarray, mu: np.ndarray, Sigma: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The squared Mahalanobis distance D² of x from μ, and log √|Σ|: z² and log σ, for one cue.

    `x` and `mu` are (..., cue), and `Sigma` is (..., cue, cue).
    """
    L = np.linalg.cholesky(Sigma)  # L Lᵀ = Σ
    z = np.einsum("...ij,...j->...i", np.linalg.inv(L), x - mu)  # z-scores, correlations undone
    log_width = np.log(L.diagonal(axis1=-2, axis2=-1)).sum(axis=-1)
    return (z**2).sum(axis=-1), log_width


@dataclass(frozen=True, init=False, eq=False)
class IdealObserver:
    """A listener who knows the categories exactly and applies Bayes' rule.

    `posterior` takes any number of categories. The other methods compare two, the second over
    the first. Stimuli with a missing cue are left out, with a warning.

    Parameters
    ----------
    categories : Categories
        What the observer believes: means, SDs, correlations and priors.
    cues : list of str, optional
        The cues it listens to. All of them by default.

    Examples
    --------
    >>> observer = cl.IdealObserver(cl.datasets.table1(), ["VOT", "VL"])
    >>> observer.posterior(pd.DataFrame({"VOT": [15, 20], "VL": 125})).round(3)
       voiced  voiceless
    0   0.863      0.137
    1   0.036      0.964
    >>> observer.boundary("VOT", at={"VL": [125, 225]}).VOT.round(2).tolist()
    [16.88, 17.76]
    """

    categories: Categories

    def __init__(self, categories: Categories, cues: Sequence[str] | None = None) -> None:
        if not isinstance(categories, Categories):
            raise ValueError("An observer needs Categories. For tokens, see Categories.estimate.")
        cues = categories.cues if cues is None else cues
        object.__setattr__(self, "categories", categories.select(cues))

    def posterior(self, stimuli: pd.DataFrame) -> pd.DataFrame:
        """Each category's probability: a row per stimulus and a column per category."""
        x = cue_values(stimuli, self.categories.cues)
        return self._bayes_rule(self._log_likelihoods(x), x.index)

    def log_odds(self, stimuli: pd.DataFrame) -> pd.Series:
        """The log posterior odds: the log prior odds plus the evidence of all the cues."""
        self._require_two()
        x = cue_values(stimuli, self.categories.cues)
        first, second = self._log_likelihoods(x)
        first_prior, second_prior = self.categories.priors
        log_odds = np.log(second_prior / first_prior) + second - first
        return pd.Series(log_odds, x.index, name="log_odds")

    def llr(self, stimuli: pd.DataFrame) -> pd.DataFrame:
        """Each cue's log-likelihood ratio, heard alone: a row per stimulus, a column per cue.

        The LLRs of independent cues add up to the whole evidence. Those of correlated cues do
        not, and a last column, `correlation`, then holds the difference.
        """
        self._require_two()
        x = cue_values(stimuli, self.categories.cues)
        mu, sigma = self.categories.means.to_numpy(), self.categories.sds.to_numpy()
        z_first, z_second = (x - mu[0]) / sigma[0], (x - mu[1]) / sigma[1]
        llr = np.log(sigma[0] / sigma[1]) - z_second**2 / 2 + z_first**2 / 2
        if not self.categories.independent:
            refuse_reserved(x.columns, ["correlation"])
            first, second = self._log_likelihoods(x)
            llr["correlation"] = second - first - llr.to_numpy().sum(axis=1)
        return llr

    def weights(self) -> pd.Series:
        """Each cue's share of the total precision: d′² over Σd′², if the cues are independent.

        In general a cue's precision is δ · Σ⁻¹δ, element by element, for the gap δ between
        the means and the pooled covariance Σ. The shares still sum to 1. A cue that serves to
        cancel another's noise can have a negative one.
        """
        self._require_two()
        gap = self.categories.means.iloc[1] - self.categories.means.iloc[0]
        if not gap.any():
            raise ValueError("No cue has a weight: the two categories have the same means.")
        pooled = self.categories.covariances.mean(axis=0)
        precision = gap * np.linalg.solve(pooled, gap)
        return (precision / precision.sum()).rename("weight")

    def boundary(self, cue: str, at: At = None) -> pd.DataFrame:
        """Where along `cue` the odds are even, at given values of the other cues.

        `at` is a table of those values, or a dict such as `{"VL": [125, 225]}`, which stands
        for every combination. A cue that it leaves out is held at its mean over all tokens.

        Column `cue` is the crossing at which the answers change in the order of the means.
        With unequal SDs they change back at `far_branch`. `note` explains a missing value.
        """
        self._require_two()
        require_columns(self.categories.means, [cue])
        refuse_reserved(self.categories.cues, ["far_branch", "note"])
        table = self._other_cues(cue, stimulus_table(at))
        roots = self._crossings(cue, table)
        found = np.isfinite(roots)
        table[cue], table["far_branch"] = np.where(found, roots, np.nan)
        notes = np.array(["the odds never cross even", "equal SDs: no far branch", ""])
        return table.assign(note=notes[found.sum(axis=0)])

    def _require_two(self) -> None:
        if len(self.categories.names) != 2:
            raise ValueError(f"This compares two categories, not {short(self.categories.names)}.")

    def _bayes_rule(self, log_likelihoods: np.ndarray, index: pd.Index) -> pd.DataFrame:
        """The table of posteriors, from log-likelihoods (category, stimulus)."""
        from scipy.special import softmax

        log_priors = np.log(self.categories.priors.to_numpy())
        log_joint = log_priors[:, None] + log_likelihoods
        return pd.DataFrame(softmax(log_joint, axis=0).T, index, self.categories.names)

    def _log_likelihoods(self, x: pd.DataFrame) -> np.ndarray:
        """log N(x; μ, Σ), less the constant that all categories share: (category, stimulus)."""
        rows = []
        means = self.categories.means.to_numpy()
        for mu, Sigma in zip(means, self.categories.covariances, strict=True):
            D2, log_width = distance_and_width(x.to_numpy(), mu, Sigma)
            rows.append(-log_width - D2 / 2)
        return np.array(rows)

    def _crossings(self, cue: str, others: pd.DataFrame) -> np.ndarray:
        """The boundary and its far branch, or else NaN or ∞: (branch, stimulus)."""
        mu, sigma = self._conditional(cue, others)
        # The log odds are a u² + b u + c, where u is the distance from the first mean.
        a = (1 / sigma[0] ** 2 - 1 / sigma[1] ** 2) / 2
        b = (mu[1] - mu[0]) / sigma[1] ** 2
        c = self.log_odds(others.assign(**{cue: mu[0]})).to_numpy()
        with np.errstate(divide="ignore", invalid="ignore"):
            # This form of the quadratic formula still works when a is 0.
            q = -(b + np.copysign(np.sqrt(b**2 - 4 * a * c), b)) / 2
            return mu[0] + np.array([c / q, q / a])

    def _other_cues(self, cue: str, at: pd.DataFrame) -> pd.DataFrame:
        """Every cue but `cue`: from `at` or, failing that, at its mean."""
        means = (self.categories.priors @ self.categories.means).drop(cue)
        if means.empty:
            return pd.DataFrame(index=[0])
        left_out = means[~means.index.isin(at.columns)]
        if len(left_out):  # perhaps it is only misspelt
            require_columns(self.categories.means, at.columns)
        return cue_values(at.assign(**left_out), list(means.index))

    def _conditional(self, cue: str, others: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """The mean (category, stimulus) and SD (category) of `cue`, given the other cues."""
        j = self.categories.cues.index(cue)
        means = self.categories.means
        precision = np.linalg.inv(self.categories.covariances)[:, j]  # row j of each Σ⁻¹
        slopes = -np.delete(precision, j, axis=1) / precision[:, [j]]
        deviations = others.to_numpy() - means.drop(columns=cue).to_numpy()[:, None]
        mu = means[[cue]].to_numpy() + (deviations * slopes[:, None]).sum(axis=2)
        return mu, precision[:, j] ** -0.5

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
    seed : int or Generator, optional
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
    cues = observer.categories.cues
    refuse_reserved(cues, ["listener", "k", "n"])
    x = cue_values(stimuli, cues)
    trials = whole_number("trials", trials, 1, 10**9)
    listeners = whole_number("listeners", listeners, 1, MAX_ROWS // len(x))
    number_between("lapse", lapse, 0, 1)
    p = response_probability(observer.log_odds(x).to_numpy(), lapse)
    cells = pd.DataFrame(np.tile(x, (listeners, 1)), columns=cues)
    cells.insert(0, "listener", np.repeat(np.arange(1, listeners + 1), len(x)))
    k = np.random.default_rng(seed).binomial(trials, np.tile(p, listeners))
    return cells.assign(k=k, n=trials)
