"""What does a listener believe about one cue? The gap d1 between its means, and its SD d2."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .._checks import as_list, require_columns, short
from ..categories import Categories
from ._optimise.profile import normal_quantile
from ._optimise.ridge import Ridge
from ._responses import tally, tidy
from .ideal import IdealObserver


@dataclass(frozen=True, eq=False)
class BeliefFit:
    """What `fit_beliefs` found.

    Attributes
    ----------
    estimates : DataFrame
        The `by` columns, `term` (d1, d2, or the slope d1/d2²), `estimate`, `lower`, `upper`,
        and a `note` that names whichever of the three was stopped by a bound, and says
        whether the listener uses the cue backwards.
    log_likelihood : DataFrame
        The `by` columns and each listener's `log_likelihood`, with binomial coefficients.
    """

    estimates: pd.DataFrame
    log_likelihood: pd.DataFrame

    def __repr__(self) -> str:
        return self.estimates.to_string(index=False, max_rows=12, float_format="{:.4g}".format)


@dataclass(frozen=True, eq=False)
class BeliefLikelihood:
    """The likelihood of each listener's d1 and d2. Its fields have an element for each cell."""

    listener: np.ndarray  # whose cell it is
    k: np.ndarray
    n: np.ndarray
    x: np.ndarray  # the cue, measured from the second category's mean towards the first's
    rest: np.ndarray  # the log odds from the priors and the other cues

    def log_odds(self, d1: np.ndarray, d2: np.ndarray) -> np.ndarray:
        """L = rest − (d1/d2²)(x − d1/2), for each cell, from each listener's beliefs."""
        slope, midpoint = d1 / d2**2, d1 / 2
        return self.rest - slope[self.listener] * (self.x - midpoint[self.listener])

    def value(self, d1: np.ndarray, d2: np.ndarray) -> np.ndarray:
        """Σ k log P + (n − k) log(1 − P), for each listener."""
        L = self.log_odds(d1, d2)
        log_p = np.minimum(L, 0) - np.log1p(np.exp(-np.abs(L)))  # never overflows
        log_q = log_p - L
        return self.total(self.k * log_p + (self.n - self.k) * log_q)

    def gradient(self, d1: np.ndarray, d2: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The derivatives of `value` by log d1 and by log d2."""
        p = (1 + np.tanh(self.log_odds(d1, d2) / 2)) / 2  # the logistic function
        residual = self.k - self.n * p  # the derivative by L
        level, tilt = self.total(residual), self.total(residual * self.x)
        slope = d1 / d2**2
        return slope * (d1 * level - tilt), slope * (2 * tilt - d1 * level)

    def total(self, values: np.ndarray) -> np.ndarray:
        """The sum over each listener's cells."""
        return np.bincount(self.listener, values)


def fit_beliefs(
    observer: IdealObserver,
    cue: str,
    cells: pd.DataFrame,
    by: str | Sequence[str] | None = None,
    *,
    d1: tuple[float, float] | None = None,
    d2: tuple[float, float] | None = None,
    level: float = 0.95,
) -> BeliefFit:
    """Fit the beliefs about `cue` under which an ideal observer best matches the responses.

    The first category's mean is d1 above the second's, and both have SD d2. The second
    category's mean, the other cues and the priors stay as `observer` has them.

    d1 and the slope are negative if the first mean is the lower, as for VOT. The means are
    taken to lie in the order that `observer` has them, unless a listener's responses rule that
    order out.

    Parameters
    ----------
    observer : IdealObserver
        The beliefs that are taken as known.
    cue : str
        The cue whose d1 and d2 are fitted, by binomial maximum likelihood. It must be
        independent of the observer's other cues.
    cells : DataFrame
        The observer's cues, and `k` choices of the second category in `n` trials.
    by : str or list of str, optional
        The columns that name a listener. All rows are pooled by default.
    d1, d2 : pair of float, optional
        The bounds of the search, in the cue's units; those of d1 limit its size, whatever its
        sign. By default both end at about four times the observer's gap or SD, whichever is
        larger. For Table 1's VOT and VL they are (0.1, 200) and (1, 200).
    level : float
        The coverage of the profile-likelihood intervals.

    Examples
    --------
    >>> observer = cl.IdealObserver(cl.datasets.table1(), ["VOT", "VL"])
    >>> cells = pd.DataFrame({"VOT": 15, "VL": [125, 225], "k": [1569, 564], "n": 10_000})
    >>> cl.fit_beliefs(observer, "VL", cells).estimates.estimate.round(3).tolist()
    [22.114, 44.126, 0.011]
    """
    from scipy.special import gammaln

    categories, z = observer.categories, normal_quantile(level)
    require_columns(categories.means, [cue])
    _require_independent(categories, cue)
    bounds = _bounds(categories, cue, d1, d2)
    listeners, cells, _ = tally(cells, categories.cues, "k", None, as_list(by), "n")
    fitted, listener = np.unique(cells.index, return_inverse=True)
    k, n = cells["k"].to_numpy(float), cells["n"].to_numpy(float)

    # With d1 = 0 the cue says nothing, which leaves the log odds from everything else.
    without_cue = IdealObserver(categories.replace(cue, means=0, sds=1))
    rest = without_cue.log_odds(cells.assign(**{cue: 0})).to_numpy()
    first_mean, second_mean = categories.means[cue]
    x = cells[cue].to_numpy() - second_mean

    def ridge(sign: np.ndarray) -> Ridge:
        likelihood = BeliefLikelihood(listener, k, n, sign[listener] * x, rest)
        return Ridge(likelihood, bounds, len(fitted))

    # The other order of the means must win by the margin that ends an interval.
    expected = np.full(len(fitted), 1 if first_mean >= second_mean else -1)
    margin = 0 if first_mean == second_mean else z**2 / 2
    peak = ridge(expected).peak()
    backwards = ridge(-expected).peak(rough=True).height > peak.height + margin
    sign = np.where(backwards, -expected, expected)
    if backwards.any():
        peak = ridge(sign).peak()
    found, on_bound = ridge(sign).intervals(peak, z)
    for term in 0, 2:  # d1 and the slope take the sign, which swaps their ends
        found[sign < 0, term] = -found[sign < 0, term][:, [0, 2, 1]]
        on_bound[sign < 0, term] = on_bound[sign < 0, term][:, [0, 2, 1]]

    intervals = np.full((len(listeners), 3, 3), np.nan)
    notes = np.full((len(listeners), 3), "no usable trials", dtype=object)
    intervals[fitted] = found
    notes[fitted] = [
        [_note(flags, cue, is_backwards and margin > 0) for flags in own]
        for own, is_backwards in zip(on_bound.tolist(), backwards, strict=True)
    ]
    log_ways = np.bincount(listener, gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))
    log_likelihood = pd.Series(peak.height + log_ways, fitted)
    estimates = tidy(listeners, ["d1", "d2", "slope"], intervals, notes)
    return BeliefFit(estimates, listeners.assign(log_likelihood=log_likelihood))


