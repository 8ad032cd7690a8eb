"""Fixed and group effects, and their normal equations.

The data enter as a Gaussian likelihood exp(hᵀm - mᵀPm/2) in each row's fitted value m.
A set of q terms for d features is stored as (q·d, chain, level), term by term.
"""

import numpy as np
from scipy import sparse

from .cells import Columns
from .covariance import Covariance


def indicator(index: np.ndarray, size: int) -> sparse.csr_array:
    """The matrix that sums rows into `size` bins."""
    return sparse.csr_array((np.ones(len(index)), (index, range(len(index)))), (size, len(index)))


def along(matrix: sparse.csr_array, x: np.ndarray) -> np.ndarray:
    """Apply a sparse matrix to the last axis."""
    return (matrix @ x.reshape(-1, x.shape[-1]).T).T.reshape(*x.shape[:-1], -1)


def times(M: np.ndarray, v: np.ndarray) -> np.ndarray:
    """Matrix times vector, for each chain and level."""
    return np.einsum("abcj,bcj->acj", M, v)


class Effects:
    """The current effects of one grouping factor, or the fixed effects, and what they add."""

    covariance: Covariance  # of a grouping factor

    def __init__(self, columns: Columns, d: int, chains: int) -> None:
        self.columns, self.d = columns, d
        self.by_level = indicator(columns.index, columns.levels)
        self.Zt = sparse.vstack([self.by_level * z for z in columns.Z.T], format="csr")
        self.Zt.eliminate_zeros()
        self.Z = self.Zt.T.tocsr() if columns.levels > 1 else columns.Z
        self.set(np.zeros((columns.Z.shape[1] * d, chains, columns.levels)))

    def fit(self, u: np.ndarray) -> np.ndarray:
        """What effects u add to each row: (feature, chain, row)."""
        _, chains, levels = u.shape
        flat = u.reshape(-1, self.d * chains, levels).swapaxes(1, 2).reshape(-1, self.d * chains)
        return np.ascontiguousarray((self.Z @ flat).T).reshape(self.d, chains, -1)

    def set(self, u: np.ndarray) -> None:
        self.u, self.fitted = np.ascontiguousarray(u), self.fit(u)


class Path:
    """Effects that are updated together: groups, each nested in the next, then the fixed effects.

    `links[i][a]` gives, for each level of member i, the level it lies in of the a-th member above.
    """

    def __init__(self, members: list[Effects], everyone: list[Effects], cell: np.ndarray) -> None:
        self.members, self.others = members, [e for e in everyone if e not in members]
        cells = indicator(cell, cell.max() + 1).T
        self.products, self.links, self.sums = [], [], []
        for i, member in enumerate(members):
            Z = np.hstack([m.columns.Z for m in members[i:]])
            self.products.append(sparse.vstack([(member.Zt * z) @ cells for z in Z.T], "csr"))
            above = [m.columns for m in members[i + 1 :]]
            self.links.append([link(member.columns, parent) for parent in above])
            self.sums.append([indicator(link(member.columns, p), p.levels) for p in above])

    def equations(self, P: np.ndarray, h: np.ndarray) -> list[np.ndarray]:
        """Each member's rows of the normal equations: [own | members above | right-hand side]."""
        d, chains = h.shape[:2]
        P, h = P.reshape(d * d * chains, -1).T.copy(), h.reshape(d * chains, -1).T.copy()
        blocks = []
        for member, products in zip(self.members, self.products, strict=True):
            q, levels = len(member.u) // d, member.columns.levels
            left = (products @ P).reshape(-1, q, levels, d, d, chains).transpose(1, 3, 0, 4, 5, 2)
            right = (member.Zt @ h).reshape(q, levels, d, chains).transpose(0, 2, 3, 1)
            block = np.empty((q, d, left.shape[2] * d + 1, chains, levels))
            block[:, :, :-1].reshape(left.shape, copy=False)[:] = left
            block[:, :, -1] = right
            blocks.append(block.reshape(q * d, -1, chains, levels))
        return blocks

    def given(self, i: int, block: np.ndarray, effects: list[np.ndarray]) -> np.ndarray:
        """The right-hand side of member i's `block`, less what the members above account for."""
        if not self.links[i]:
            return block[:, -1]
        above = zip(effects[i + 1 :], self.links[i], strict=True)
        u = np.concatenate([u.take(levels, axis=2) for u, levels in above])
        return block[:, -1] - times(block[:, -1 - len(u) : -1], u)

    def eliminate(self, i: int, blocks: list[np.ndarray], W: np.ndarray) -> None:
        """Integrate member i out of the equations of the members above it."""
        T = np.einsum("abcj,bmcj->amcj", W, blocks[i][:, len(W) :])
        for block, sums in zip(blocks[i + 1 :], self.sums[i], strict=True):
            own = T[:, : len(block)]
            if block.shape[-1] == 1:
                total = (own.swapaxes(1, 2) @ T.transpose(0, 2, 3, 1)).sum(axis=0)
                block[..., 0] -= total.transpose(1, 2, 0)
            else:
                block -= along(sums, np.einsum("rmcj,rncj->mncj", own, T))
            T = T[:, len(block) :]


def link(child: Columns, parent: Columns) -> np.ndarray:
    levels = np.zeros(child.levels, int)
    levels[child.index] = parent.index
    return levels


def nested_paths(everyone: list[Effects], cell: np.ndarray) -> list[Path]:
    """Every longest run of nested groups. Nested effects trade off, so they must move together."""
    runs: list[list[Effects]] = [[]]
    for group in sorted(everyone[:-1], key=lambda e: -e.columns.levels):
        outer = group.columns
        for run in list(runs):
            inner = run[-1].columns if run else outer
            if np.array_equal(link(inner, outer)[inner.index], outer.index):
                runs.append([*run, group])
    longest = [run for run in runs if not any(set(run) < set(other) for other in runs)]
    return [Path([*run, everyone[-1]], everyone, cell) for run in longest]
