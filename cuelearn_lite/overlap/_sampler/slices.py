"""Slice sampling of each tilt's residual correlations R, and of the SDs that go with them.

A step draws a height under the density at the current value. It then tries values in an interval,
which closes in on the current one after each miss, until the density is above that height.

R is described by partial correlations, a lower triangle: entry (i, j) is the correlation of
features i and j, given the features before j. Any values between -1 and 1 make a valid R, and
under the LKJ prior they are independent.
"""

import math

import numpy as np

from ..._compiled import compiled_in_order
from .hamiltonian import triangular_inverse

LIMIT = 1 - 1e-6  # keeps R invertible in a cell whose tokens lie exactly on a line
WIDTH = 6.0  # of the first interval for a step in log sigma; any width gives the right posterior


@compiled_in_order
def fill_whitener(W: np.ndarray, partial: np.ndarray) -> None:
    """Set the lower triangle W so that R⁻¹ = WᵀW. It is the inverse of R's Cholesky factor."""
    for i in range(len(W)):
        for j in range(i):
            W[i, j] = 0.0
        W[i, i] = 1.0
        for j in range(i):
            # Take out what feature j adds to the features before it, and rescale what is left.
            left = math.sqrt(1 - partial[i, j] ** 2)
            for m in range(i + 1):
                W[i, m] = (W[i, m] - partial[i, j] * W[j, m]) / left


@compiled_in_order
def log_density(
    partial: np.ndarray, i: int, j: int, power: float, S: np.ndarray, W: np.ndarray
) -> float:
    """power · log(1 - partialᵢⱼ²) - trace(R⁻¹S) / 2. On the way, it sets W."""
    fill_whitener(W, partial)
    trace = 0.0
    for row in range(len(W)):
        for f in range(row + 1):
            for g in range(row + 1):
                trace += W[row, f] * S[f, g] * W[row, g]
    return power * math.log(1 - partial[i, j] ** 2) - trace / 2


@compiled_in_order
def slice_step(
    partial: np.ndarray, S: np.ndarray, n: int, lkj: float, W: np.ndarray, rng: np.random.Generator
) -> None:
    """Move each of one cell's partial correlations in place, and leave W as that of the new R."""
    features = len(S)
    for i in range(features):
        for j in range(i):
            # The prior and the likelihood's |R| each bring a power of 1 - partialᵢⱼ².
            power = lkj - 1 + (features - 2 - j) / 2 - n / 2
            height = log_density(partial, i, j, power, S, W) - rng.standard_exponential()
            start, low, high = partial[i, j], -LIMIT, LIMIT
            while True:
                partial[i, j] = low + (high - low) * rng.random()
                if not log_density(partial, i, j, power, S, W) < height:  # NaN ends it too
                    break
                low, high = (partial[i, j], high) if partial[i, j] < start else (low, partial[i, j])


@compiled_in_order
def draw_tilts(
    partials: np.ndarray,
    scatter: np.ndarray,
    counts: np.ndarray,
    lkj: float,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Move `partials` in place, and return each R and its inverse.

    `scatter` holds the sums of squares and products of each cell's `counts` standardised
    residuals. Every array but `counts` is (chain, cell, feature, feature).
    """
    chains, cells, features, _ = partials.shape
    R, inverse = np.zeros(partials.shape), np.zeros(partials.shape)
    W = np.zeros((features, features))
    for c in range(chains):
        for k in range(cells):
            slice_step(partials[c, k], scatter[c, k], counts[k], lkj, W, rng)
            L = triangular_inverse(W)
            for f in range(features):
                for g in range(features):
                    for m in range(features):
                        R[c, k, f, g] += L[f, m] * L[g, m]
                        inverse[c, k, f, g] += W[m, f] * W[m, g]
    return R, inverse


@compiled_in_order
def shift_density(t: np.ndarray, M: np.ndarray, slope: np.ndarray, curvature: float) -> float:
    """The log posterior of adding t (feature,) to some cells' log sigma, up to a constant."""
    total = 0.0
    for f in range(len(t)):
        total -= slope[f] * t[f] + curvature * t[f] ** 2 / 2
        for g in range(len(t)):
            total -= M[f, g] * math.exp(-t[f] - t[g]) / 2
    return total


@compiled_in_order
def draw_shift(
    M: np.ndarray, slope: np.ndarray, curvature: float, rng: np.random.Generator
) -> np.ndarray:
    """Move each feature's t from 0, and then all together, as strong correlations require."""
    features = len(M)
    t, moved = np.zeros(features), np.zeros(features)
    for turn in range(features + 1):
        height = shift_density(t, M, slope, curvature) - rng.standard_exponential()
        low = -WIDTH * rng.random()
        high = low + WIDTH
        while True:
            step = low + (high - low) * rng.random()
            for f in range(features):
                moved[f] = t[f] + step if turn in (f, features) else t[f]
            if not shift_density(moved, M, slope, curvature) < height:
                break
            low, high = (step, high) if step < 0 else (low, step)
        t, moved = moved, t
    return t


@compiled_in_order
def draw_spreads(
    beta: np.ndarray,
    directions: np.ndarray,
    M: np.ndarray,
    counts: np.ndarray,
    prior_sd: float,
    rng: np.random.Generator,
) -> None:
    """Move log sigma's fixed effects `beta` (chain, term, feature) in place, a block at a time.

    Each of `directions` (block, term) adds 1 to the log sigma of one block of `counts` tokens. M is
    (chain, block, feature, feature): the block's standardised scatter times R⁻¹, entry by entry.
    """
    chains, terms, features = beta.shape
    slope = np.zeros(features)
    for c in range(chains):
        for block, direction in enumerate(directions):
            curvature = 0.0
            slope[:] = counts[block]
            for term in range(terms):
                curvature += (direction[term] / prior_sd) ** 2
                for f in range(features):
                    slope[f] += beta[c, term, f] * direction[term] / prior_sd**2
            t = draw_shift(M[c, block], slope, curvature, rng)
            for term in range(terms):
                for f in range(features):
                    beta[c, term, f] += direction[term] * t[f]