def _require_independent(categories: Categories, cue: str) -> None:
    """Refuse a cue whose evidence does not simply add to that of the others."""
    if len(categories.names) != 2:
        raise ValueError(f"This compares two categories, not {short(categories.names)}.")
    if categories.correlations[cue].drop(cue, level=1).any():
        raise ValueError(
            f"fit_beliefs adds the evidence of {short(cue)} to that of the other cues, but this "
            "observer believes them to be correlated. For a listener who takes them to be "
            "independent, build it from cl.Categories(c.means, c.sds, c.priors)."
        )


def _bounds(
    categories: Categories, cue: str, d1: tuple[float, float] | None, d2: tuple[float, float] | None
) -> np.ndarray:
    """The least and the greatest size of d1 and of d2: (parameter, 2)."""
    size = max(np.ptp(categories.means[cue]), categories.sds[cue].max())
    greatest = float(f"{4 * size:.0e}")  # rounded to one digit
    d1 = (greatest / 2000, greatest) if d1 is None else d1
    d2 = (greatest / 200, greatest) if d2 is None else d2
    sizes = d1 if d1[1] > 0 else (-d1[1], -d1[0])
    if not (0 < sizes[0] < sizes[1] < np.inf and 0 < d2[0] < d2[1] < np.inf):
        raise ValueError(
            f"Bounds must be positive and in order, not d1={d1} and d2={d2}. "
            "Those of d1 limit its size: its sign is found for you."
        )
    return np.array([sizes, d2], dtype=float)


def _note(on_bound: list[bool], cue: str, backwards: bool) -> str:
    """What to say about a term, given whether its estimate, lower and upper end are on a bound."""
    names = ["estimate", "lower", "upper"]
    stopped = [name for name, flag in zip(names, on_bound, strict=True) if flag]
    parts = [f"on bound: {', '.join(stopped)}"] if stopped else []
    if backwards:
        parts.append(f"uses {cue} backwards")
    return "; ".join(parts)
