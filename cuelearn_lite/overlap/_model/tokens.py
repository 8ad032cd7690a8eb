"""From a user's table to the tokens that are fitted."""

import warnings

import numpy as np
import pandas as pd

from ..._checks import (
    DataWarning,
    cell_numbers,
    checked_columns,
    choice,
    refuse_reserved,
    require_columns,
    short,
)
from .._sampler.inputs import Design
from .formula import Formula

RESERVED = {"chain", "draw", "converged", "min_tokens", "extrapolated", "replicate", "Intercept"}
FEW_VALUES = 10  # a numeric predictor with no more may be codes, so its values count as cells
MANY_TOKENS = 10  # most speakers have at least this many tokens, and most words do not
MANY_LEVELS = 200  # beyond which a word-like grouping's draws would fill the memory


def complete_rows(data: pd.DataFrame, formula: Formula) -> pd.DataFrame:
    """The formula's columns, without incomplete rows, indexed by their positions in `data`."""
    require_columns(data, formula.alias)
    refuse_reserved(formula.alias, RESERVED)
    for name in formula.features:
        _refuse_responses(data[name])
    numeric = [name for name in formula.alias if _is_numeric(data[name], formula)]
    labels = [name for name in formula.alias if name not in numeric]
    rows = checked_columns(data, numeric, labels, measured=formula.features).dropna().copy()
    for name in labels:
        rows[name] = _as_factor(rows[name])
    return rows


def split_off(
    data: pd.DataFrame, rows: pd.DataFrame, errors: np.ndarray
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The tokens to fit, and the `errors` under the user's index. Warns if a label is lost."""
    tokens = rows[~errors].reset_index(drop=True)
    set_aside = rows[errors].set_axis(data.index[rows.index[errors]])
    for name in rows.select_dtypes("category"):
        tokens[name] = tokens[name].cat.remove_unused_categories()
        fitted = data[name].iloc[rows.index[~errors]].unique()
        lost = data[name][~data[name].isin(fitted)].dropna().unique().tolist()
        if lost:
            message = f"No usable row is left for {len(lost):,} of {name!r}: {short(lost[:5])}."
            warnings.warn(message, DataWarning, stacklevel=3)
    return tokens, set_aside


def cell_columns(rows: pd.DataFrame, formula: Formula) -> list[str]:
    """The columns within which tokens should be alike: the speakers, then the factors.

    Speakers are told from words and following consonants by how many cells each appears in.
    """
    factors = [
        name
        for name in formula.predictors
        if rows[name].dtype.kind != "f" or rows[name].nunique() <= FEW_VALUES
    ]
    cell = pd.Series(cell_numbers(rows, factors))
    cells_spanned = {}
    for group in formula.groupings:
        levels = cell.groupby(cell_numbers(rows, group))
        if levels.size().median() >= MANY_TOKENS:
            cells_spanned[group] = levels.nunique().median()
    most = max(cells_spanned.values(), default=0)
    speakers = [name for group, n in cells_spanned.items() if n == most for name in group]
    return list(dict.fromkeys([*speakers, *factors]))


def groupings_to_keep(design: Design, asked: list[str]) -> list[str]:
    """The groupings whose effects are stored for every draw: all but those like words."""
    groups = [*design.mean.groups, *design.log_sigma.groups]
    for name in asked:
        choice("keep", name, dict.fromkeys(group.name for group in groups))
    return asked + [
        group.name
        for group in groups
        if len(group.levels) <= MANY_LEVELS
        or len(group.terms) > 1
        or np.median(np.bincount(group.index)) >= MANY_TOKENS
    ]


def _refuse_responses(column: pd.Series) -> None:
    """Refuse a feature with two values, even if a few rows hold a third, as for "no answer"."""
    shares = column.value_counts(normalize=True)
    shares = shares[shares > 0]
    if len(shares) > 1 and shares.iloc[:2].sum() >= 0.95:
        raise ValueError(
            f"{column.name!r} is nearly always one of {short(shares.index[:2].tolist())}, but "
            "fit_mmo models continuous measurements. For listeners' two-way responses, use "
            "cl.fit_psychometric, or for a population cl.fit_listeners."
        )


def _is_numeric(column: pd.Series, formula: Formula) -> bool:
    if column.name in formula.features:
        return True
    if column.name in formula.factors or column.name not in formula.predictors:
        return False
    return column.name in formula.transformed or column.infer_objects().dtype.kind in "fiu"


def _as_factor(column: pd.Series) -> pd.Categorical:
    """Labels as a categorical with no unused levels, whose levels a file can hold."""
    factor = column.astype("category").cat.remove_unused_categories().cat
    levels = factor.categories.tolist()
    if not all(isinstance(level, str | int | float) for level in levels):
        levels = [str(level) for level in levels]
    return pd.Categorical.from_codes(factor.codes, levels, ordered=factor.ordered)
