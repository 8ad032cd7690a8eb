"""From a user's table to a chart's rows, under field names of the chart's own."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._checks import as_list, cell_numbers, levels_of, require_columns, short

Columns = str | Sequence[str] | None


def column_names(*columns: Columns) -> list[str]:
    """The names in several arguments that each hold none, one or many, with no repeats."""
    return list(dict.fromkeys(name for names in columns for name in as_list(names)))


def inline(table: pd.DataFrame) -> dict[str, Any]:
    """A table as chart data with no row limit. Encodings must then state their types."""
    rows = json.loads(table.to_json(orient="records", double_precision=15))
    return {"values": [{name: x for name, x in row.items() if x is not None} for row in rows]}


def label_text(level: object) -> str:
    """A level as it is printed, with no ".0" after a whole number."""
    return str(level).removesuffix(".0") if isinstance(level, float) else str(level)


def row_labels(table: pd.DataFrame, columns: Columns) -> pd.Categorical:
    """A label for each row, as text, ordered by the levels of each column in turn."""
    texts, ranks = [], []
    for name in as_list(columns):
        levels = levels_of(table[name])
        rank = pd.Index(levels).get_indexer(pd.Index(table[name]))
        rank = np.where(rank < 0, len(levels), rank)  # blanks come last
        texts.append(np.array([*map(label_text, levels), "(blank)"], object)[rank])
        ranks.append(rank)
    if not texts:
        return pd.Categorical([""] * len(table))
    joined = texts[0]
    for text in texts[1:]:
        joined = joined + ", " + text
    return pd.Categorical(joined, pd.unique(joined[np.lexsort(ranks[::-1])]))


def in_table_order(table: pd.DataFrame, columns: Columns) -> pd.DataFrame:
    """The table, with these columns made categorical in their order of appearance, if text."""
    require_columns(table, as_list(columns))
    text = table[column_names(columns)].select_dtypes(["object", "string"])
    return table.astype({name: pd.CategoricalDtype(text[name].dropna().unique()) for name in text})


def chart_rows(
    table: pd.DataFrame, label_columns: Mapping[str, Columns], number_columns: Mapping[str, str]
) -> pd.DataFrame:
    """A column for each field. The mappings say which of the table's columns it is made from."""
    require_columns(table, [*column_names(*label_columns.values()), *number_columns.values()])
    if table.empty:
        raise ValueError("The table has no rows to draw.")
    rows = pd.DataFrame(index=range(len(table)))
    for field, columns in label_columns.items():
        if as_list(columns):
            rows[field] = row_labels(table, columns)
    for field, name in number_columns.items():
        try:
            rows[field] = table[name].to_numpy(float, na_value=np.nan)
        except (TypeError, ValueError):
            raise ValueError(f"Column {short(name)} must hold numbers.") from None
    return rows


def stacked(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """Two kinds of row in one table, which panels need, with the labels' order kept."""
    rows = pd.concat([first, second], ignore_index=True)
    for field in second.select_dtypes("category").columns.intersection(first.columns):
        levels = dict.fromkeys(levels_of(first[field]) + levels_of(second[field]))
        rows[field] = pd.Categorical(rows[field], list(levels))
    return rows


def refuse_repeats(table: pd.DataFrame, *columns: Columns) -> None:
    """Refuse rows that these columns do not tell apart, since one would hide another."""
    keys = column_names(*columns)
    if table.duplicated(keys).any():
        groups = table.select_dtypes(exclude=float).groupby(cell_numbers(table, keys))
        others = [name for name, count in groups.nunique().max().items() if count > 1]
        raise ValueError(f"Several rows have the same {keys}. They differ in {others or 'value'}.")
