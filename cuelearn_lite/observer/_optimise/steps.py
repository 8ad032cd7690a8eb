"""Finding the step-shaped curves that fit a listener well.

With lapses, a step with some guessing can fit nearly as well as a gradual curve. The
likelihood is flat around each such step, so Newton's method cannot find them. But a step's
likelihood needs only a count of its errors, so hundreds can be tried.
"""

import numpy as np

from ..curve import LAPSE, both_probabilities, chance
from ..terms import Scales, term_values
from .newton import maximise
from .peaks import Likelihood, Peaks

TRIED = 300  # steps for each listener and cue, scattered by two standard errors around the estimate
HOPELESS = 16  # a listener is skipped if their estimate, made a step, falls this far short
NEARLY = 4  # a step that falls this far short may do once its corners are rounded off
ROUNDED, SHEER = 30, 1e6  # log-odds per SD: gradual enough for Newton's method, and a true step


def plausible_steps(
    likelihood: Likelihood, peaks: Peaks, scales: Scales, cutoff: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Sheer steps, and rounded ones, with a log-likelihood above `cutoff`: (listener, curve, θ).

    They are chosen for having extreme terms. Where there are too few, the listener's estimate
    fills the places.
    """
    cues = scales.sd.shape[1]
    # The same draws every time, and in mirrored pairs, so that it cannot matter which response
    # is called positive.
    noise = np.random.default_rng(0).standard_normal((TRIED * cues // 2, 1 + cues))
    noise = np.concatenate([noise, -noise])
    estimates = peaks.theta[:, None].repeat(2 * term_values(peaks.theta, scales).shape[1], axis=1)
    sheer, rounded = estimates.copy(), estimates.copy()
    own_step = _steps(likelihood, np.arange(len(cutoff)), peaks.theta[:, None, :LAPSE])[1][:, 0]
    variances, axes = np.linalg.eigh(peaks.covariance[:, :LAPSE, :LAPSE])
    errors = (axes * np.sqrt(np.abs(variances))[:, None]) @ axes.mT  # the covariance's root
    for listener in np.flatnonzero(own_step > cutoff - HOPELESS).tolist():
        tried = peaks.theta[listener, :LAPSE] + 2 * noise @ errors[listener]
        steps, value = _steps(likelihood, listener, tried)
        for curves, steepness, slack in (sheer, SHEER, 0), (rounded, ROUNDED, NEARLY):
            good = steps[value > cutoff[listener] - slack]
            if len(good):
                good[:, :LAPSE] *= steepness
                terms = term_values(good, scales.take(np.array([listener])))
                extremes = sorted({*terms.argmin(axis=0), *terms.argmax(axis=0)})
                curves[listener, : len(extremes)] = good[extremes]

    who, place = (rounded != estimates).any(axis=2).nonzero()
    objective, bounds = likelihood.objective(who), likelihood.bounds(who)
    climbed, top = maximise(
        objective, rounded[who, place], bounds, tolerance=0.01, enough=cutoff[who], steps=6
    )
    rounded[who, place] = np.where((top.value > cutoff[who])[:, None], climbed, peaks.theta[who])
    return sheer, rounded


def _steps(
    likelihood: Likelihood, listener: np.ndarray | int, coefficients: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Steps where the log odds are 0: their θ, with a steepness of 1, and their log-likelihood.

    `coefficients` is (step, 1 + cue) for one listener, or (listener, step, 1 + cue) for several.
    """
    x, k, n = likelihood.counts.take(listener)
    floor, guess = likelihood.floor, chance(likelihood.floor)
    counts = np.stack([k, n - k], axis=-1)  # (cell, response)
    above = (coefficients @ x > 0).astype(float) @ counts  # (step, response)
    below = counts.sum(axis=-2, keepdims=True) - above
    # An error above the step is a lapse. So is one below it, unless there is a floor.
    telling = above if floor else above + below[..., ::-1]
    right, wrong = telling[..., 0], telling[..., 1]
    least, greatest = likelihood.lapses[listener].T[..., None]
    lapse = np.clip(wrong / np.maximum((1 - guess) * (right + wrong), 1), least, greatest)
    value = np.zeros(lapse.shape)
    for yes, side in (1, above), (0, below):
        p, q = both_probabilities(yes, 1 - yes, lapse, floor, guess)
        value += side[..., 0] * np.log(p + 1e-12) + side[..., 1] * np.log(q + 1e-12)
    length = np.sqrt(np.vecdot(coefficients, coefficients))[..., None] + 1e-12
    return np.concatenate([coefficients / length, lapse[..., None]], axis=-1), value
