"""What does a listener believe about one cue? The gap d1 between its means, and its SD d2."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._checks import as_list, require_columns, short
from ..categories import Categories
from ._optimise.box import extremes, highest
from ._responses import tally, tidy
from .curve import Quadratic, likelihood_drop
from .ideal import IdealObserver

# The search runs over θ = (log d1, log d2). Each row, times θ, is the logarithm of a term.
TERMS = np.array([[1, 0], [0, 1], [1, -2]])  # d1, d2, and the slope d1/d2²
POWERS = np.array([[1, -2], [2, -2]])  # likewise d1/d2² and d1²/d2², on which the log odds depend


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


class Responses(NamedTuple):
    """`k` choices of the second category in `n` trials. Every array is (listener, cell)."""

    k: np.ndarray
    n: np.ndarray
    x: np.ndarray  # the cue, measured from the second category's mean towards the first's
    rest: np.ndarray  # the log odds from the priors and the other cues

    def log_likelihood(self, listener: np.ndarray, theta: np.ndarray) -> Quadratic:
        """Σ k log P + (n − k) log(1 − P), where P's log odds are L = rest − (d1/d2²)(x − d1/2)."""
        k, n, x, rest = (array[listener] for array in self)
        d1, d2 = np.exp(theta[:, :1]), np.exp(theta[:, 1:])
        slope, midpoint = d1 / d2**2, d1 / 2
        L = rest - slope * (x - midpoint)
        log_p = np.minimum(L, 0) - np.log1p(np.exp(-np.abs(L)))  # never overflows
        log_q = log_p - L
        value = np.vecdot(k, log_p) + np.vecdot(n - k, log_q)

        # L is the sum of `rest` and two parts. Each part is a constant times exp(POWERS @ θ).
        parts = np.stack([-slope * x, np.broadcast_to(slope * midpoint, x.shape)], axis=1)
        p = np.exp(log_p)
        by_part = np.vecdot(parts, (k - n * p)[:, None])
        fisher = (parts * (n * p * (1 - p))[:, None]) @ parts.mT
        information = POWERS.T @ (fisher - by_part[:, None] * np.eye(2)) @ POWERS
        return Quadratic(value, by_part @ POWERS, information)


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

    categories, drop = observer.categories, likelihood_drop(level)
    require_columns(categories.means, [cue])
    _require_independent(categories, cue)
    bounds = _bounds(categories, cue, d1, d2)
    listeners, cells, _ = tally(cells, categories.cues, "k", None, as_list(by), "n")

    # With d1 = 0 the cue says nothing, which leaves the log odds from everything else.
    without_cue = IdealObserver(categories.replace(cue, means=0, sds=1))
    rest = without_cue.log_odds(cells.assign(**{cue: 0})).to_numpy()
    first_mean, second_mean = categories.means[cue]
    fitted, listener = np.unique(cells.index, return_inverse=True)
    place = cells.groupby(level=0).cumcount()
    table = np.zeros((4, len(fitted), place.max() + 1))  # unused places have no trials
    table[:, listener, place] = cells["k"], cells["n"], cells[cue] - second_mean, rest
    k, n, x, rest = table

    # The other order of the means must win by the margin that ends an interval.
    expected = 1 if first_mean >= second_mean else -1
    margin = 0 if first_mean == second_mean else drop
    as_expected, opposite = (Responses(k, n, sign * x, rest) for sign in (expected, -expected))
    theta, height = highest(as_expected.log_likelihood, len(k), np.log(bounds))
    other_theta, other_height = highest(opposite.log_likelihood, len(k), np.log(bounds))
    backwards = other_height > height + margin
    theta[backwards], height[backwards] = other_theta[backwards], other_height[backwards]
    sign = np.where(backwards, -expected, expected)

    responses = Responses(k, n, sign[:, None] * x, rest)
    found, on_bound = _intervals(responses, theta, height - drop, bounds)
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
    log_ways = (gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)).sum(axis=1)
    log_likelihood = pd.Series(height + log_ways, fitted)
    estimates = tidy(listeners, ["d1", "d2", "slope"], intervals, notes)
    return BeliefFit(estimates, listeners.assign(log_likelihood=log_likelihood))


def _intervals(
    responses: Responses, theta: np.ndarray, cutoff: np.ndarray, bounds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each term's estimate, least and greatest size, and which of them a bound has stopped.

    The ends are those of the beliefs whose log-likelihood is above `cutoff`. Both arrays are
    (listener, term, 3).
    """
    ends = extremes(responses.log_likelihood, theta, cutoff, np.log(bounds), TERMS)
    found = np.exp(np.dstack([theta @ TERMS.T, ends]))

    # The logarithm and its undoing leave a rounding error, which must not hide a bound.
    on_bound = np.zeros(found.shape, dtype=bool)
    for limit in np.column_stack([bounds, bounds[:, 0] / bounds[::-1, 1] ** 2])[:, :, None]:
        close = np.isclose(found, limit, rtol=1e-9, atol=0)
        found = np.where(close, limit, found)
        on_bound |= close
    return found, on_bound


def _require_independent(categories: Categories, cue: str) -> None:
    """Refuse a cue whose evidence does not simply add to that of the others."""
    if categories.correlations[cue].drop(cue, level=1).any():
        raise ValueError(
            f"fit_beliefs adds the evidence of {short(cue)} to that of the other cues, but this "
            "observer believes them to be correlated. For a listener who takes them to be "
            "independent, build it from cl.Categories(c.means, c.sds, c.priors)."
        )


def _bounds(
    categories: Categories, cue: str, d1: tuple[float, float] | None, d2: tuple[float, float] | None
) -> np.ndarray:
    """The least and the greatest size of d1 and of d2: (2, θ)."""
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
    return np.array([sizes, d2], dtype=float).T


def _note(on_bound: list[bool], cue: str, backwards: bool) -> str:
    """What to say about a term, given whether its estimate, lower and upper end are on a bound."""
    names = ["estimate", "lower", "upper"]
    stopped = [name for name, flag in zip(names, on_bound, strict=True) if flag]
    parts = [f"on bound: {', '.join(stopped)}"] if stopped else []
    if backwards:
        parts.append(f"uses {cue} backwards")
    return "; ".join(parts)
