"""The moves of the Markov chain. Each leaves the exact posterior unchanged.

A curve's θ is the sum of an effect from each level: its condition, its listener and, if
listeners serve in several conditions, the pair of them. Each level's effects are N(0, Ω).
For conditions Ω is fixed. Otherwise it has Huang and Wand's prior, in which each SD is half-t:
Ω ~ inverse-Wishart(size + DF − 1, diag α²), with α ~ N(0, scale²). The lapse rate is a block of
its own, uncorrelated with the intercept and slopes.

Moves that hold θ still mix well when the data pin each curve down, and moves that carry θ along
mix well when they do not, so the chain makes both. The second kind are proposed from the
Gaussian guide, and accepted or refused by the true likelihood.
"""

from typing import NamedTuple

import numpy as np

from ..._compiled import compiled, compiled_loop
from .gaussians import draw_wishart, gaussian_steps
from .likelihood import Guide, Responses, log_likelihoods

DF = 3


class Level(NamedTuple):
    """The effects of the conditions, of the listeners, or of listeners within conditions."""

    group: np.ndarray  # (curve,): the effect that each curve takes
    effects: np.ndarray  # (group, θ)
    precision: np.ndarray  # (θ, θ): the inverse of Ω
    alpha: np.ndarray  # (θ,)


class Curves(NamedTuple):
    """Where the chain is, and the likelihood there."""

    theta: np.ndarray  # (curve, θ)
    log_likelihood: np.ndarray  # (curve,)


@compiled
def _trust_and_stride(rng: np.random.Generator) -> tuple[float, float]:
    """How far to believe the guide, and how far to go. Varying both escapes a poor guide."""
    trust = min(1.0, 2.5 * rng.random())
    stride = min(1.0, 2.5 * rng.random()) ** 2
    return trust, stride


@compiled_loop
def _guide_gradient(guide: Guide, theta: np.ndarray, c: int, i: int) -> float:
    gradient = guide.h[c, i]
    for j in range(theta.shape[1]):
        gradient -= guide.H[c, i, j] * theta[c, j]
    return gradient


@compiled_loop
def _add_prior(level: Level, g: int, sign: float, Q: np.ndarray, h: np.ndarray) -> None:
    """Add to Q and h what the prior says about adding sign × step to effect g."""
    for i in range(len(h)):
        for j in range(len(h)):
            Q[i, j] += level.precision[i, j]
            h[i] -= sign * level.precision[i, j] * level.effects[g, j]


@compiled
def move_effects(
    data: Responses, guide: Guide, curves: Curves, level: Level, rng: np.random.Generator
) -> None:
    """Propose a new effect for every group of a level, and judge each by its own curves."""
    theta = curves.theta
    groups, size = level.effects.shape
    trust, stride = _trust_and_stride(rng)
    Q, steps = np.zeros((groups, size, size)), np.zeros((groups, size))
    for g in range(groups):
        _add_prior(level, g, 1.0, Q[g], steps[g])
    for c, g in enumerate(level.group):
        for i in range(size):
            steps[g, i] += trust * _guide_gradient(guide, theta, c, i)
            for j in range(size):
                Q[g, i, j] += trust * guide.H[c, i, j]
    gaussian_steps(Q, steps, stride, rng)

    proposed = theta.copy()
    for c, g in enumerate(level.group):
        for i in range(size):
            proposed[c, i] += steps[g, i]
    log_likelihood = log_likelihoods(data, proposed)
    # A step is accepted if the true gain, less the gain that the guide promised, exceeds log U.
    margin = np.empty(groups)
    for g in range(groups):
        margin[g] = rng.standard_exponential()
    for c, g in enumerate(level.group):
        margin[g] += log_likelihood[c] - curves.log_likelihood[c]
        for i in range(size):
            ends = _guide_gradient(guide, theta, c, i) + _guide_gradient(guide, proposed, c, i)
            margin[g] -= trust * steps[g, i] * ends / 2

    for c, g in enumerate(level.group):
        if margin[g] > 0:
            curves.log_likelihood[c] = log_likelihood[c]
            for i in range(size):
                theta[c, i] = proposed[c, i]
    for g in range(groups):
        if margin[g] > 0:
            for i in range(size):
                level.effects[g, i] += steps[g, i]


