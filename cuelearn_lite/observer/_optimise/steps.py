"""Finding the step-shaped curves that fit a listener well.

With lapses, a step with some guessing can fit nearly as well as a gradual curve. The
likelihood is flat around each such step, so Newton's method cannot find them. But a step's
likelihood needs only a count of its errors, so thousands can be tried.
"""

import numpy as np

from ..curve import LAPSE, chance
from ..terms import Scales, term_values
from .newton import maximise
from .peaks import Likelihood, Peaks

TRIED = 1000  # steps for each listener, near the estimate; then as many near the best of those
HOPELESS = 16  # a listener is skipped if their estimate, made a step, falls this far short
NEARLY = 2.5  # a step that falls this far short may do once its corners are rounded off
STEEPNESS = (12, 1200)  # log-odds per SD: gradual enough for Newton's method, and a true step


def plausible_steps(
    likelihood: Likelihood, peaks: Peaks, scales: Scales, cutoff: np.ndarray
) -> np.ndarray:
    """Steep curves (listener, curve, θ) with a log-likelihood above `cutoff`.

    They are chosen for having extreme terms. Where there are too few, the listener's estimate
    fills the places.
    """
    estimates = peaks.theta[:, None]
    if likelihood.lapses[1] == 0 and likelihood.floor == 0:  # then there is only one peak
        return estimates
    # The same draws every time, and in mirrored pairs, so that it cannot matter which response
    # is called positive.
    noise = np.random.default_rng(0).standard_normal((TRIED // 2, peaks.theta.shape[1] - 1))
    noise = np.stack([noise, -noise], axis=1).reshape(TRIED, -1)
    who, chosen = [], []
    place: list[int] = []  # among that listener's steps
    for listener, theta in enumerate(peaks.theta):
        if _score(likelihood, listener, theta[None, :LAPSE])[1][0] < cutoff[listener] - HOPELESS:
            continue
        variances, axes = np.linalg.eigh(peaks.covariance[listener, :LAPSE, :LAPSE])
        offsets = noise @ (axes * np.sqrt(np.abs(variances))) @ axes.T
        steps, value = _score(likelihood, listener, theta[:LAPSE] + 2 * offsets)
        if value.max() < cutoff[listener] - 2 * NEARLY:
            continue
        best = steps[np.argsort(-value, kind="stable")[:10]]  # ties are common
        nearby = best[:, :LAPSE].repeat(TRIED // 10, axis=0) + 0.7 * offsets
        more, more_value = _score(likelihood, listener, nearby)
        steps, value = np.concatenate([steps, more]), np.concatenate([value, more_value])
        terms = np.nan_to_num(term_values(steps, scales.take(np.array([listener]))))
        extremes = [_extremes(terms, value > cutoff[listener] - slack) for slack in (0, NEARLY)]
        rows = np.unique(np.concatenate(extremes))
        who += [listener] * len(rows)
        place += range(len(rows))
        chosen += list(steps[rows])
    if not who:
        return estimates

    curves = np.tile(estimates, (len(STEEPNESS), 1, max(place) + 1, 1))
    objective, bounds = likelihood.objective(np.array(who)), likelihood.bounds(len(who))
    for layer, steepness in zip(curves, STEEPNESS, strict=True):
        start = np.array(chosen)
        start[:, :LAPSE] *= steepness / np.linalg.norm(start[:, :LAPSE], axis=1, keepdims=True)
        theta, top = maximise(objective, start, bounds, tolerance=0.01, enough=cutoff[who], steps=6)
        layer[who, place] = np.where((top.value > cutoff[who])[:, None], theta, peaks.theta[who])
    return np.concatenate(curves, axis=1)


def _extremes(terms: np.ndarray, eligible: np.ndarray) -> np.ndarray:
    """The eligible rows of `terms` (step, term) that hold a column's least or greatest value."""
    rows = np.flatnonzero(eligible)
    if not len(rows):
        return rows
    return rows[np.concatenate([terms[rows].argmin(axis=0), terms[rows].argmax(axis=0)])]


def _score(
    likelihood: Likelihood, listener: int, coefficients: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each step's θ, at its best lapse rate, and its log-likelihood.

    A step is where the log odds are 0."""
    x, k, n = (array[listener] for array in likelihood.counts)
    floor, guess = likelihood.floor, chance(likelihood.floor)
    above = (coefficients @ x > 0).astype(float)
    k_above, n_above = above @ k, above @ n
    k_below, n_below = k.sum() - k_above, n.sum() - n_above
    # An error above the step is a lapse. So is one below it, unless there is a floor.
    errors = n_above - k_above + (0 if floor else k_below)
    chances = (1 - guess) * (n_above + (0 if floor else n_below))
    lapse = np.clip(errors / np.maximum(chances, 1), *likelihood.lapses)
    high = 1 - lapse * (1 - guess) - 1e-12
    low = floor + lapse * (guess - floor) + 1e-12
    value = k_above * np.log(high) + (n_above - k_above) * np.log1p(-high)
    value += k_below * np.log(low) + (n_below - k_below) * np.log1p(-low)
    return np.column_stack([coefficients, lapse]), value
