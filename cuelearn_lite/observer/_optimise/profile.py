"""Profile-likelihood intervals for every term of many psychometric curves at once.

A curve is *plausible* if its log-likelihood is no more than z²/2 below the estimate's. A term's
interval runs from the least to the greatest value that it has in any plausible curve.
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from ..._checks import confidence_level
from ..terms import Scales, term_values
from .constraints import Ratios, as_ratios, directions_within, project
from .newton import matrix_times, maximise
from .peaks import Likelihood, Peaks
from .steps import plausible_steps

FAR = 40  # an interval still open this many standard errors out has no end
ROUNDS = 3  # of searching again from curves that the other terms' searches came across


class Ends(NamedTuple):
    """Ends of intervals to search for, one to a row."""

    listener: np.ndarray
    side: np.ndarray  # −1 for a lower end and +1 for an upper
    estimate: np.ndarray  # the term's value, from which distances are measured
    error: np.ndarray  # its standard error, which sets the size of the steps
    reach: np.ndarray  # the distance at which the search gives up

    def take(self, rows: np.ndarray) -> "Ends":
        """These ends alone."""
        return Ends(*(array[rows] for array in self))


def normal_quantile(level: float) -> float:
    """z for an interval of this coverage. A profile interval ends z²/2 below the peak."""
    return NormalDist().inv_cdf((1 + confidence_level(level)) / 2)


def profile_intervals(likelihood: Likelihood, peaks: Peaks, scales: Scales, z: float) -> np.ndarray:
    """Each term's estimate, lower end and upper end: (listener, term, 3)."""
    estimates = term_values(peaks.theta, scales)
    shape = (*estimates.shape, 2)
    listener, term, is_upper = np.indices(shape).reshape(3, -1)

    def ratios_near(theta: np.ndarray, rows: np.ndarray | slice) -> Ratios:
        own_scales = scales.take(listener[rows])
        return as_ratios(term[rows], theta, own_scales, likelihood.bounds(len(theta)))

    curves, estimate = peaks.theta[listener], estimates[listener, term]
    ratios = ratios_near(curves, slice(None))
    limit = np.where(is_upper, ratios.limits[:, 1], ratios.limits[:, 0])
    with np.errstate(divide="ignore", invalid="ignore"):
        normal = ratios.plane(estimate)[0]
        variance = np.vecdot(normal, matrix_times(peaks.covariance[listener], normal))
        error = np.sqrt(variance) / np.abs(ratios.divisor(curves))  # by the delta method
        reach = np.where(np.isinf(limit), FAR * error, np.abs(limit - estimate) * (1 - 1e-4))
    ends = Ends(listener, 2 * is_upper - 1, estimate, error, reach)

    # Each search is local, and with lapses the likelihood can have several ridges. But any
    # plausible curve that one search meets is evidence for all: where it lies beyond the end
    # found for another term, that term's search starts again from there.
    cutoff = peaks.log_likelihood - z**2 / 2
    plausible = peaks.rival_log_likelihood > cutoff[:, None]
    rivals = np.where(plausible[:, :, None], peaks.rivals, peaks.theta[:, None])
    rivals = np.concatenate([rivals, plausible_steps(likelihood, peaks, scales, cutoff)], axis=1)
    distance = np.where(reach > 1e-9 * error, 0, np.inf)
    rows = np.flatnonzero(distance == 0)
    for _ in range(ROUNDS):
        near = curves[rows]
        distance[rows], curves[rows] = _search(
            likelihood, peaks, ends.take(rows), ratios_near(near, rows), near, distance[rows], z
        )
        met = np.concatenate([curves.reshape(len(rivals), -1, curves.shape[1]), rivals], axis=1)
        furthest, furthest_curves = _furthest(met, scales, ends, term)
        rows = np.flatnonzero(furthest > 1.02 * distance)
        if not len(rows):
            break
        distance[rows], curves[rows] = furthest[rows], furthest_curves[rows]
    with np.errstate(invalid="ignore"):
        found = np.where(distance < reach, estimate + ends.side * distance, limit)
    return np.concatenate([estimates[:, :, None], found.reshape(shape)], axis=2)