@compiled
def jump_curves(
    data: Responses, curves: Curves, level: Level, past: np.ndarray, rng: np.random.Generator
) -> None:
    """Step each curve by the difference of two of its `past` values (draw, curve, θ).

    One listener may be either sharp and careless, or vague and careful. No Gaussian guide leads
    from one account to the other, but such a step does. `level` has an effect for each curve.
    """
    theta, effects = curves.theta, level.effects
    size = theta.shape[1]
    first, second = past[int(rng.random() * len(past))], past[int(rng.random() * len(past))]
    stride = min(1.0, 1.5 * rng.random())
    proposed = theta.copy()
    for c in range(len(theta)):
        for i in range(size):
            proposed[c, i] += stride * (first[c, i] - second[c, i])
    log_likelihood = log_likelihoods(data, proposed)
    for c, g in enumerate(level.group):
        margin = rng.standard_exponential() + log_likelihood[c] - curves.log_likelihood[c]
        for i in range(size):
            for j in range(size):
                midway = effects[g, j] + (proposed[c, j] - theta[c, j]) / 2
                margin -= (proposed[c, i] - theta[c, i]) * level.precision[i, j] * midway
        if margin > 0:
            curves.log_likelihood[c] = log_likelihood[c]
            for i in range(size):
                effects[g, i] += proposed[c, i] - theta[c, i]
                theta[c, i] = proposed[c, i]


@compiled
def reshape_effects(
    data: Responses,
    guide: Guide,
    curves: Curves,
    level: Level,
    i: int,
    j: int,
    scale: float,
    rng: np.random.Generator,
) -> None:
    """Add a multiple of column j of the effects to column i, and change Ω to match.

    With j = i this moves an SD, and otherwise a correlation. The multiple's prior is Gaussian.
    """
    theta, P, effects = curves.theta, level.precision, level.effects
    if i == j:
        prior_precision = (level.alpha[i] / scale) ** 2
        prior_mean = -1.0
    else:
        prior_precision = P[i, i] * level.alpha[j] ** 2
        prior_mean = P[i, j] / P[i, i]
    trust, stride = _trust_and_stride(rng)
    gradient, curvature = 0.0, 0.0
    for c, g in enumerate(level.group):
        gradient += trust * effects[g, j] * _guide_gradient(guide, theta, c, i)
        curvature += trust * effects[g, j] ** 2 * guide.H[c, i, i]
    precision = prior_precision + curvature
    mean = (prior_precision * prior_mean + gradient) / precision
    step = stride * mean + np.sqrt(stride * (2 - stride) / precision) * rng.standard_normal()

    proposed = theta.copy()
    for c, g in enumerate(level.group):
        proposed[c, i] += step * effects[g, j]
    log_likelihood = log_likelihoods(data, proposed)
    margin = rng.standard_exponential() - (step * gradient - step**2 * curvature / 2)
    for c in range(len(theta)):
        margin += log_likelihood[c] - curves.log_likelihood[c]
    if not margin > 0:
        return

    for c in range(len(theta)):
        theta[c, i] = proposed[c, i]
        curves.log_likelihood[c] = log_likelihood[c]
    for g in range(len(effects)):
        effects[g, i] += step * effects[g, j]
    undo = step
    if i == j:
        level.alpha[i] *= 1 + step
        undo = step / (1 + step)
    for m in range(len(P)):
        P[m, j] -= undo * P[m, i]
    for m in range(len(P)):
        P[j, m] -= undo * P[i, m]


@compiled
def recentre(
    upper: Level,
    lower: Level,
    upper_block: np.ndarray,
    lower_block: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """Within each block, add to one level's effects what is taken from another's. θ stays put."""
    blocks, size = upper_block.max() + 1, len(upper.precision)
    Q, steps = np.zeros((blocks, size, size)), np.zeros((blocks, size))
    for g, block in enumerate(upper_block):
        _add_prior(upper, g, 1.0, Q[block], steps[block])
    for g, block in enumerate(lower_block):
        _add_prior(lower, g, -1.0, Q[block], steps[block])
    gaussian_steps(Q, steps, 1.0, rng)
    for i in range(size):
        for g, block in enumerate(upper_block):
            upper.effects[g, i] += steps[block, i]
        for g, block in enumerate(lower_block):
            lower.effects[g, i] -= steps[block, i]


@compiled
def draw_covariance(
    level: Level, first: int, last: int, scales: np.ndarray, rng: np.random.Generator
) -> None:
    """For the block of θ from `first` up to `last`, draw Ω given the effects and α, and then α."""
    groups, size = len(level.effects), last - first
    df = size + DF - 1.0
    S = np.zeros((size, size))
    for i in range(size):
        S[i, i] = level.alpha[first + i] ** 2
        for j in range(i + 1):
            for g in range(groups):
                S[i, j] += level.effects[g, first + i] * level.effects[g, first + j]
    draw_wishart(S, df + groups, rng, level.precision[first:last, first:last])
    for i in range(first, last):
        rate = (level.precision[i, i] + 1 / scales[i] ** 2) / 2
        level.alpha[i] = np.sqrt(rng.standard_gamma((df + 1) / 2) / rate)
