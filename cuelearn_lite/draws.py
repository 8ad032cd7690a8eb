"""Tables of posterior draws: label columns, then `chain` and `draw`, then value columns."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ._checks import choice, require_columns


def draw_table(
    labels: pd.DataFrame, chain: np.ndarray, draw: np.ndarray, values: Mapping[str, np.ndarray]
) -> pd.DataFrame:
    """A row for each row of `labels` and each draw. Each of `values` is (labels, draws)."""
    if clash := {*labels, "chain", "draw"} & set(values):
        raise ValueError(f"The result would have two columns called {clash.pop()!r}. Rename one.")
    for name, value in values.items():
        if not np.isfinite(value).all():
            raise ValueError(f"{name!r} is not finite. Is the grid far outside the data?")
    columns: dict[Any, Any] = {name: labels[name].array.repeat(len(draw)) for name in labels}
    columns |= {"chain": np.tile(chain, len(labels)), "draw": np.tile(draw, len(labels))}
    return pd.DataFrame(columns | {name: v.ravel() for name, v in values.items()}, copy=False)


def _layout(table: pd.DataFrame) -> tuple[list[str], list[str]]:
    """The label columns and the value columns."""
    require_columns(table, ["chain", "draw"])
    names = [name for name in table.columns if name != "chain"]
    labels, after = names[: names.index("draw")], names[names.index("draw") + 1 :]
    values = [name for name in after if table[name].dtype.kind in "fiub"]
    if table.empty or not values:
        raise ValueError("The table needs some rows, and a column of numbers after 'draw'.")
    return labels + [name for name in after if name not in values], values


def summarise(
    table: pd.DataFrame, *, point: str = "mean", interval: str = "quantile", level: float = 0.95
) -> pd.DataFrame:
    """Summarise posterior draws by a point estimate and an interval.

    Parameters
    ----------
    table : DataFrame
        Draws, from a method of `MMOFit` or from `difference`. The numeric columns after `draw`
        are summarised, including any that you have added; the others label the groups.
    point : {"mean", "median"}
    interval : {"quantile", "hdi"}
        Equal tails, or the highest-density (shortest) interval.
    level : float
        The probability inside the interval.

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
    if not (isinstance(level, float | np.floating) and 0 < level < 1):
        raise ValueError(f"level must lie between 0 and 1, such as 0.95, not {level!r}.")
    labels, names = _layout(table)
    if clash := {"measure", "estimate", "lower", "upper"} & set(labels):
        raise ValueError(f"The summary has its own column {clash.pop()!r}. Rename yours.")
    values = table[names].to_numpy(float)
    if not (finite := np.isfinite(values).all(axis=0)).all():
        raise ValueError(f"Column {names[finite.argmin()]!r} has missing or infinite draws.")
    group = np.zeros(len(table), int)
    if labels:
        group = table.groupby(labels, observed=True, sort=False, dropna=False).ngroup().to_numpy()
    members = np.split(np.argsort(group, kind="stable"), np.bincount(group).cumsum()[:-1])
    summaries = []
    for rows in members:
        x = np.sort(values[rows], axis=0)
        if interval == "quantile":
            ends = np.quantile(x, [(1 - level) / 2, (1 + level) / 2], axis=0)
        else:
            span = int(level * len(x))
            start = (x[span:] - x[: len(x) - span]).argmin(axis=0)
            ends = np.take_along_axis(x, np.stack([start, start + span]), axis=0)
        summaries.append(np.column_stack([getattr(np, point)(x, axis=0), *ends]))
    result = table[labels].iloc[np.repeat([rows[0] for rows in members], len(names))]
    estimate, lower, upper = np.concatenate(summaries).T
    return result.reset_index(drop=True).assign(
        measure=names * len(members), estimate=estimate, lower=lower, upper=upper
    )


def difference(table: pd.DataFrame, column: str, first: Any, second: Any) -> pd.DataFrame:
    """Subtract one condition from another within each posterior draw.

    Two estimates from one model share their errors, so the interval of a difference cannot be
    worked out from the two separate intervals.

    Parameters
    ----------
    table : DataFrame
        Draws, from a method of `MMOFit`.
    column : str
        The label column that holds the two conditions.
    first, second
        The result is `first` minus `second`.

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
    labels, values = _layout(table)
    require_columns(table[labels], [column])
    for level in (first, second):
        choice(column, level, table[column].drop_duplicates().tolist())
    a, b = (table[table[column] == level].reset_index(drop=True) for level in (first, second))
    # Labels that go with the condition, as a speaker's gender does, cannot be matched on.
    tied = [
        name
        for name in labels
        if name not in ("min_tokens", "converged")
        and a[name].iloc[0] != b[name].iloc[0]
        and a[name].nunique() == b[name].nunique() == 1
    ]
    keys = [name for name in [*labels, "chain", "draw"] if name not in [*tied, "min_tokens"]]
    if not a[keys].equals(b[keys]):
        a, b = (side.sort_values(keys, ignore_index=True) for side in (a, b))
    if not a[keys].equals(b[keys]):
        raise ValueError(f"The rows for {first!r} and {second!r} do not pair up on {keys}.")
    changed = {name: f"{a[name].iloc[0]} − {b[name].iloc[0]}" for name in tied}
    if "min_tokens" in labels:
        a["min_tokens"] = np.minimum(a["min_tokens"], b["min_tokens"])
    for name in values:
        a[name] = a[name] * 1 - b[name] * 1  # * 1 lets a column of booleans be subtracted
    return a.assign(**changed)
