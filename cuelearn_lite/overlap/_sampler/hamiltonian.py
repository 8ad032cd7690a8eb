"""The posterior of a grouping's covariance Ω with its effects integrated out, and paths over it.

Level j's effects u have the likelihood exp(bⱼᵀu - uᵀAⱼu/2) and the prior N(0, Ω). Their posterior
covariance (Aⱼ + Ω⁻¹)⁻¹ is kept as WⱼᵀWⱼ, with Wⱼ lower triangular. Ω = LLᵀ is described by
unconstrained coordinates θ, a lower triangle:

- Below the diagonal, tanh(θᵢⱼ) are partial correlations.
- The SDs come in blocks (see `Grouping.blocks`), most of one SD. If i is the first of its block,
  the block's root mean square SD is `unit` · sinh(θᵢᵢ). That is linear near zero, where a
  logarithm would have a long tail, and logarithmic far from it.
- Any other θᵢᵢ is the log ratio of SD i to the first of its block.

For one chain, θ and L are (effect, effect), A and W (effect, effect, level), and b (effect, level).
"""

import math
from typing import NamedTuple

import numpy as np

from ..._compiled import compiled_in_order

MAX_COORDINATE = 15.0  # beyond it, a correlation is ±1 to within rounding error


class CovariancePrior(NamedTuple):
    """Half-t for each block's SD, Dirichlet for its shares of variance, LKJ for correlations."""

    scale: float  # of the half-t
    df: float  # of the half-t
    concentration: float  # of the Dirichlet
    lkj_power: np.ndarray  # (effect, effect): θᵢⱼ has density sech(θᵢⱼ) ** power; 0 if fixed at 0
    first: np.ndarray  # (effect,): the first effect of each one's block
    block_size: np.ndarray  # (effect,)
    unit: float  # the SD around which sinh turns from linear to logarithmic


@compiled_in_order
def variance_shares(theta: np.ndarray, prior: CovariancePrior) -> np.ndarray:
    """Each effect's share of its block's variance: (effect,)."""
    k = len(theta)
    share, total = np.zeros(k), np.zeros(k)
    for i in range(k):
        share[i] = 1.0 if prior.first[i] == i else math.exp(2 * theta[i, i])
        total[prior.first[i]] += share[i]
    for i in range(k):
        share[i] /= total[prior.first[i]]
    return share


@compiled_in_order
def cholesky_factor(theta: np.ndarray, prior: CovariancePrior) -> np.ndarray:
    """L. Row i has SD i as its length, and each entry takes a part of the length that is left."""
    k = len(theta)
    share = variance_shares(theta, prior)
    L = np.zeros((k, k))
    for i in range(k):
        first = prior.first[i]
        block_sd = prior.unit * math.sinh(theta[first, first])
        left = block_sd * math.sqrt(prior.block_size[i] * share[i])
        for j in range(i):
            L[i, j] = left * math.tanh(theta[i, j])
            left /= math.cosh(theta[i, j])
        L[i, i] = left
    return L


@compiled_in_order
def triangular_inverse(L: np.ndarray) -> np.ndarray:
    """L⁻¹, by forward substitution."""
    k = len(L)
    inverse = np.zeros((k, k))
    for i in range(k):
        inverse[i, i] = 1 / L[i, i]
        for m in range(i):
            for j in range(m + 1):
                inverse[i, j] -= L[i, m] * inverse[m, j] * inverse[i, i]
    return inverse


