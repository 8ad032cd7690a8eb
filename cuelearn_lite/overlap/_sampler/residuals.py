"""Proposals for the residual SDs and correlations.

`scatter` holds the residuals' sums of squares and products. The constants here only make
proposals more likely to be accepted: any values give the right posterior.
"""

import numpy as np

from .covariance import RunningMoments
from .effects import matrix_vector

# A cell whose log sigma has this posterior variance (as from about three tokens) expands halfway
# between its typical value and the one that its residuals suggest. Better known cells move less.
HALFWAY_VARIANCE = 0.15
# The average slope grows as exp(2 · variance). Uncapped, a cell that says next to nothing about
# its sigma would get the steepest parabola of all.
MAX_VARIANCE = 0.1


class Parabola:
    """A quadratic in each cell's log sigma that approximates the cell's log-likelihood.

    With z = 1/sigma, the true one is -n · sum(log sigma) - zᵀ(R⁻¹ ∘ scatter)z / 2. The parabola
    must not depend on the current log sigma, so it is placed by the warm-up's `typical` values.

    `scatter` and `inverse_rescor` broadcast to (chain, feature, feature, cell), and `counts` is
    (cell,). Each log sigma is (chain, feature, cell).
    """

    def __init__(
        self,
        scatter: np.ndarray,
        inverse_rescor: np.ndarray,
        counts: np.ndarray,
        typical: RunningMoments,
    ) -> None:
        self.counts, self.weighted_scatter = counts, inverse_rescor * scatter

        # Expand at the typical value, or above it if large residuals can pull a loose sigma up.
        suggested = np.log(np.einsum("cffs->cfs", scatter) / counts) / 2
        looseness = typical.variance / (typical.variance + HALFWAY_VARIANCE)
        self.centre = typical.mean + looseness * np.maximum(suggested - typical.mean, 0)

        # Match the average slope around there, which is steeper than the slope at the average.
        inverse_sigma = np.exp(np.minimum(typical.variance, MAX_VARIANCE) - self.centre)
        standardised = self.weighted_scatter * outer(inverse_sigma)
        self.squares = standardised.sum(axis=2)  # about n, if sigma suits the residuals

        # Small residuals give almost no curvature, and a step based on that would overshoot.
        diagonal = np.maximum(self.squares, counts / 2)
        self.P = standardised + diagonal[:, None] * np.eye(scatter.shape[1])[..., None]

    def h(self, offset: np.ndarray) -> np.ndarray:
        """The linear coefficient of the parabola in m, where log sigma = `offset` + m."""
        return self.squares - self.counts + matrix_vector(self.P, self.centre - offset)

    def log_weight(self, offset: np.ndarray, m: np.ndarray) -> np.ndarray:
        """The true log-likelihood less the parabola, up to a constant: (chain, cell)."""
        log_sigma = offset + m
        inverse_sigma, x = np.exp(-log_sigma), log_sigma - self.centre
        # Both have the term -n · log sigma, which is left out.
        true = -inverse_sigma * matrix_vector(self.weighted_scatter, inverse_sigma) / 2
        approximate = x * (self.squares - matrix_vector(self.P, x) / 2)
        return (true - approximate).sum(axis=1)


def inverse_wishart(
    scatter: np.ndarray, n: int, free: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The SDs (chain, feature) and correlations of a covariance drawn under Jeffreys's prior.

    `scatter` (chain, feature, feature) comes from n residuals. `free` (feature, feature) is all
    ones, or the identity if the correlations are fixed at 0.
    """
    chains, features, _ = scatter.shape
    below = np.tril(free, -1)
    chi = np.sqrt(rng.chisquare(n - below.sum(axis=1), (chains, features)))
    bartlett = rng.standard_normal(scatter.shape) * below + chi[..., None] * np.eye(features)
    root = np.linalg.cholesky(scatter * free) @ np.linalg.inv(bartlett).mT
    sd = np.sqrt((root**2).sum(axis=2))
    root /= sd[..., None]
    return sd, root @ root.mT


def outer(x: np.ndarray) -> np.ndarray:
    """From (chain, feature, cell) to the products (chain, feature, feature, cell)."""
    return x[:, :, None] * x[:, None]
