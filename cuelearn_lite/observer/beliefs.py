"""What does a listener believe about one cue? The gap d1 between its means, and its SD d2."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .._checks import as_list, require_columns
from .ideal import IdealObserver
from .profile import normal_quantile
from .responses import tally, tidy

Array = np.ndarray


@dataclass(frozen=True, eq=False)
class BeliefFit:
    """What `fit_beliefs` found.

    Attributes
    ----------
    estimates : DataFrame
        The `by` columns, `term` (d1, d2, or the slope d1/d2²), `estimate`, `lower`, `upper`,
        and a `note` that names whichever of the three was stopped by a bound.
    log_likelihood : DataFrame
        The `by` columns and each listener's `log_likelihood`, with binomial coefficients.
    """

    estimates: pd.DataFrame
    log_likelihood: pd.DataFrame

    def __repr__(self) -> str:
        return self.estimates.to_string(index=False, max_rows=12, float_format="{:.4g}".format)


def _bisect(rising: Callable[[Array], Array], low: Array, high: Array, steps: int = 22) -> Array:
    """Where `rising` turns from True to False, or the end that it points to throughout."""
    for _ in range(steps):
        middle = (low + high) / 2
        up = rising(middle)
        low, high = np.where(up, middle, low), np.where(up, high, middle)
    return (low + high) / 2


def fit_beliefs(
    observer: IdealObserver,
    cue: str,
    cells: pd.DataFrame,
    by: str | Sequence[str] | None = None,
    *,
    d1: tuple[float, float] = (0.1, 200),
    d2: tuple[float, float] = (1, 200),
    level: float = 0.95,
) -> BeliefFit:
    """Fit the beliefs about `cue` under which an ideal observer best matches the responses.

    The first category's mean is d1 above the second's, and both have SD d2. The second
    category's mean, the other cues and the priors stay as `observer` has them.

    Parameters
    ----------
    observer : IdealObserver
        The beliefs that are taken as known.
    cue : str
        The cue whose d1 and d2 are fitted, by binomial maximum likelihood.
    cells : DataFrame
        The observer's cues, and `k` choices of the second category in `n` trials.
    by : str or list of str, optional
        The columns that name a listener. All rows are pooled by default.
    d1, d2 : pair of float
        The bounds of the search, in the cue's units. The defaults suit vowel length in ms.
    level : float
        The coverage of the profile-likelihood intervals.

    Examples
    --------
    >>> observer = cl.IdealObserver(cl.datasets.table1(), ["VOT", "VL"])
    >>> cells = pd.DataFrame({"VOT": 15, "VL": [125, 225], "k": [1569, 564], "n": 10_000})
    >>> cl.fit_beliefs(observer, "VL", cells).estimates.estimate.round(3).tolist()
    [22.114, 44.126, 0.011]
    """
    from scipy.special import expit, gammaln, log_expit

    categories, z = observer.categories, normal_quantile(level)
    require_columns(categories.means, [cue])
    if not (0 < d1[0] < d1[1] < np.inf and 0 < d2[0] < d2[1] < np.inf):
        raise ValueError(f"Bounds must be positive and in order, not d1={d1} and d2={d2}.")
    listeners, cells, _ = tally(cells, categories.cues, "k", None, as_list(by), "n")
    # With d1 = 0 the cue says nothing, which leaves the log odds from everything else.
    anchor = categories.means[cue].iloc[1]
    deaf = IdealObserver(categories.replace(cue, means=anchor, sds=1))
    rest, x = deaf.log_odds(cells).to_numpy(), cells[cue].to_numpy() - anchor
    k, n, who = cells.k.to_numpy(), cells.n.to_numpy(), cells.index.to_numpy()

    def total(values: Array) -> Array:
        return np.bincount(who, values, len(listeners))

    # The search runs over u = log d1 and w = log(1/d2²), so the slope's log is u + w.
    def log_odds(u: Array, w: Array) -> tuple[Array, Array, Array]:
        slope, half = np.exp(u + w)[who], np.exp(u)[who] / 2
        return rest - slope * (x - half), -slope * (x - 2 * half), -slope * (x - half)

    def height(u: Array, w: Array) -> Array:
        odds = log_odds(u, w)[0]
        return total(n * log_expit(odds) - (n - k) * odds)

    def rising(u: Array, w: Array, du: int, dw: int) -> Array:
        odds, by_u, by_w = log_odds(u, w)
        return total((k - n * expit(odds)) * (du * by_u + dw * by_w)) > 0

    ones = np.ones(len(listeners))
    us, ws = np.outer(np.log(d1), ones), np.outer(-2 * np.log(d2[::-1]), ones)

    # Each of these holds one quantity still, and finds the best (u, w) that is left.
    def at_d1(u: Array, steps: int = 22) -> tuple[Array, Array]:
        return u, _bisect(lambda w: rising(u, w, 0, 1), ws[0], ws[1], steps)

    def at_d2(w: Array) -> tuple[Array, Array]:
        return _bisect(lambda u: rising(u, w, 1, 0), *us), w

    def at_slope(v: Array) -> tuple[Array, Array]:
        room = np.maximum(us[0], v - ws[1]), np.minimum(us[1], v - ws[0])
        u = _bisect(lambda u: rising(u, v - u, 1, -1), *room)
        return u, v - u

    # The ridge is so flat that finding its top takes more steps than anything else.
    u, w = at_d1(_bisect(lambda u: rising(*at_d1(u, 32), 1, 0), *us), 32)
    peak = height(u, w)

    def interval(hold: Callable[[Array], tuple[Array, Array]], best: Array, bounds: Array) -> Array:
        lower = _bisect(lambda t: height(*hold(t)) < peak - z**2 / 2, bounds[0], best)
        upper = _bisect(lambda t: height(*hold(t)) > peak - z**2 / 2, best, bounds[1])
        return np.column_stack([best, lower, upper])

    logs = [interval(at_d1, u, us), interval(at_d2, w, ws), interval(at_slope, u + w, us + ws)]
    ends = np.exp(np.stack([logs[0], logs[1][:, [0, 2, 1]] / -2, logs[2]], axis=1))
    bounds = np.array([d1, d2, np.divide(d1, np.square(d2[::-1]))])
    stopped = np.isclose(ends[..., None], bounds[:, None], rtol=1e-5, atol=0)
    ends = np.where(stopped.any(-1), (stopped * bounds[:, None]).sum(-1), ends)
    names = np.array(["estimate", "lower", "upper"])
    words = [", ".join(names[row]) for row in stopped.any(-1).reshape(-1, 3)]
    notes = np.array([word and f"on bound: {word}" for word in words], object).reshape(-1, 3)
    peak += total(gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))
    empty = total(n) == 0
    ends[empty], peak[empty], notes[empty] = np.nan, np.nan, "no usable trials"
    estimates = tidy(listeners, ["d1", "d2", "slope"], ends, notes)
    return BeliefFit(estimates, listeners.assign(log_likelihood=peak))
