"""The psychometric curve, and the likelihood of a listener's responses under it.

A curve's parameters θ are its intercept, its slope per SD of each cue, and its lapse rate λ.
Arrays hold many curves at once, one to a row.
"""

from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from .._checks import confidence_level

MAX_LAPSE = 0.5
SLOPE_SCALE = 2.5  # the penalty on slopes sets in near this many log-odds per SD
LAPSE_COST = 4.0  # the penalty on lapses is this times the rate
INTERCEPT, SLOPES, LAPSE = 0, slice(1, -1), -1  # places in θ


class Counts(NamedTuple):
    """`k` positive responses in `n` trials, both (curve, cell), to the stimuli `x`.

    `x` is (curve, 1 + cue, cell): a row of ones for the intercept, then the z-scored cues.
    """

    x: np.ndarray
    k: np.ndarray
    n: np.ndarray

    def take(self, rows: np.ndarray | int) -> "Counts":
        """The counts of these rows alone."""
        return Counts(self.x[rows], self.k[rows], self.n[rows])


class Quadratic(NamedTuple):
    """A function of θ near one point: its value, its gradient, and minus its Hessian."""

    value: np.ndarray  # (curve,)
    gradient: np.ndarray  # (curve, θ)
    information: np.ndarray  # (curve, θ, θ)

    def take(self, rows: np.ndarray) -> "Quadratic":
        """These rows alone."""
        return Quadratic(self.value[rows], self.gradient[rows], self.information[rows])


def chance(floor: float) -> float:
    """How often a guess is positive: the floor if there is one, or else half the time."""
    return floor or 0.5


def lapse_rate(unbounded: Any) -> Any:
    """λ, from 0 to its limit, for a number on a scale with no ends. At 0 it is about 0.015."""
    return MAX_LAPSE / (1 + np.exp(3.5 - unbounded))


def both_probabilities(
    yes: Any, no: Any, lapse: Any, floor: float, guess: float
) -> tuple[Any, Any]:
    """P(positive) and P(negative), given the logistic curve's own two, and a guess's chance.

    A share λ of trials are guesses, and on the rest the curve rises from `floor`. The second is 1
    minus the first, but a subtraction would round it to 0 where the curve is steep.
    """
    height = (1 - lapse) * (1 - floor)
    p = floor + lapse * (guess - floor) + height * yes
    q = lapse * (1 - guess) + height * no
    return p, q


def response_probability(
    log_odds: np.ndarray, lapse: float | np.ndarray, floor: float = 0.0
) -> np.ndarray:
    """P(positive): a guess on a share λ of trials, and on the rest a logistic rise from `floor`."""
    from scipy.special import expit

    yes = expit(log_odds)
    return both_probabilities(yes, 1 - yes, lapse, floor, chance(floor))[0]


def log_likelihood(theta: np.ndarray, counts: Counts, floor: float = 0.0) -> Quadratic:
    """Σ k log p + (n − k) log q, with its derivatives, for p of `response_probability`."""
    x, k, n = counts
    lapse = theta[:, [LAPSE]]
    log_odds = (theta[:, None, :LAPSE] @ x)[:, 0]
    odds = np.exp(np.clip(log_odds, -100, 100))
    no = 1 / (1 + odds)
    yes = odds * no
    p, q = both_probabilities(yes, no, lapse, floor, chance(floor))
    misses = n - k
    value = np.vecdot(k, np.log(p)) + np.vecdot(misses, np.log(q))

    # The chain rule needs each cell's derivatives by p, and p's by the log odds and by λ.
    k_over_p, misses_over_q = k / p, misses / q
    score = k_over_p - misses_over_q
    curvature = k_over_p / p + misses_over_q / q
    logistic_slope = yes * no
    p_by_odds = (1 - lapse) * (1 - floor) * logistic_slope
    p_by_lapse = (chance(floor) - floor) - (1 - floor) * yes

    gradient = np.empty(theta.shape)
    gradient[:, :LAPSE] = np.vecdot(x, (score * p_by_odds)[:, None])
    gradient[:, LAPSE] = np.vecdot(score, p_by_lapse)

    weighted = curvature * p_by_odds
    odds_odds = p_by_odds * (weighted - score * (no - yes))
    odds_lapse = weighted * p_by_lapse + (1 - floor) * score * logistic_slope
    information = np.empty((*theta.shape, theta.shape[1]))
    information[:, :LAPSE, :LAPSE] = (x * odds_odds[:, None]) @ x.mT
    information[:, :LAPSE, LAPSE] = np.vecdot(x, odds_lapse[:, None])
    information[:, LAPSE, :LAPSE] = information[:, :LAPSE, LAPSE]
    information[:, LAPSE, LAPSE] = np.vecdot(curvature, p_by_lapse**2)
    return Quadratic(value, gradient, information)


def log_prior(theta: np.ndarray) -> Quadratic:
    """Minus the penalty, −log(2.5² + Σβ²) − 4λ, with its derivatives.

    It depends on the length of the vector of slopes alone, so it favours no cue.
    """
    slopes = theta[:, SLOPES]
    size = SLOPE_SCALE**2 + np.vecdot(slopes, slopes)
    value = -np.log(size) - LAPSE_COST * theta[:, LAPSE]

    pull = 2 * slopes / size[:, None]
    gradient = np.zeros(theta.shape)
    gradient[:, SLOPES] = -pull
    gradient[:, LAPSE] = -LAPSE_COST

    diagonal = 2 * np.eye(slopes.shape[1]) / size[:, None, None]
    information = np.zeros((*theta.shape, theta.shape[1]))
    information[:, SLOPES, SLOPES] = diagonal - pull[:, :, None] * pull[:, None, :]
    return Quadratic(value, gradient, information)


def likelihood_drop(level: float) -> float:
    """z²/2: how far the log-likelihood falls from its peak to the ends of a profile interval."""
    z = NormalDist().inv_cdf((1 + confidence_level(level)) / 2)
    return z**2 / 2
