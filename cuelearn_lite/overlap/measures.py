"""Measures of how far two clouds of tokens overlap.

Tokens are arrays of shape ``(..., n, d)``: n tokens of d features. Any leading axes are a batch
(speakers, posterior draws, resamples), measured all at once. A measure that does not exist,
because a cloud has no spread in some direction, is NaN.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._kernel import shared_volume

Array: TypeAlias = NDArray[np.float64]


def moments(tokens: ArrayLike) -> tuple[Array, Array]:
    """The mean vector and the covariance matrix of each cloud."""
    tokens = np.asarray(tokens, dtype=float)
    if tokens.ndim < 2 or 0 in tokens.shape[-2:]:
        raise ValueError(f"Tokens need a row each and a column per feature, not {tokens.shape}.")
    n = tokens.shape[-2]
    origin = tokens[..., 0, :]  # measuring from a token makes a constant's variance exactly 0
    y = np.ascontiguousarray((tokens - origin[..., None, :]).mT)  # (..., d, n) is quicker to sum
    offset = y.mean(axis=-1)
    y -= offset[..., None]
    return origin + offset, y @ y.mT / max(n - 1, 1)


def log_determinant(cov: Array) -> Array:
    """log |Σ|, or NaN if Σ is singular."""
    sign, log_det = np.linalg.slogdet(cov)
    # Judged against the variances, so that the features' units do not matter.
    with np.errstate(divide="ignore", invalid="ignore"):
        log_variances = np.log(np.diagonal(cov, axis1=-2, axis2=-1)).sum(axis=-1)
        usable = (sign > 0) & (log_det - log_variances > np.log(1e-12))
    return np.where(usable, log_det, np.nan)


def squared_mahalanobis(delta: Array, cov: Array, log_det: Array) -> Array:
    """δᵀ Σ⁻¹ δ, or NaN where Σ's `log_det` shows that it is singular."""
    singular = np.isnan(log_det)
    # One singular matrix would stop the whole batch, so the identity stands in for it.
    inverse = np.linalg.inv(np.where(singular[..., None, None], np.eye(cov.shape[-1]), cov))
    squared = np.einsum("...i,...ij,...j", delta, inverse, delta)
    return np.where(singular, np.nan, squared)


def bhattacharyya(mu1: ArrayLike, cov1: ArrayLike, mu2: ArrayLike, cov2: ArrayLike) -> Array:
    """The Bhattacharyya affinity of two Gaussians: 1 if identical, near 0 if far apart.

    With δ = μ₁ − μ₂ and S = (Σ₁ + Σ₂)/2, it is exp(−δᵀS⁻¹δ / 8) · (det Σ₁ det Σ₂)^¼ / (det S)^½.

    Parameters
    ----------
    mu1, mu2 : array, shape (..., d)
        The means.
    cov1, cov2 : array, shape (..., d, d)
        The covariances. A singular one gives NaN.

    Examples
    --------
    >>> print(cl.bhattacharyya([0, 0], np.eye(2), [2, 0], np.eye(2)).round(3))
    0.607
    """
    delta = np.asarray(mu1, dtype=float) - np.asarray(mu2, dtype=float)
    cov1, cov2 = np.asarray(cov1, dtype=float), np.asarray(cov2, dtype=float)
    if not (delta.ndim and cov1.shape[-2:] == cov2.shape[-2:] == delta.shape[-1:] * 2):
        shapes = f"means {delta.shape}, covariances {cov1.shape} and {cov2.shape}"
        raise ValueError(f"Means of d features need d × d covariances, not {shapes}.")
    S = (cov1 + cov2) / 2
    log_det = log_determinant(S)
    d_prime_squared = squared_mahalanobis(delta, S, log_det)
    log_shape = (log_determinant(cov1) + log_determinant(cov2)) / 4 - log_det / 2
    return np.minimum(np.exp(-d_prime_squared / 8 + log_shape), 1.0)


def distance_of_gaussians(mu1: Array, cov1: Array, mu2: Array, cov2: Array) -> Array:
    """The distance between two Gaussians' centres. Their covariances play no part."""
    return np.linalg.norm(mu1 - mu2, axis=-1)


def pillai_of_moments(mu1: Array, cov1: Array, mu2: Array, cov2: Array, n1: int, n2: int) -> Array:
    """Pillai's trace, λ / (1 + λ), for n1 and n2 tokens with these means and covariances.

    λ is the scatter between the two means over the scatter W within them: δᵀW⁻¹δ · n₁n₂/(n₁ + n₂).
    """
    W = (n1 - 1) * cov1 + (n2 - 1) * cov2
    gap_squared = squared_mahalanobis(mu1 - mu2, W, log_determinant(W))
    between_over_within = n1 * n2 / (n1 + n2) * gap_squared
    return between_over_within / (1 + between_over_within)


def euclidean(a: ArrayLike, b: ArrayLike) -> Array:
    """The distance between the means of two sets of tokens, each of shape (..., n, d).

    Examples
    --------
    >>> print(cl.euclidean([[0, 0], [2, 0]], [[4, 4]]))
    5.0
    """
    return distance_of_gaussians(*moments(a), *moments(b))


def pillai(a: ArrayLike, b: ArrayLike) -> Array:
    """Pillai's trace for two sets of tokens, each (..., n, d): near 0 if merged, 1 if far apart.

    Examples
    --------
    >>> print(cl.pillai([[0], [2]], [[2], [4]]))
    0.5
    """
    return pillai_of_moments(*moments(a), *moments(b), np.shape(a)[-2], np.shape(b)[-2])


def bhattacharyya_kde(a: ArrayLike, b: ArrayLike) -> Array:
    """The Bhattacharyya affinity of two kernel density estimates, as adehabitatHR defines it.

    Each cloud gets a round Gaussian kernel whose SD is the root of its features' mean variance,
    times n to the power −1/(d + 4). The result therefore depends on the features' units.

    Parameters
    ----------
    a, b : array, shape (..., n, d)
        The tokens of each category, with one, two or three features.

    Examples
    --------
    >>> a = np.array([[0, 0], [1, 0], [0, 1], [1, 1], [0.5, 0.5]])
    >>> print(cl.bhattacharyya_kde(a, a + [1, 0]).round(2))
    0.67
    """
    a, b = np.asarray(a, dtype=float), np.asarray(b, dtype=float)
    h_a, h_b = bandwidth(a), bandwidth(b)
    if a.shape[:-2] != b.shape[:-2] or a.shape[-1] != b.shape[-1]:
        raise ValueError(f"Shapes {a.shape} and {b.shape} may differ only in tokens.")
    if a.shape[-1] > 3:
        raise ValueError(f"The kernel affinity takes at most 3 features, not {a.shape[-1]}.")
    return np.minimum(shared_volume(a, h_a, b, h_b), 1.0)


def bandwidth(tokens: Array) -> Array:
    """The SD of the round kernel that is put on each token of a cloud."""
    variances = np.diagonal(moments(tokens)[1], axis1=-2, axis2=-1)
    n, d = tokens.shape[-2:]
    return np.sqrt(variances.mean(axis=-1)) * n ** (-1 / (d + 4))
