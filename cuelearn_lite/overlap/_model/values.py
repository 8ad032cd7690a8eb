"""Which values of a predictor a fitted model can honestly be asked about."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from ..._checks import DataWarning, cell_numbers, short
from .design import Model

MARGIN = 0.25  # of a predictor's range: how far outside the data a prediction may go
CODE_SPAN = 20  # whole numbers that lie within this of each other may be codes for categories


def all_values(model: Model, name: str) -> Any:
    """Every level of a column that is to be used as cells."""
    if not model.has_levels(name):
        raise ValueError(
            f"{name!r} is numeric, so it was fitted as a quantity and has no levels. "
            f"{_refit_as_factor(name)} Otherwise give its values, as in at={{{name!r}: [...]}}."
        )
    return model.data[name].drop_duplicates().sort_values().array


def checked_values(model: Model, name: str, values: Any) -> Any:
    """A user's value or values for a column, checked and in that column's type."""
    column = model.data[name]
    values = list(values) if pd.api.types.is_list_like(values) else [values]
    values = pd.Series(values, dtype=object)
    if model.is_label(name):
        result, wanted = values, f"one of the fitted levels, {short(list(column.cat.categories))}"
        bad = ~values.isin(column.cat.categories)
    else:
        result, wanted = pd.to_numeric(values, errors="coerce").astype(float), "a finite number"
        bad = ~np.isfinite(result)
    if bad.any() or values.empty:
        raise ValueError(f"{name!r} must be {wanted}, not {short(values[bad][:3].tolist())}.")
    if not model.is_label(name):
        _refuse_far_values(column, result)
        _refuse_codes(model, name)
    return result.astype(column.dtype).array


def extrapolated(model: Model, rows: pd.DataFrame, names: list[str]) -> np.ndarray:
    """Whether each row is outside the data in any of the numeric columns `names`.

    A row is also marked if it is far outside the data of its own cell, as an early birth year is
    for a town whose speakers are all young.
    """
    factors = [name for name in model.formula.predictors if name in rows and model.is_label(name)]
    marked = np.zeros(len(rows), bool)
    for name in names:
        values, column = rows[name].to_numpy(), model.data[name]
        outside = (values < column.min()) | (values > column.max())
        if factors:
            cells = model.data.groupby(factors, observed=True)[name]
            low, high = (_look_up(rows[factors], ends) for ends in (cells.min(), cells.max()))
            margin = MARGIN * (column.max() - column.min())
            outside |= (values < low - margin) | (values > high + margin)
        if outside.any():
            warnings.warn(
                f"{name} = {values[outside][0]:g} is outside the range of the data, or of a "
                "cell's. Such rows are extrapolated, and are marked in the column 'extrapolated'.",
                DataWarning,
                stacklevel=4,
            )
        marked |= outside
    return marked


def _look_up(rows: pd.DataFrame, by_cell: pd.Series) -> np.ndarray:
    return rows.merge(by_cell.reset_index(), how="left")[by_cell.name].to_numpy()


def _refuse_far_values(column: pd.Series, values: pd.Series) -> None:
    low, high = column.min(), column.max()
    margin = MARGIN * (high - low)
    far = (values < low - margin) | (values > high + margin)
    far |= (values > 0) & (values < low / 10)  # seconds for milliseconds, say
    if far.any():
        raise ValueError(
            f"{column.name} = {values[far].iloc[0]:g} is far outside the data, which run from "
            f"{low:g} to {high:g}, so the model can say nothing about it. Is it in the same units?"
        )


def _refuse_codes(model: Model, name: str) -> None:
    """Refuse a few whole numbers, fitted as one slope, if that slope misses the data."""
    data, formula = model.data, model.formula
    could_be_codes = (data[name] % 1 == 0).all() and np.ptp(data[name]) <= CODE_SPAN
    if not could_be_codes or model.has_levels(name) or name in formula.transformed:
        return
    residuals = _residuals(model, formula.mean.fixed, data[formula.features])
    misfits = [residuals]
    if formula.sigma is not None and name in formula.names(formula.sigma.fixed):
        log_sizes = np.log(residuals.abs() + 0.1)  # + 0.1, so that no tiny residual dominates
        misfits.append(_residuals(model, formula.sigma.fixed, log_sizes))

    factors = [other for other in formula.predictors if model.has_levels(other)]
    cell, cell_and_code = cell_numbers(data, factors), cell_numbers(data, [*factors, name])
    tokens = np.bincount(cell_and_code)[cell_and_code]
    allowed = 0.1 + 3.5 / np.sqrt(tokens)  # in SDs: a trifle, plus sampling error
    for z in misfits:
        miss = z.groupby(cell_and_code).transform("mean") - z.groupby(cell).transform("mean")
        if (miss.abs().max(axis=1) > allowed).any():
            raise ValueError(
                f"{name!r} was fitted as a straight line, which misses the data at some of its "
                f"values. {_refit_as_factor(name)} If it is a quantity, write poly({name}, 2) for "
                f"a curve, or center({name}) to keep the line."
            )


def _residuals(model: Model, code: str, Y: pd.DataFrame) -> pd.DataFrame:
    """What least squares on some terms leaves of Y, in units of its own SDs."""
    X = model.matrix(code, model.data)
    residuals = Y - X @ np.linalg.lstsq(X, Y)[0]
    return residuals / residuals.std()


def _refit_as_factor(name: str) -> str:
    return f"If its numbers are codes for categories, refit with factor({name}) in the formula."
