"""The current effects of one grouping factor, or the fixed effects, in a batch of chains."""

from collections.abc import Sequence

import numpy as np

from .cells import Columns
from .covariance import Covariance
from .sums import fitted_values, sum_by_level


class Effects:
    """`values` (chain, effect, level), and what they add to each row: `fitted`."""

    covariance: Covariance  # only a grouping factor has one

    def __init__(self, columns: Columns, features: int, chains: int) -> None:
        self.columns = columns
        self.set(np.zeros((chains, len(columns.terms) * features, columns.levels)))

    def set(self, values: np.ndarray) -> None:
        self.values = np.ascontiguousarray(values)
        self.fitted = self.to_rows(self.values)

    def to_rows(self, values: np.ndarray) -> np.ndarray:
        """Zu: from (chain, effect, level) to (chain, feature, row)."""
        Z = self.columns.Z
        if self.columns.levels == 1:  # an ordinary product, which BLAS does fastest
            return values.reshape(len(values), len(Z), -1).mT @ Z
        return fitted_values(Z, self.columns.index, np.ascontiguousarray(values))

    def from_rows(self, x: np.ndarray) -> np.ndarray:
        """Zᵀx: from (chain, feature, row) to (chain, effect, level)."""
        Z = self.columns.Z
        if self.columns.levels == 1:
            return (Z @ x.mT).reshape(len(x), -1, 1)
        return sum_by_level(Z, self.columns.index, self.columns.levels, x)


def total_fitted(effects: Sequence[Effects]) -> np.ndarray:
    """What several sets of effects add to each (chain, feature, row)."""
    if not effects:
        return np.zeros(1)
    return sum((other.fitted for other in effects[1:]), start=effects[0].fitted)


def matrix_vector(M: np.ndarray, v: np.ndarray) -> np.ndarray:
    """M (chain, i, j, level) times v (chain, j, level), for each chain and level."""
    return np.einsum("cijl,cjl->cil", M, v)


def sum_into(x: np.ndarray, index: np.ndarray, size: int) -> np.ndarray:
    """Add up the last axis of x into `size` bins, with `index` giving each entry's bin."""
    flat = np.ascontiguousarray(x).reshape(1, -1, len(index))
    total = sum_by_level(np.ones((1, len(index))), index, size, flat)
    return total.reshape(*x.shape[:-1], size)