@compiled_in_order
def cross_product(X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """XᵀY, for square matrices."""
    k = len(X)
    product = np.zeros((k, k))
    for i in range(k):
        for j in range(k):
            for m in range(k):
                product[i, j] += X[m, i] * Y[m, j]
    return product


@compiled_in_order
def fill_factors(W: np.ndarray, A: np.ndarray, precision: np.ndarray) -> None:
    """Set each Wⱼ. Gaussian elimination turns Q = Aⱼ + Ω⁻¹ into a triangle, and I into Wⱼ."""
    k, _, levels = A.shape
    Q, pivot = np.zeros((k, k, levels)), np.zeros(levels)  # only Q's upper triangle is used
    for i in range(k):
        for j in range(k):
            for level in range(levels):
                Q[i, j, level] = A[i, j, level] + precision[i, j]
                W[i, j, level] = i == j
    for i in range(k):
        for level in range(levels):
            pivot[level] = 1 / math.sqrt(Q[i, i, level])
        for j in range(k):
            for level in range(levels):
                Q[i, j, level] *= pivot[level]
                W[i, j, level] *= pivot[level]
        for below in range(i + 1, k):
            for j in range(below, k):
                for level in range(levels):
                    Q[below, j, level] -= Q[i, below, level] * Q[i, j, level]
            for j in range(i + 1):
                for level in range(levels):
                    W[below, j, level] -= Q[i, below, level] * W[i, j, level]


@compiled_in_order
def whitened_means(W: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Each Wⱼbⱼ: (effect, level). The posterior mean of a level's effects is Wⱼᵀ times this."""
    k, levels = b.shape
    Wb = np.zeros((k, levels))
    for i in range(k):
        for j in range(i + 1):
            for level in range(levels):
                Wb[i, level] += W[i, j, level] * b[j, level]
    return Wb


@compiled_in_order
def second_moment(W: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The posterior expectation of uuᵀ, summed over the levels: (effect, effect)."""
    k, levels = b.shape
    Wb = whitened_means(W, b)
    mean, moment = np.zeros((k, levels)), np.zeros((k, k))
    by_level = np.zeros(levels)
    for i in range(k):
        for m in range(i, k):
            for level in range(levels):
                mean[i, level] += W[m, i, level] * Wb[m, level]
        for j in range(i + 1):
            for level in range(levels):
                by_level[level] = mean[i, level] * mean[j, level]
            for m in range(i, k):
                for level in range(levels):
                    by_level[level] += W[m, i, level] * W[m, j, level]
            moment[i, j] = moment[j, i] = by_level.sum()
    return moment


@compiled_in_order
def log_density(theta: np.ndarray, W: np.ndarray, b: np.ndarray, prior: CovariancePrior) -> float:
    """The log posterior of θ, up to a constant. W must be that of this θ."""
    k, levels = b.shape
    L, share = cholesky_factor(theta, prior), variance_shares(theta, prior)
    Wb = whitened_means(W, b)
    total = 0.0
    for i in range(k):
        # Equation (2) of "Inside the sampler", with each determinant read off a diagonal.
        for level in range(levels):
            total += Wb[i, level] ** 2 / 2 + math.log(W[i, i, level] / abs(L[i, i]))
        for j in range(i):
            total -= prior.lkj_power[i, j] * math.log(math.cosh(theta[i, j]))
        total += prior.concentration * math.log(share[i])
        if prior.first[i] == i:
            t = prior.unit * math.sinh(theta[i, i]) / prior.scale
            total -= (prior.df + 1) / 2 * math.log1p(t * t / prior.df)
            total += math.log(math.cosh(theta[i, i]))  # the Jacobian of sinh
    return total


@compiled_in_order
def gradient(
    theta: np.ndarray, W: np.ndarray, A: np.ndarray, b: np.ndarray, prior: CovariancePrior
) -> np.ndarray:
    """The gradient of `log_density`: (effect, effect). On the way, it sets W to that of this θ."""
    k, levels = b.shape
    L, share = cholesky_factor(theta, prior), variance_shares(theta, prior)
    inverse = triangular_inverse(L)
    precision = cross_product(inverse, inverse)
    fill_factors(W, A, precision)

    # The likelihood's slope in L is excessᵀ L⁻ᵀ, where excess = Σⱼ (E[uuᵀ] Ω⁻¹ - I).
    excess = cross_product(second_moment(W, b), precision)
    for i in range(k):
        excess[i, i] -= levels

    slope, by_log_block_sd = np.zeros((k, k)), np.zeros(k)
    for i in range(k):
        # Go along row i from the right, since θᵢⱼ sets Lᵢⱼ and shrinks all the entries after it.
        by_log_length, squared_length = 0.0, 0.0
        sign = math.copysign(1.0, L[i, i])
        for j in range(i, -1, -1):
            by_entry = 0.0
            for m in range(j + 1):
                by_entry += excess[m, i] * inverse[j, m]
            squared_length += L[i, j] ** 2
            if prior.lkj_power[i, j] > 0:
                length = sign * math.sqrt(squared_length)
                partial = L[i, j] / length
                slope[i, j] = by_entry * length * (1 - partial**2)
                slope[i, j] -= partial * (by_log_length + prior.lkj_power[i, j])
            by_log_length += by_entry * L[i, j]
        slope[i, i] = by_log_length  # the whole row's length is SD i
        by_log_block_sd[prior.first[i]] += by_log_length

    for i in range(k):
        if prior.first[i] == i:
            t = prior.unit * math.sinh(theta[i, i]) / prior.scale
            half_t = -(prior.df + 1) * t * t / (prior.df + t * t)
            tanh = math.tanh(theta[i, i])
            slope[i, i] = (by_log_block_sd[i] + half_t) / tanh + tanh
        else:  # SD i grows at the expense of the rest of its block
            slope[i, i] -= share[i] * by_log_block_sd[prior.first[i]]
            slope[i, i] += 2 * prior.concentration * (1 - prior.block_size[i] * share[i])
    return slope


@compiled_in_order
def leapfrog(
    theta: np.ndarray,
    momentum: np.ndarray,
    stride: np.ndarray,
    steps: np.ndarray,
    A: np.ndarray,
    b: np.ndarray,
    prior: CovariancePrior,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Move each chain's θ and momentum, in place, along a Hamiltonian trajectory.

    Every array has a first axis of chains. `stride` holds each coordinate's step size, and `steps`
    the number of steps. Returns the log of the acceptance ratio, the gradient at the start, and W
    at the start and at the end.
    """
    chains, k, levels = b.shape
    log_ratio, first_slope = np.zeros(chains), np.zeros((chains, k, k))
    old_W, new_W = np.zeros((chains, k, k, levels)), np.zeros((chains, k, k, levels))
    for c in range(chains):
        slope = gradient(theta[c], old_W[c], A[c], b[c], prior)
        log_ratio[c] -= log_density(theta[c], old_W[c], b[c], prior)
        for i in range(k):
            for j in range(i + 1):
                first_slope[c, i, j] = slope[i, j]
                log_ratio[c] += momentum[c, i, j] ** 2 / 2

        for _ in range(steps[c]):
            for i in range(k):
                for j in range(i + 1):
                    momentum[c, i, j] += stride[c, i, j] * slope[i, j] / 2
                    theta[c, i, j] += stride[c, i, j] * momentum[c, i, j]
            slope = gradient(theta[c], new_W[c], A[c], b[c], prior)
            for i in range(k):
                for j in range(i + 1):
                    momentum[c, i, j] += stride[c, i, j] * slope[i, j] / 2

        log_ratio[c] += log_density(theta[c], new_W[c], b[c], prior)
        for i in range(k):
            for j in range(i + 1):
                log_ratio[c] -= momentum[c, i, j] ** 2 / 2
                if not (abs(theta[c, i, j]) < MAX_COORDINATE and log_ratio[c] < math.inf):
                    log_ratio[c] = -math.inf
    return log_ratio, first_slope, old_W, new_W


@compiled_in_order
def covariances(theta: np.ndarray, prior: CovariancePrior) -> np.ndarray:
    """Ω for each of many θ: both are (many, effect, effect)."""
    count, k, _ = theta.shape
    omega = np.zeros((count, k, k))
    for n in range(count):
        L = cholesky_factor(theta[n], prior)
        for i in range(k):
            for j in range(k):
                for m in range(k):
                    omega[n, i, j] += L[i, m] * L[j, m]
    return omega
