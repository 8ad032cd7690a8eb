"""The moves of the Markov chain. Each leaves the exact posterior unchanged.

A curve's θ is the sum of an effect from each level: its condition, its listener and, if
listeners serve in several conditions, the pair of them. Each level's effects are N(0, Ω).
For conditions Ω is fixed. Otherwise it has Huang and Wand's prior, in which each SD is half-t:
Ω ~ inverse-Wishart(size + DF − 1, diag α²), with α ~ N(0, DF scale²). The lapse rate is a block of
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
LAPSE_DF = 30  # most listeners never lapse, so the data could not rule out a heavy tail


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
def _try_steps(
    data: Responses,
    curves: Curves,
    level: Level,
    steps: np.ndarray,
    margin: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """Accept or refuse each group's step, by Metropolis and Hastings's rule.

    `margin` (group,) is the log of the acceptance ratio, apart from the likelihood's share.
    """
    theta, size = curves.theta, steps.shape[1]
    proposed = theta.copy()
    for c, g in enumerate(level.group):
        for i in range(size):
            proposed[c, i] += steps[g, i]
    log_likelihood = log_likelihoods(data, proposed)
    for c, g in enumerate(level.group):
        margin[g] += log_likelihood[c] - curves.log_likelihood[c]
    for g in range(len(steps)):
        margin[g] += rng.standard_exponential()  # minus the log of a uniform draw
        if margin[g] > 0:
            for i in range(size):
                level.effects[g, i] += steps[g, i]
    for c, g in enumerate(level.group):
        if margin[g] > 0:
            curves.log_likelihood[c] = log_likelihood[c]
            for i in range(size):
                theta[c, i] = proposed[c, i]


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

    # The proposal allows for the prior, and for the gain that the guide promises.
    margin = np.zeros(groups)
    for c, g in enumerate(level.group):
        for i in range(size):
            midway = _guide_gradient(guide, theta, c, i)
            for j in range(size):
                midway -= guide.H[c, i, j] * steps[g, j] / 2
            margin[g] -= trust * steps[g, i] * midway
    _try_steps(data, curves, level, steps, margin, rng)


@compiled
def _walk(
    data: Responses, curves: Curves, level: Level, steps: np.ndarray, rng: np.random.Generator
) -> None:
    """Try steps that were as likely to be proposed as their opposites."""
    groups, size = steps.shape
    margin = np.zeros(groups)
    for g in range(groups):
        for i in range(size):
            for j in range(size):
                midway = level.effects[g, j] + steps[g, j] / 2
                margin[g] -= steps[g, i] * level.precision[i, j] * midway
    _try_steps(data, curves, level, steps, margin, rng)


@compiled
def walk_lapses(
    data: Responses, curves: Curves, level: Level, reach: float, rng: np.random.Generator
) -> None:
    """Step each group's lapse rate at random. Its likelihood is too lopsided for the guide.

    A step's SD is up to `reach` times that of the level's effects.
    """
    steps = np.zeros(level.effects.shape)
    longest = reach / np.sqrt(level.precision[-1, -1])
    for g in range(len(steps)):
        steps[g, -1] = longest * rng.random() * rng.standard_normal()
    _walk(data, curves, level, steps, rng)


@compiled
def jump_curves(
    data: Responses, curves: Curves, level: Level, past: np.ndarray, rng: np.random.Generator
) -> None:
    """Step each curve by the difference of two of its `past` values (draw, curve, θ).

    One listener may be either sharp and careless, or vague and careful. No Gaussian guide leads
    from one account to the other, but such a step does. `level` has an effect for each curve.
    """
    first, second = past[int(rng.random() * len(past))], past[int(rng.random() * len(past))]
    stride = min(1.0, 1.5 * rng.random())
    steps = np.empty(level.effects.shape)
    for c, g in enumerate(level.group):
        for i in range(level.effects.shape[1]):
            steps[g, i] = stride * (first[c, i] - second[c, i])
    _walk(data, curves, level, steps, rng)


@compiled
def reshape_effects(
    data: Responses,
    guide: Guide,
    curves: Curves,
    conditions: Level,
    level: Level,
    i: int,
    j: int,
    alpha_sd: float,
    rng: np.random.Generator,
) -> None:
    """Add a multiple of column j of the effects to column i, and change Ω to match.

    With j = i this moves an SD, and otherwise a correlation. The conditions' effects go the
    other way, so that the best-measured curves barely move. The multiple's prior is Gaussian.
    """
    theta, P, effects = curves.theta, level.precision, level.effects
    vagueness = conditions.precision[i, i]
    pivots, weights = np.zeros(len(conditions.effects)), np.zeros(len(conditions.effects))
    for c, g in enumerate(level.group):
        pivots[conditions.group[c]] += guide.H[c, i, i] * effects[g, j]
        weights[conditions.group[c]] += guide.H[c, i, i]
    if i == j:
        prior_curvature = (level.alpha[i] / alpha_sd) ** 2
        prior_gradient = -prior_curvature
    else:
        prior_curvature = P[i, i] * level.alpha[j] ** 2
        prior_gradient = P[i, j] * level.alpha[j] ** 2
    for k in range(len(pivots)):
        pivots[k] /= weights[k] + vagueness
        prior_curvature += vagueness * pivots[k] ** 2
        prior_gradient += vagueness * pivots[k] * conditions.effects[k, i]

    trust, stride = _trust_and_stride(rng)
    direction = np.empty(len(theta))
    gradient, curvature = 0.0, 0.0
    for c, g in enumerate(level.group):
        direction[c] = effects[g, j] - pivots[conditions.group[c]]
        gradient += trust * direction[c] * _guide_gradient(guide, theta, c, i)
        curvature += trust * direction[c] ** 2 * guide.H[c, i, i]
    precision = prior_curvature + curvature
    mean = (prior_gradient + gradient) / precision
    step = stride * mean + np.sqrt(stride * (2 - stride) / precision) * rng.standard_normal()

    proposed = theta.copy()
    for c in range(len(theta)):
        proposed[c, i] += step * direction[c]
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
    for k in range(len(pivots)):
        conditions.effects[k, i] -= step * pivots[k]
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
    level: Level, first: int, last: int, alpha_sds: np.ndarray, rng: np.random.Generator
) -> None:
    """For the block of θ from `first` up to `last`, draw Ω given the effects and α, and then α."""
    groups, size = len(level.effects), last - first
    df = size + (LAPSE_DF if first else DF) - 1.0
    S = np.zeros((size, size))
    for i in range(size):
        S[i, i] = level.alpha[first + i] ** 2
        for j in range(i + 1):
            for g in range(groups):
                S[i, j] += level.effects[g, first + i] * level.effects[g, first + j]
    draw_wishart(S, df + groups, rng, level.precision[first:last, first:last])
    for i in range(first, last):
        rate = (level.precision[i, i] + 1 / alpha_sds[i] ** 2) / 2
        level.alpha[i] = np.sqrt(rng.standard_gamma((df + 1) / 2) / rate)
