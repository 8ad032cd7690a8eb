"""Effects that must move together, and their normal equations.

The data enter as a Gaussian likelihood exp(hᵀm - mᵀPm/2) in each row's fitted value m, where h is
(chain, feature, row) and the precision P is (chain, feature, feature, cell).
"""

from dataclasses import dataclass

import numpy as np

from .cells import INDEX, Columns
from .effects import Effects, matrix_vector, sum_into
from .sums import precision_by_level, sum_by_level


@dataclass(eq=False)
class Equations:
    """A member's part of the normal equations: A u + coupling · (effects above it) = b."""

    A: np.ndarray  # (chain, effect, effect, level)
    coupling: np.ndarray  # (chain, effect, effect of each member above in turn, level)
    b: np.ndarray  # (chain, effect, level)


class Member:
    """One set of effects in a path, with the sums over its design matrix that never change."""

    def __init__(self, effects: Effects, above: list[Columns], cell: np.ndarray) -> None:
        self.effects, self.above = effects, above
        own = effects.columns
        self.parents = [parent_levels(own, columns) for columns in above]

        # Rows that share a level and a cell share a precision, so can be summed in advance.
        cells = int(cell.max()) + 1
        pairs, pair = np.unique(own.index.astype(np.int64) * cells + cell, return_inverse=True)
        self.pair_cell = (pairs % cells).astype(INDEX)
        self.starts = np.searchsorted(pairs // cells, np.arange(own.levels + 1)).astype(np.uint64)

        def products(X: np.ndarray) -> np.ndarray:
            total = sum_by_level(own.Z, pair.astype(INDEX), len(pairs), X[None])
            return total.reshape(len(own.Z), len(X), len(pairs))

        self.own_products = products(own.Z)
        self.products_above = products(np.vstack([own.Z[:0], *(columns.Z for columns in above)]))

    def equations(self, P: np.ndarray, h: np.ndarray) -> Equations:
        return Equations(
            A=precision_by_level(self.own_products, self.starts, self.pair_cell, P),
            coupling=precision_by_level(self.products_above, self.starts, self.pair_cell, P),
            b=self.effects.from_rows(h),
        )

    def conditional_b(self, equations: Equations, values_above: list[np.ndarray]) -> np.ndarray:
        """b (chain, effect, level), less what the effects of the members above account for."""
        if not self.above:
            return equations.b
        pairs = zip(values_above, self.parents, strict=True)
        by_own_level = np.concatenate([u.take(parent, axis=2) for u, parent in pairs], axis=1)
        return equations.b - matrix_vector(equations.coupling, by_own_level)

    def integrate_out(self, own: Equations, W: np.ndarray, above: list[Equations]) -> None:
        """Take this member out of the equations `above` it, which leaves their Schur complement."""
        coupling = np.einsum("cijl,cjml->ciml", W, own.coupling)
        b = matrix_vector(W, own.b)
        for equations, parent in zip(above, self.parents, strict=True):
            _, size, levels = equations.b.shape
            to_parent, coupling = coupling[:, :, :size], coupling[:, :, size:]
            equations.A -= _cross_products(to_parent, to_parent, parent, levels)
            equations.coupling -= _cross_products(to_parent, coupling, parent, levels)
            equations.b -= _cross_products(to_parent, b[:, :, None], parent, levels)[:, :, 0]


@dataclass(frozen=True, eq=False)
class Path:
    """Groupings, each nested in the next, and then the fixed effects. `others` stay still."""

    members: list[Member]
    others: list[Effects]


def nested_paths(everyone: list[Effects], cell: np.ndarray) -> list[Path]:
    """Every longest run of nested groupings. Nested effects trade off, so must move together.

    `everyone` ends with the fixed effects, and `cell` (row,) gives each row's cell.
    """
    *groups, fixed = everyone
    runs: list[list[Effects]] = [[]]
    for group in sorted(groups, key=lambda group: -group.columns.levels):
        runs += [[*run, group] for run in runs if not run or _nested(run[-1], group)]
    longest = [[*run, fixed] for run in runs if not any(set(run) < set(other) for other in runs)]

    paths = []
    for run in longest:
        columns = [effects.columns for effects in run]
        members = [Member(effects, columns[i + 1 :], cell) for i, effects in enumerate(run)]
        paths.append(Path(members, [effects for effects in everyone if effects not in run]))
    return paths


def parent_levels(child: Columns, parent: Columns) -> np.ndarray:
    """For each level of `child`, a level of `parent` with which it shares a row."""
    levels = np.zeros(child.levels, INDEX)
    levels[child.index] = parent.index
    return levels


def _nested(child: Effects, parent: Effects) -> bool:
    implied = parent_levels(child.columns, parent.columns)[child.columns.index]
    return np.array_equal(implied, parent.columns.index)


def _cross_products(X: np.ndarray, Y: np.ndarray, parent: np.ndarray, levels: int) -> np.ndarray:
    """XᵀY, summed within parents: (chain, i, m or n, level) to (chain, m, n, parent's level)."""
    if levels == 1:  # BLAS can sum over the levels as it multiplies
        return (X @ Y.mT).sum(axis=1)[..., None]
    return sum_into(np.einsum("ciml,cinl->cmnl", X, Y), parent, levels)
