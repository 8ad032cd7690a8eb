"""Summaries of posterior draws, and differences between conditions.

A table of draws has the columns `chain` and `draw`; measures, which change from draw to draw;
and labels, which say what was measured. Their order does not matter.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ._checks import cell_numbers, choice, confidence_level, refuse_reserved
from ._draw_tables import labels_and_measures, paired_rows


def summarise(
    table: pd.DataFrame,
    *,
    point: str = "mean",
    interval: str = "quantile",
    level: float = 0.95,
    measures: str | Sequence[str] | None = None,
) -> pd.DataFrame:
    """Summarise posterior draws by a point estimate and an interval.

    Parameters
    ----------
    table : DataFrame
        Draws, from a fit or from `difference`. You may reorder it, merge in labels such as a
        speaker's age, and add measures of your own.
    point : {"mean", "median"}
    interval : {"quantile", "hdi"}
        Equal tails, or the highest-density (shortest) interval.
    level : float
        The probability inside the interval.
    measures : str or list of str, optional
        The columns to summarise. By default, the numbers that change from draw to draw.

    Returns
    -------
    DataFrame
        The label columns, then `measure`, `estimate`, `lower` and `upper`.

    Examples
    --------
    >>> draws = pd.DataFrame({"chain": 0, "draw": range(101), "x": np.arange(101.0)})
    >>> cl.summarise(draws, level=0.9)
      measure  estimate  lower  upper
    0       x      50.0    5.0   95.0
    """
    choice("point", point, ("mean", "median"))
    choice("interval", interval, ("quantile", "hdi"))
    level = confidence_level(level)
    labels, measures = labels_and_measures(table, measures)
    refuse_reserved(labels, ["measure", "estimate", "lower", "upper"])
    values = table[measures].to_numpy(float, na_value=np.nan)  # (row, measure)
    finite = np.isfinite(values).all(axis=0)
    if not finite.all():
        raise ValueError(f"Column {measures[finite.argmin()]!r} has missing or infinite draws.")

    centre = np.mean if point == "mean" else np.median
    ends = _equal_tails if interval == "quantile" else _highest_density
    first_rows, summaries = [], []
    for rows in table.groupby(cell_numbers(table, labels, sort=False)).indices.values():
        lower, upper = ends(values[rows], level)
        summaries.append(np.column_stack([centre(values[rows], axis=0), lower, upper]))
        first_rows.append(rows[0])

    result = table[labels].iloc[np.repeat(first_rows, len(measures))].reset_index(drop=True)
    result.attrs = {}  # it is no longer a table of draws
    result["measure"] = measures * len(first_rows)
    result[["estimate", "lower", "upper"]] = np.concatenate(summaries)
    return result


def _equal_tails(draws: np.ndarray, level: float) -> np.ndarray:
    """The (2, measure) quantiles of (draw, measure) that leave the same share on each side."""
    tail = (1 - level) / 2
    return np.quantile(draws, [tail, 1 - tail], axis=0)


def _highest_density(draws: np.ndarray, level: float) -> np.ndarray:
    """The (2, measure) ends of the shortest interval that holds `level` of (draw, measure)."""
    from arviz_stats.base import array_stats

    return array_stats.hdi(draws, level, axis=0).T


def difference(
    table: pd.DataFrame,
    column: str,
    first: Any,
    second: Any,
    *,
    measures: str | Sequence[str] | None = None,
) -> pd.DataFrame:
    """Subtract one condition from another within each posterior draw.

    Two estimates from one model share their errors, so the interval of a difference cannot be
    worked out from the two separate intervals.

    Parameters
    ----------
    table : DataFrame
        Draws, from a fit.
    column : str
        The label column that holds the two conditions.
    first, second
        The result is `first` minus `second`.
    measures : str or list of str, optional
        As in `summarise`.

    Returns
    -------
    DataFrame
        Draws in the same layout, with "first − second" in `column`.

    Examples
    --------
    >>> draws = pd.DataFrame({"context": ["oral", "nasal"], "chain": 0, "draw": 0, "x": [1, 4]})
    >>> cl.difference(draws, "context", "nasal", "oral")
            context  chain  draw  x
    0  nasal − oral      0     0  3
    """
    labels, measures = labels_and_measures(table, measures, label=column)
    result, a, b = paired_rows(table, labels, measures, column, first, second)
    for name in measures:
        result[name] = a[name] * 1 - b[name] * 1  # * 1 turns True and False into numbers
    return result
