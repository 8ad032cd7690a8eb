"""The rows at which a fitted model predicts: what was asked for, and everything held fixed."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ..._checks import as_list, require_columns
from .design import Model

By: TypeAlias = str | Sequence[str] | pd.DataFrame
MAX_GRID = 1_000_000
MAX_VALUES = 20  # a numeric column with more distinct values than this is not a set of cells


def innermost(model: Model, group: tuple[str, ...]) -> set[str]:
    """The columns that a grouping adds to those it is nested in: `speaker` in dialect/speaker."""
    outer = {name for other in model.levels if set(other) < set(group) for name in other}
    return set(group) - outer - set(model.formula.predictors)


def build_grid(
    model: Model, by: By, at: Mapping[str, Any], new: list[str], contrast: str | None = None
) -> tuple[pd.DataFrame, np.ndarray]:
    """The grid, and each row's count of observed tokens. A `contrast` varies fastest."""
    data, formula = model.data, model.formula
    if not isinstance(at, Mapping):
        raise ValueError(f"at must be a dict of column: values, not {type(at).__name__}.")
    given = list(by.columns) if isinstance(by, pd.DataFrame) else []
    asked = given or as_list(by)  # type: ignore[arg-type]
    named = list(dict.fromkeys([*asked, *at]))
    columns = [name for name in data if name not in formula.features]
    for name in [*named, *new, *as_list(contrast)]:
        try:
            require_columns(data[columns], [name])
        except ValueError as error:
            raise ValueError(f"Only the formula's predictors can be named. {error}") from None
    if contrast in asked:
        raise ValueError(f"{contrast!r} is the contrast, so it cannot also be in `by`.")
    for name in new:
        if name in [*named, *formula.predictors, contrast]:
            raise ValueError(f"{name!r} cannot be new: only a grouping that is not named can be.")
    if twice := set(given) & set(at):
        raise ValueError(f"{twice.pop()!r} is given both in the grid and in `at`.")
    named = [name for name in named if name != contrast]

    # A named speaker brings along whatever is constant within speakers: gender, say, or dialect.
    whole = [group for group in model.levels if set(group) <= set(named)]
    single = [(name,) for name in named if name not in formula.predictors]
    own = {}
    for unit in dict.fromkeys([*whole, *single]):
        constant = data.groupby(list(unit), observed=True).nunique().max() == 1
        for name in constant.index[constant].intersection(columns):
            if name == contrast:
                raise ValueError(f"Each {':'.join(unit)} has only one {name}: nothing to contrast.")
            if name not in [*given, *new] and not (name in at and name in formula.predictors):
                own[name] = data[[*unit, name]].drop_duplicates()

    grid = pd.DataFrame(index=[0])
    if isinstance(by, pd.DataFrame):
        require_columns(by, given)
        grid = pd.DataFrame({name: _values(model, name, by[name]) for name in given})
    for name in named:
        if name not in given and (name in at or model.is_label(name) or name not in own):
            grid = _cross(grid, model, name, at)
    for group in whole:
        if len(group) > 1 and innermost(model, group) and not set(group) <= set(given):
            grid = grid.merge(data[list(group)].drop_duplicates())  # nested: only those that exist
    for table in own.values():
        grid = grid.merge(table)
    if not len(grid):
        raise ValueError(f"No combination of {named} is left to predict for.")
    for name in formula.predictors:
        if name not in grid and name != contrast:
            grid[name] = _values(model, name, _held(model, name)).repeat(len(grid))
    grid = grid[list(dict.fromkeys([*named, *grid]))]
    if contrast is not None:
        grid = _cross(grid, model, contrast, at)

    for name in set(grid) - set(formula.predictors):
        groups = [group for group in model.levels if name in group]
        if not any(set(group) <= {*grid, *new} for group in groups):
            raise ValueError(f"{name!r} alone does not pick out a level: name all of {groups[0]}.")
    free = set([*asked, contrast]) - set([*at, *given])
    cell = [name for name in grid if model.is_label(name) or name in free]
    if not cell:
        return grid, np.full(len(grid), len(data))
    counts = data.groupby(cell, observed=True).size().reset_index(name="min_tokens")
    return grid, grid.merge(counts, how="left")["min_tokens"].fillna(0).to_numpy(int)


def _held(model: Model, name: str) -> Any:
    """A factor's first level, or a covariate's mean, rounded so that a centred one's is 0."""
    column = model.data[name]
    if model.is_label(name):
        return column.cat.categories[0]
    return round(column.mean(), 8 - int(np.log10(column.std()))) + 0.0


def _cross(grid: pd.DataFrame, model: Model, name: str, at: Mapping[str, Any]) -> pd.DataFrame:
    """Repeat each row for every value of one more column."""
    if name in at:
        values = _values(model, name, at[name]).unique()
    else:
        values = model.data[name].drop_duplicates().sort_values().array
        if not model.is_label(name) and len(values) > MAX_VALUES:
            raise ValueError(
                f"{name!r} is numeric: give its values, as in at={{{name!r}: [0, 1]}}."
            )
    if len(grid) * len(values) > MAX_GRID:
        raise ValueError(f"Crossing with {name!r} makes a grid of over {MAX_GRID:,} rows.")
    return grid.merge(pd.DataFrame({name: values}), how="cross")


def _values(model: Model, name: str, values: Any) -> Any:
    """A user's values for a column, checked and in that column's type."""
    values = pd.Series(
        list(values) if pd.api.types.is_list_like(values) else [values], dtype=object
    )
    if model.is_label(name):
        levels = model.data[name].cat.categories
        result, wanted = values, f"one of the fitted levels, {levels[:20].tolist()}"
        bad = ~values.isin(levels)
    else:
        result, wanted = pd.to_numeric(values, errors="coerce").astype(float), "a finite number"
        bad = ~np.isfinite(result)
    if bad.any() or values.empty:
        raise ValueError(f"{name!r} must be {wanted}, not {values[bad][:3].tolist()}.")
    return result.astype(model.data[name].dtype).array
