"""The sums over rows that every sweep needs, as compiled loops.

Z (term, row) is a grouping's design matrix, and `level` (row,) gives each row's level.
"""

import numpy as np

from ..._compiled import compiled


@compiled
def fitted_values(Z: np.ndarray, level: np.ndarray, u: np.ndarray) -> np.ndarray:
    """Zu: what effects u (chain, effect, level) add to each (chain, feature, row)."""
    terms, rows = Z.shape
    chains, features = len(u), u.shape[1] // terms
    fitted = np.zeros((chains, features, rows))
    for c in range(chains):
        for t in range(terms):
            for f in range(features):
                for row in range(rows):
                    fitted[c, f, row] += Z[t, row] * u[c, t * features + f, level[row]]
    return fitted


@compiled
def sum_by_level(Z: np.ndarray, level: np.ndarray, levels: int, x: np.ndarray) -> np.ndarray:
    """Zᵀx within each level: from (chain, feature, row) to (chain, effect, level)."""
    chains, features, rows = x.shape
    terms = len(Z)
    total = np.zeros((chains, terms * features, levels))
    for c in range(chains):
        for t in range(terms):
            for f in range(features):
                for row in range(rows):
                    total[c, t * features + f, level[row]] += Z[t, row] * x[c, f, row]
    return total


@compiled
def precision_by_level(
    products: np.ndarray, starts: np.ndarray, cell: np.ndarray, P: np.ndarray
) -> np.ndarray:
    """ZᵀPX within each level: (chain, effect of Z, effect of X, level).

    `products` (term of Z, term of X, pair) holds ZᵀX for each pair of a level and a `cell` that
    share rows. A level's pairs run from its entry in `starts` to the next. P is each cell's
    precision: (chain, feature, feature, cell).
    """
    z_terms, x_terms, _ = products.shape
    levels = len(starts) - 1
    chains, features = P.shape[:2]
    total = np.zeros((chains, z_terms * features, x_terms * features, levels))
    for c in range(chains):
        for i in range(z_terms * features):
            s, f = i // features, i % features
            for j in range(x_terms * features):
                t, g = j // features, j % features
                for level in range(levels):
                    subtotal = 0.0
                    for pair in range(starts[level], starts[level + 1]):
                        subtotal += products[s, t, pair] * P[c, f, g, cell[pair]]
                    total[c, i, j, level] = subtotal
    return total


@compiled
def weigh_rows(P: np.ndarray, cell: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Each row of x (chain, feature, row) times its cell's P (chain, feature, feature, cell)."""
    chains, features, rows = x.shape
    weighed = np.zeros((chains, features, rows))
    for c in range(chains):
        for f in range(features):
            for g in range(features):
                for row in range(rows):
                    weighed[c, f, row] += P[c, f, g, cell[row]] * x[c, g, row]
    return weighed


@compiled
def scatter_by_cell(residuals: np.ndarray, cell: np.ndarray, cells: int) -> np.ndarray:
    """Sums of squares and products: (chain, feature, row) to (chain, feature, feature, cell)."""
    chains, features, rows = residuals.shape
    scatter = np.zeros((chains, features, features, cells))
    for c in range(chains):
        for row in range(rows):
            for f in range(features):
                for g in range(features):
                    scatter[c, f, g, cell[row]] += residuals[c, f, row] * residuals[c, g, row]
    return scatter
