"""Building tables of draws, telling their labels from their measures, and pairing their rows."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ._checks import as_list, cell_numbers, choice, refuse_reserved, require_columns, short

DRAW = ["chain", "draw"]
# Labels that say how far a row can be trusted. A difference takes the worse of its two rows'.
WORSE = {"min_tokens": np.minimum, "converged": np.minimum, "extrapolated": np.maximum}


def draw_table(
    labels: pd.DataFrame, chain: np.ndarray, draw: np.ndarray, values: Mapping[str, np.ndarray]
) -> pd.DataFrame:
    """A row for each row of `labels` and each draw. Each of `values` is (labels, draws)."""
    refuse_reserved(values, [*labels, *DRAW])
    for name, value in values.items():
        if not np.isfinite(value).all():
            raise ValueError(f"{name!r} is not finite. Is the grid far outside the data?")
    columns: dict[Any, Any] = {name: labels[name].array.repeat(len(draw)) for name in labels}
    columns["chain"] = np.tile(chain, len(labels))
    columns["draw"] = np.tile(draw, len(labels))
    columns |= {name: value.ravel() for name, value in values.items()}
    table = pd.DataFrame(columns, copy=False)
    table.attrs = {"labels": list(labels), "measures": list(values)}
    return table


def labels_and_measures(
    table: pd.DataFrame, asked: str | Sequence[str] | None = None, label: str | None = None
) -> tuple[list[str], list[str]]:
    """The label columns and the measures. The caller may know the measures, or one label.

    `draw_table` notes its columns' roles in `attrs`. A merge or a file loses that note, and users
    add columns, so any other column of numbers is judged by whether it changes with the draw.
    """
    require_columns(table, [*DRAW, *as_list(asked), *as_list(label)])
    require_columns(table, table.columns[table.columns.duplicated()])
    names = [name for name in table if name not in DRAW]
    numbers = [name for name in names if table[name].dtype.kind in "fiub"]
    for name in as_list(asked):
        choice("measures", name, numbers)
    measures = [*table.attrs.get("measures", []), *as_list(asked)]
    if label in measures or label in DRAW:
        raise ValueError(f"{label!r} changes from draw to draw, so it cannot label the conditions.")
    known_labels = [*table.attrs.get("labels", []), *WORSE, "replicate", label]
    unknown = [name for name in numbers if name not in [*measures, *known_labels]]
    measures = [name for name in numbers if name in measures]
    labels = [name for name in names if name not in [*measures, *unknown]]

    if unknown and len(table):
        measures += _changing(table, labels, unknown)
    last_columns = table.columns[table.columns.get_loc("draw") :]
    after_draw = [name for name in last_columns if name in unknown]
    # A test such as BA > 0.95 may come out the same in every row, and would be useless as a label.
    tests = [name for name in after_draw if table[name].dtype.kind == "b"]
    measures += [name for name in tests if table[name].nunique() == 1]
    measures = measures or after_draw  # with a single draw nothing changes, and only order is left
    if table.empty or not measures:
        raise ValueError(
            "The table needs some rows, and a column of numbers that change from draw to draw. "
            "Name it with measures=."
        )
    labels = [name for name in names if name not in measures]
    return labels, as_list(asked) or [name for name in names if name in measures]


def _changing(table: pd.DataFrame, labels: list[str], unknown: list[str]) -> list[str]:
    """Those of the `unknown` columns whose values, among rows with like labels, vary by draw."""
    rows = pd.DataFrame(
        {"group": cell_numbers(table, labels, sort=False), "draw": cell_numbers(table, DRAW)}
    )
    rows_in_draw = rows.value_counts()
    draws_in_group = rows_in_draw.groupby("group").size()
    most_values = rows_in_draw.groupby("group").max().sum()  # that a label could have

    changing, few_valued = [], []
    for name in unknown:
        value, distinct = pd.factorize(table[name], use_na_sentinel=False)
        if len(distinct) > most_values:
            changing.append(name)
            continue
        # Each value of a label occurs in every draw of its group, and equally often.
        counts = rows.assign(value=value).value_counts().groupby(["group", "value"])
        in_every_draw = counts.size().eq(draws_in_group, level="group").all()
        if not (in_every_draw and counts.min().equals(counts.max())):
            changing.append(name)
            if table[name].dtype.kind != "b":
                few_valued.append(name)

    # If rows were filtered out, a label misses some draws, but is still needed to tell rows apart.
    keys = [*labels, *DRAW, *(name for name in unknown if name not in changing)]
    if few_valued and table.duplicated(keys).any():
        if not table.duplicated(keys + few_valued).any():
            return [name for name in changing if name not in few_valued]
    return changing


def paired_rows(
    table: pd.DataFrame,
    labels: list[str],
    measures: list[str],
    column: str,
    first: Any,
    second: Any,
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """A table labelled for the difference, and the rows of each condition in matching order."""
    for level in (first, second):
        choice(column, level, table[column].drop_duplicates().tolist())
    table = table[[name for name in table if name in [*labels, *DRAW, *measures]]]
    a = table[table[column] == first].reset_index(drop=True)
    b = table[table[column] == second].reset_index(drop=True)

    described = [name for name in labels if name not in WORSE or name == column]
    shared = _shared_labels(a[described].drop_duplicates(), b[described].drop_duplicates())
    keys = [*shared, *DRAW]
    if not a[keys].equals(b[keys]):
        a = a.sort_values(keys, ignore_index=True)
        b = b.sort_values(keys, ignore_index=True)
    if not a[keys].equals(b[keys]):
        raise ValueError(
            f"The rows for {short(first)} and {short(second)} do not pair up on {keys}."
        )

    result = a.copy()
    result.attrs = {"labels": labels, "measures": measures}
    group = cell_numbers(a, shared, sort=False)
    one_each = np.unique(group, return_index=True)[1]
    for name in labels:
        if name not in described:
            result[name] = WORSE[name](a[name], b[name])
        elif name not in shared:
            pairs = zip(a[name].iloc[one_each], b[name].iloc[one_each], strict=True)
            result[name] = pd.Series([f"{x} − {y}" for x, y in pairs]).array.take(group)
    return result, a, b


def _shared_labels(a: pd.DataFrame, b: pd.DataFrame) -> list[str]:
    """The labels to match rows on. The rest go with the condition, as gender goes with speaker."""
    both = pd.concat([a, b])
    shared: list[str] = []
    # Names before numbers, which may match by coincidence.
    for name in sorted(a, key=lambda name: a[name].dtype.kind in "fiub"):
        group = cell_numbers(both, [*shared, name], sort=False)
        if set(group[: len(a)]) == set(group[len(a) :]):
            shared.append(name)
    for side in (a, b):
        if len(set(cell_numbers(side, shared, sort=False))) < len(side):
            loose = [name for name in side if name not in shared and side[name].nunique() > 1]
            raise ValueError(f"The two conditions' rows do not pair up: they differ in {loose}.")
    return shared
