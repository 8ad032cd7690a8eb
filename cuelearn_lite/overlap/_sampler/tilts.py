"""The step for residual correlations that vary by the cells of `rescor=`."""

import numpy as np

from ..priors import Priors
from .cells import Cells
from .effects import Effects, sum_into
from .slices import draw_spreads, draw_tilts


class TiltUpdate:
    """The state and the moves of a batch of chains' tilts.

    A cell's correlations and SDs trade off, and where it has few tokens no parabola suits the SDs.
    So they are slice sampled too: a tilt at a time if sigma's fixed effects can move each tilt's
    on its own, and otherwise as one block.
    """

    def __init__(self, cells: Cells, priors: Priors, chains: int) -> None:
        self.cells, self.priors = cells, priors
        features, tilts = len(cells.features), len(cells.tilt_names)
        self.partials = np.zeros((chains, tilts, features, features))

        # `block` (cell,) says which of `directions` (block, term) moves each cell's log sigma.
        X = cells.log_sigma[-1].Z.T  # (cell, term)
        self.block, self.directions = np.zeros_like(cells.tilt), cells.intercept[None]
        if tilts <= X.shape[1]:
            indicators = np.eye(tilts)[cells.tilt]
            directions = np.linalg.lstsq(X, indicators)[0]
            if np.allclose(X @ directions, indicators):
                self.block, self.directions = cells.tilt, directions.T.copy()
        self.moves_every_sigma = len(cells.log_sigma) == 1 and len(self.directions) == X.shape[1]

    def draw(
        self, standardised: np.ndarray, fixed: Effects, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Move the correlations and then log sigma's `fixed` effects. Return R and R⁻¹.

        R is (chain, tilt, feature, feature). R⁻¹ and the `standardised` scatter are
        (chain, feature, feature, cell).
        """
        tilt, lkj = self.cells.tilt, float(self.priors.residual_correlation)
        R, inverse = draw_tilts(self.partials, *self._totals(standardised, tilt), lkj, rng)
        inverse = inverse.transpose(0, 2, 3, 1).take(tilt, axis=3)

        M, counts = self._totals(standardised * inverse, self.block)
        beta = fixed.values.reshape(len(R), len(fixed.columns.terms), -1).copy()
        draw_spreads(beta, self.directions, M, counts, float(self.priors.sigma_fixed), rng)
        fixed.set(beta.reshape(fixed.values.shape))
        return R, inverse

    def _totals(self, by_cell: np.ndarray, group: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The sums (chain, group, feature, feature) over groups of cells, and their tokens."""
        counts = np.bincount(group, self.cells.counts)
        return sum_into(by_cell, group, len(counts)).transpose(0, 3, 1, 2).copy(), counts