def _furthest(
    curves: np.ndarray, scales: Scales, ends: Ends, term: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """How far towards each end any of `curves` (listener, curve, θ) goes, and which does so."""
    listeners, each = curves.shape[:2]
    values = term_values(np.concatenate(curves), scales.take(np.arange(listeners).repeat(each)))
    values = values.reshape(listeners, each, -1)[ends.listener, :, term]
    with np.errstate(invalid="ignore"):
        distances = ends.side[:, None] * (values - ends.estimate[:, None])
    distances[~np.isfinite(distances)] = 0
    return distances.max(axis=1), curves[ends.listener, distances.argmax(axis=1)]


def _search(
    likelihood: Likelihood,
    peaks: Peaks,
    ends: Ends,
    ratios: Ratios,
    origin: np.ndarray,
    origin_distance: np.ndarray,
    z: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Move out from the plausible curves `origin` until the profile has fallen by z²/2.

    Returns each end's distance, which is infinite if it is out of reach, and the last curve on
    the way that was plausible, or all but.
    """
    # The end lies between the distances `inside` and `outside`.
    inside, outside = origin_distance.copy(), np.full(len(origin), np.inf)
    distance = np.where(inside > 0, 1.05 * inside, z * ends.error)
    distance = np.minimum(distance, ends.reach)
    previous, nearly = origin.copy(), np.zeros(len(origin), dtype=bool)
    last, drift = origin.copy(), np.zeros(origin.shape)
    active = np.flatnonzero(inside < ends.reach)
    for _ in range(40):
        if not len(active):
            break
        now, reach = distance[active], ends.reach[active]
        travelled = (now - origin_distance[active])[:, None]
        start = origin[active] + drift[active] * travelled
        start = np.where(nearly[active, None], previous[active], start)
        theta, fall, fall_rate = _profile(
            likelihood, peaks, ends.take(active), ratios.take(active), start, now, z
        )
        # The root of twice the fall is nearly straight in the distance, so Newton's method suits.
        root = np.sqrt(2 * np.maximum(fall, 1e-12))
        within = root < z
        previous[active], nearly[active] = theta, np.abs(root - z) < 0.5
        inside[active[within]], outside[active[~within]] = now[within], now[~within]
        last[active[root < z + 0.01]] = theta[root < z + 0.01]
        # Along a slope or the lapse rate, the best curves lie nearly on a line: follow it.
        follow = within & (ratios.constant[active] > 0)
        drift[active[follow]] = (theta - origin[active])[follow] / travelled[follow]

        newton_step = (z - root) * root / np.maximum(fall_rate, 1e-100)
        guess = now + np.where(root > z / 2, newton_step, now)
        guess = np.minimum(guess, np.minimum(3 * now, reach))
        low, high = inside[active], outside[active]
        bracketed = (low <= guess) & (guess < high)
        distance[active] = np.where(bracketed, guess, (low + high) / 2)
        close = bracketed & (np.abs(z - root) < 0.04) & (np.abs(guess - now) < 0.025 * now)
        active = active[~(close | (high - low < 4e-3 * now) | (low >= reach))]
    return np.where(inside < ends.reach, distance, np.inf), last


def _profile(
    likelihood: Likelihood,
    peaks: Peaks,
    ends: Ends,
    ratios: Ratios,
    start: np.ndarray,
    distance: np.ndarray,
    z: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The best θ with the term at this distance, its fall from the peak, and the fall's slope."""
    target = ends.estimate + ends.side * distance
    normal = ratios.plane(target)[0]
    peak = peaks.log_likelihood[ends.listener]
    theta, top = maximise(
        likelihood.objective(ends.listener),
        project(start, peaks.covariance[ends.listener], ratios, target),
        ratios.bounds,
        directions=directions_within(normal, ratios.dependent),
        tolerance=2e-3,
        enough=peak - z**2 / 8,  # well inside the interval, so the exact height does not matter
        steps=20,
    )
    # At the constrained peak the gradient is a multiple of the normal: Lagrange's multiplier.
    multiplier = top.gradient[ratios.dependent] / normal[ratios.dependent]
    return theta, peak - top.value, -ends.side * multiplier * ratios.divisor(theta)
