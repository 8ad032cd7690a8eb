"""Each curve's likelihood, and a Gaussian approximation to it that guides the proposals.

A curve is one listener in one condition. Its θ is the intercept, the slope per SD of each cue
and, if lapses are fitted, the lapse rate on an unbounded scale.
"""

from typing import NamedTuple

import numpy as np

from ..._compiled import compiled, compiled_loop
from ..._exp import exp, log
from .. import curve
from .gaussians import factorise, solve_lower, solve_upper

both_probabilities = compiled_loop(curve.both_probabilities)
lapse_rate = compiled_loop(curve.lapse_rate)


class Responses(NamedTuple):
    """`k` positive responses in `n` trials to the stimuli `x`, with the cells in curve order."""

    x: np.ndarray  # (1 + cue, cell): a row of ones, then the z-scored cues
    k: np.ndarray  # (cell,)
    n: np.ndarray  # (cell,)
    starts: np.ndarray  # (curve + 1,): where each curve's cells begin
    lapse: float  # the rate, unless θ has a place for it
    floor: float
    chance: float


class Guide(NamedTuple):
    """The log-likelihood of each curve is roughly θᵀh − θᵀHθ/2."""

    H: np.ndarray  # (curve, θ, θ)
    h: np.ndarray  # (curve, θ)


@compiled_loop
def _lapse(data: Responses, theta: np.ndarray) -> float:
    return lapse_rate(theta[-1]) if len(theta) > len(data.x) else data.lapse


@compiled_loop
def _logistic(log_odds: float) -> tuple[float, float]:
    """The logistic curve's height, and 1 minus it."""
    odds = exp(min(max(log_odds, -100.0), 100.0))
    no = 1 / (1 + odds)
    return odds * no, no


@compiled
def _log_odds_and_lapses(data: Responses, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's log odds and lapse rate."""
    x, starts = data.x, data.starts
    log_odds, lapses = np.zeros(len(data.k)), np.empty(len(data.k))
    for c in range(len(theta)):
        # An index that cannot be negative lets the processor work on several cells at once.
        first, last = np.uint64(starts[c]), np.uint64(starts[c + 1])
        lapse = _lapse(data, theta[c])
        for cell in range(first, last):
            lapses[cell] = lapse
        for i in range(len(x)):
            coefficient = theta[c, i]
            for cell in range(first, last):
                log_odds[cell] += coefficient * x[i, cell]
    return log_odds, lapses


@compiled
def log_likelihoods(data: Responses, theta: np.ndarray) -> np.ndarray:
    """Σ k log p + (n − k) log q for each row of theta (curve, θ)."""
    _, k, n, starts, _, floor, chance = data
    log_odds, lapses = _log_odds_and_lapses(data, theta)
    terms = np.empty(len(k))
    for cell in range(len(k)):
        yes, no = _logistic(log_odds[cell])
        p, q = both_probabilities(yes, no, lapses[cell], floor, chance)
        terms[cell] = k[cell] * log(p) + (n[cell] - k[cell]) * log(q)
    totals = np.empty(len(theta))
    for c in range(len(theta)):
        total = 0.0
        for cell in range(np.uint64(starts[c]), np.uint64(starts[c + 1])):
            total += terms[cell]
        totals[c] = total
    return totals


@compiled
def refine_guide(data: Responses, theta: np.ndarray, guide: Guide, share: float) -> None:
    """Replace this share of the guide by the gradient and Fisher information at theta."""
    H, h = guide
    size = theta.shape[1]
    p_by_theta = np.empty(size)
    log_odds, lapses = _log_odds_and_lapses(data, theta)
    for c in range(len(theta)):
        for i in range(size):
            h[c, i] *= 1 - share
            for j in range(size):
                H[c, i, j] *= 1 - share
        for cell in range(data.starts[c], data.starts[c + 1]):
            lapse = lapses[cell]
            yes, no = _logistic(log_odds[cell])
            p, q = both_probabilities(yes, no, lapse, data.floor, data.chance)
            p_by_lapse = data.chance - data.floor - (1 - data.floor) * yes
            p_by_theta[-1] = p_by_lapse * lapse * (1 - lapse / curve.MAX_LAPSE)
            for i in range(len(data.x)):
                p_by_theta[i] = (1 - lapse) * (1 - data.floor) * yes * no * data.x[i, cell]
            k, n = data.k[cell], data.n[cell]
            score = share * (k / p - (n - k) / q)
            weight = share * n / (p * q)
            for i in range(size):
                h[c, i] += score * p_by_theta[i]
                for j in range(size):
                    information = weight * p_by_theta[i] * p_by_theta[j]
                    H[c, i, j] += information
                    h[c, i] += information * theta[c, j]


@compiled
def move_to_modes(data: Responses, theta: np.ndarray, guide: Guide, sds: np.ndarray) -> None:
    """Move each curve towards its own peak under a prior N(0, sds²), and guide from there."""
    for _ in range(20):
        refine_guide(data, theta, guide, 1.0)
        for c in range(len(theta)):
            Q, peak = guide.H[c].copy(), guide.h[c].copy()
            for i in range(len(sds)):
                Q[i, i] += 1 / sds[i] ** 2
            factorise(Q)
            solve_lower(Q, peak)
            solve_upper(Q, peak)
            longest = 1.0  # a whole Newton step can overshoot
            for i in range(len(sds)):
                longest = max(longest, abs(peak[i] - theta[c, i]))
            for i in range(len(sds)):
                theta[c, i] += (peak[i] - theta[c, i]) / longest
