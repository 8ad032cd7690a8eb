"""The rows at which a fitted model predicts: what was asked for, and what became of the rest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ..._checks import as_list, require_columns
from .design import Model
from .values import all_values, checked_values, extrapolated

By: TypeAlias = str | Sequence[str] | pd.DataFrame
MAX_GRID = 1_000_000


@dataclass(frozen=True)
class Grid:
    """The rows to predict for, and the labels that describe each to the user.

    A predictor that `rows` lacks is one to average over.
    """

    rows: pd.DataFrame
    labels: pd.DataFrame


def build_grid(
    model: Model,
    by: By,
    at: Mapping[str, Any] | None,
    new: list[str],
    contrast: str | None = None,
    levels: Sequence[Any] | None = None,
) -> Grid:
    """Cross what the user named, and fill in the rest. A `contrast` varies fastest."""
    if not isinstance(at, Mapping | None):
        raise ValueError(f"at must be a dict of column: values, not {type(at).__name__}.")
    at = dict(at or {})
    if contrast is not None and levels is not None:
        if contrast in at:
            raise ValueError(f"Give the levels of {contrast!r} in `levels` or in `at`, not both.")
        at[contrast] = levels
    if isinstance(by, pd.DataFrame):
        given, asked = list(by.columns), list(by.columns)
    else:
        given, asked = [], as_list(by)
    _check_names(model, asked, given, at, new, contrast)
    named = [name for name in dict.fromkeys([*asked, *at]) if name != contrast]
    chosen = [*given, *(name for name in at if name in model.formula.predictors)]
    brought = _brought_along(model, named, [*chosen, *new], contrast)

    rows = pd.DataFrame(index=[0])
    if isinstance(by, pd.DataFrame):
        require_columns(by, given)
        rows = pd.DataFrame({name: checked_values(model, name, by[name]) for name in given})
    for name in named:
        numeric_and_brought = name in brought and not model.is_label(name)
        if name not in given and not numeric_and_brought:
            rows = _cross(rows, model, name, at)
    for group in model.levels:
        nested = len(group) > 1 and model.innermost(group)
        if nested and set(group) <= set(named) and not set(group) <= set(given):
            rows = rows.merge(model.data[list(group)].drop_duplicates())  # only those that exist
    for table in brought.values():
        rows = rows.merge(table)
    if not len(rows):
        raise ValueError(f"No combination of {named} is left to predict for.")
    for name in model.formula.predictors:
        if name not in rows and name != contrast and not model.has_levels(name):
            rows[name] = _rounded_mean(model.data[name])
    rows = rows[list(dict.fromkeys([*named, *rows]))]
    if contrast is not None:
        rows = _cross(rows, model, contrast, at)
    _require_whole_groupings(model, rows, new)

    labels = rows.assign(**dict.fromkeys(_left_out(model, rows), "averaged"))
    labels = labels.assign(**dict.fromkeys(new, "new"))
    labels["min_tokens"] = _observed_tokens(model, rows)
    if numbers := [name for name in chosen if not model.is_label(name)]:
        labels["extrapolated"] = extrapolated(model, rows, numbers)
    return Grid(rows, labels)


def with_every_level(model: Model, rows: pd.DataFrame) -> pd.DataFrame:
    """Repeat each row for each combination of the levels that it averages over."""
    for name in _left_out(model, rows):
        rows = _cross(rows, model, name, {})
    return rows


def _left_out(model: Model, rows: pd.DataFrame) -> list[str]:
    return [name for name in model.formula.predictors if name not in rows]


def _check_names(
    model: Model,
    asked: list[str],
    given: list[str],
    at: Mapping[str, Any],
    new: list[str],
    contrast: str | None,
) -> None:
    for name in [*asked, *at, *new, *as_list(contrast)]:
        try:
            require_columns(model.data.drop(columns=model.formula.features), [name])
        except ValueError as error:
            raise ValueError(f"Only the formula's predictors can be named. {error}") from None
    if contrast in asked:
        raise ValueError(f"{contrast!r} is the contrast, so it cannot also be in `by`.")
    for name in new:
        if name in [*asked, *at, *model.formula.predictors, contrast]:
            raise ValueError(f"{name!r} cannot be new: only a grouping that is not named can be.")
    if twice := set(given) & set(at):
        raise ValueError(f"{twice.pop()!r} is given both in the grid and in `at`.")


def _brought_along(
    model: Model, named: list[str], settled: list[str], contrast: str | None
) -> dict[str, pd.DataFrame]:
    """A named speaker brings along whatever is constant within speakers: gender, say, or age.

    Returns a table of the speakers and their values for each such column that is not `settled`.
    """
    data = model.data.drop(columns=model.formula.features)
    groupings = [group for group in model.levels if set(group) <= set(named)]
    single_columns = [(name,) for name in named if name not in model.formula.predictors]
    tables = {}
    for unit in dict.fromkeys([*groupings, *single_columns]):
        most_values = data.groupby(list(unit), observed=True).nunique().max()
        for name in most_values.index[most_values == 1]:
            if name == contrast:
                raise ValueError(f"Each {':'.join(unit)} has only one {name}: nothing to contrast.")
            if name not in settled:
                tables[name] = data[[*unit, name]].drop_duplicates()
    return tables


def _cross(rows: pd.DataFrame, model: Model, name: str, at: Mapping[str, Any]) -> pd.DataFrame:
    """Repeat each row for every value of one more column."""
    if name in at:
        values = checked_values(model, name, at[name]).unique()
    else:
        values = all_values(model, name)
    if len(rows) * len(values) > MAX_GRID:
        raise ValueError(
            f"Crossing with {name!r} makes a grid of over {MAX_GRID:,} rows. Pick values with at=."
        )
    return rows.merge(pd.DataFrame({name: values}), how="cross")


def _rounded_mean(column: pd.Series) -> float:
    """A covariate's mean, rounded so that a centred one's is exactly 0."""
    decimals = 8 - int(np.log10(column.std()))
    return round(column.mean(), decimals) + 0.0  # + 0.0 turns -0.0 into 0.0


def _require_whole_groupings(model: Model, rows: pd.DataFrame, new: list[str]) -> None:
    settled = {*rows, *new, *model.formula.predictors}
    for name in set(rows) - set(model.formula.predictors):
        groups = [group for group in model.levels if name in group]
        if not any(set(group) <= settled for group in groups):
            raise ValueError(f"{name!r} alone does not pick out a level: name all of {groups[0]}.")


def _observed_tokens(model: Model, rows: pd.DataFrame) -> np.ndarray:
    """How many of the fitted tokens lie in each row's cell."""
    cell = [name for name in rows if model.has_levels(name)]
    if not cell:
        return np.full(len(rows), len(model.data))
    counts = model.data.groupby(cell, observed=True).size().reset_index(name="min_tokens")
    return rows.merge(counts, how="left")["min_tokens"].fillna(0).to_numpy(int)
