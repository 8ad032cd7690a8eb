"""Tokens sorted into pairs of clouds, so that thousands of pairs can be measured at once."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from .._checks import MAX_ROWS, cell_numbers, whole_number


class TokenPairs:
    """Every pair of categories in every group. The tables have a row for each.

    Attributes
    ----------
    groups, labels, counts : DataFrame
        The `by` columns; the two categories; the tokens used, incomplete and set aside.
    y : array (token, feature)
        The usable tokens, one cell (a group's category) after another.
    starts, n : array (pair, 2)
        Where each of a pair's two clouds starts in `y`, and its length.
    """

    def __init__(
        self,
        rows: pd.DataFrame,
        features: list[str],
        contrast: str,
        categories: list[Any],
        by: list[str],
        errors: np.ndarray,
    ) -> None:
        names = pd.Index(categories)
        group = cell_numbers(rows, by)
        first_rows = np.unique(group, return_index=True)[1]
        sides = np.column_stack(np.triu_indices(len(names), 1))
        whole_number("The number of groups × pairs", len(first_rows) * len(sides), 1, MAX_ROWS)
        cells = (np.arange(len(first_rows))[:, None, None] * len(names) + sides).reshape(-1, 2)

        category = names.get_indexer(pd.Index(rows[contrast]))  # −1 for those not compared
        cell = group * len(names) + category
        y = rows[features].to_numpy()
        incomplete = (category >= 0) & np.isnan(y).any(axis=1)
        used = (category >= 0) & ~incomplete & ~errors

        def count(which: np.ndarray) -> np.ndarray:
            return np.bincount(cell[which], minlength=len(first_rows) * len(names))

        sizes = count(used)
        self.y = y[used][np.argsort(cell[used], kind="stable")]
        self.starts, self.n = (sizes.cumsum() - sizes)[cells], sizes[cells]
        self.groups = rows[by].iloc[first_rows.repeat(len(sides))].reset_index(drop=True)
        self.labels = pd.DataFrame(
            {f"{contrast}_{k + 1}": names[cells[:, k] % len(names)] for k in (0, 1)}
        )
        self.counts = pd.DataFrame(self.n, columns=["n_1", "n_2"]).assign(
            n_missing=count(incomplete)[cells].sum(axis=1),
            n_outliers=count(errors & ~incomplete)[cells].sum(axis=1),
        )

    def clouds(self, pair: int) -> list[np.ndarray]:
        """One pair's two arrays of tokens."""
        ends = zip(self.starts[pair], self.starts[pair] + self.n[pair], strict=True)
        return [self.y[start:stop] for start, stop in ends]

    def measure(self, function: Callable[..., np.ndarray], which: np.ndarray) -> np.ndarray:
        """`function(a, b)` for the pairs marked in `which`, and NaN for the rest."""
        values = np.full(len(self.n), np.nan)
        chosen = np.flatnonzero(which)
        # Pairs with the same token counts make one batch.
        for sizes, batch in pd.DataFrame(self.n[chosen]).groupby([0, 1]).indices.items():
            pairs = chosen[batch]
            a, b = (self.y[self.starts[pairs, k, None] + np.arange(sizes[k])] for k in (0, 1))
            values[pairs] = function(a, b)
        return values
