"""Profile-likelihood intervals for every term of many psychometric curves at once.

A curve is *plausible* if its log-likelihood is no more than `drop` below the estimate's. A term's
interval runs from the least to the greatest value that it has in any plausible curve.
"""

from typing import NamedTuple

import numpy as np

from ..curve import SLOPES
from ..terms import Scales, term_names, term_values
from .newton import push, term_gradient
from .peaks import Likelihood, Peaks
from .steps import plausible_steps

FAR = 40  # an interval still open this many standard errors out has no end


class Ends(NamedTuple):
    """The ends of intervals, one to a row. At each, `side` × term is as great as it can be."""

    listener: np.ndarray
    term: np.ndarray  # a column of `term_values`
    side: np.ndarray  # −1 for a lower end and +1 for an upper
    estimate: np.ndarray  # the term's value, from which distances are measured
    scales: Scales  # with a row for each listener

    def distance(self, rows: np.ndarray, theta: np.ndarray) -> np.ndarray:
        """How far each curve θ goes towards the end in its row."""
        values = term_values(theta, self.scales.take(self.listener[rows]))
        own = values[np.arange(len(rows)), self.term[rows]]
        return self.side[rows] * (own - self.estimate[rows])

    def furthest(self, *groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which of its listener's curves goes furthest towards each end, and how far.

        Each group of curves is (listener, curve, θ) or (end, θ).
        """
        listeners, size = len(self.scales.sd), groups[0].shape[-1]
        curves = np.hstack([group.reshape(listeners, -1, size) for group in groups])
        each = curves.shape[1]
        scales = self.scales.take(np.arange(listeners).repeat(each))
        values = term_values(curves.reshape(-1, size), scales).reshape(listeners, each, -1)
        own = values[self.listener, :, self.term]
        distances = self.side[:, None] * (own - self.estimate[:, None])
        distances[~np.isfinite(distances)] = 0
        return curves[self.listener, distances.argmax(axis=1)], distances.max(axis=1)


@np.errstate(invalid="ignore")  # a term that divides by a slope of 0 is NaN throughout
def profile_intervals(
    likelihood: Likelihood, peaks: Peaks, scales: Scales, drop: float
) -> np.ndarray:
    """Each term's estimate, lower end and upper end: (listener, term, 3)."""
    estimates = term_values(peaks.theta, scales)
    shape = (*estimates.shape, 2)
    listener, term, is_upper = np.indices(shape).reshape(3, -1)
    ends = Ends(listener, term, 2 * is_upper - 1, estimates[listener, term], scales)
    every, cutoff = np.arange(len(listener)), peaks.log_likelihood - drop
    kind = np.array(term_names([""] * scales.sd.shape[1]))[term]

    curves = peaks.theta[listener]
    gradient = term_gradient(ends.distance, every, curves, likelihood.bounds(listener))
    variance = np.einsum("ij,ijk,ik->i", gradient, peaks.covariance[listener], gradient)
    far = FAR * np.sqrt(variance)  # by the delta method
    far[(kind == "weight_") | (kind == "lapse")] = np.inf  # these have limits of their own

    def pushed(starts: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        """The curves `starts`, with those of the chosen ends moved as far out as is plausible."""
        rows = np.flatnonzero(chosen)
        # A weight has a corner wherever a slope is 0, so its search keeps each slope's sign.
        is_weight, rising = kind[rows, None] == "weight_", starts[rows, SLOPES] >= 0
        bounds = likelihood.bounds(listener[rows])
        bounds[:, 0, SLOPES][is_weight & rising] = 0
        bounds[:, 1, SLOPES][is_weight & ~rising] = 0
        moved = starts.copy()
        moved[rows] = push(
            likelihood.objective(listener[rows]),
            lambda problems, theta: ends.distance(rows[problems], theta),
            starts[rows],
            bounds,
            cutoff[listener[rows]],
            far[rows],
        )
        return moved

    curves = pushed(curves, np.isfinite(variance))
    own = ends.distance(every, curves)
    met = [curves]
    if not likelihood.has_one_peak:
        # That search was local, and the likelihood may have other ridges. So it is repeated from
        # any lesser peak or step that is over half way to an end.
        sheer, rounded = plausible_steps(likelihood, peaks, scales, cutoff)
        starts, distance = ends.furthest(peaks.rivals_above(cutoff), rounded)
        others = pushed(starts, (distance > own / 2) & (own < far))
        own = np.maximum(own, ends.distance(every, others))
        met += [others, sheer]
    # A curve that was found for one end may lie beyond another, whose search goes on from there.
    starts, distance = ends.furthest(*met)
    distance = ends.furthest(pushed(starts, distance > 1.02 * own))[1]

    found = ends.estimate + ends.side * np.where(distance < far, distance, np.inf)
    return np.concatenate([estimates[:, :, None], found.reshape(shape)], axis=2)
