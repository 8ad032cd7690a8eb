"""Gross errors of measurement: the one rule by which every analysis sets tokens aside.

A formant tracker sometimes reports F2 as F1, or 9999 for a failure. One such token can outweigh
thousands of good ones in a variance, so the rule uses medians, which it cannot move.
"""

import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ._checks import DataWarning, as_list, cell_numbers, choice, short, typed_columns

LIMIT = 8.0  # robust SDs. Real vowels have 1–2% of their tokens beyond 4, and almost none beyond 8.
MAD_PER_SD = 0.6745  # half of a Gaussian lies within this many SDs of its centre
SMALL_CELL = 8  # tokens; with no more, a cell's own median and SD are unsure
OWN_LIMIT = 12.0  # ordinary SDs of the rest of a category, if it is no bigger than a small cell
VARIANT_SHARE = 0.1  # a pronunciation used more often than this is no accident


def limit(n: np.ndarray) -> np.ndarray:
    """The robust SDs allowed in a cell of n tokens.

    A small cell's SD can be far too low by chance, so it gets more. The form was set by simulation,
    so that clean Gaussian cells of like spreads lose under one token in 10,000.
    """
    return LIMIT * (1 + (SMALL_CELL / np.maximum(n, 1)) ** 2)


def in_cell(statistic: str, values: np.ndarray, cell: np.ndarray) -> np.ndarray:
    """Replace each of `values` (token, feature) by a statistic of its cell, leaving out blanks."""
    cells = pd.Categorical.from_codes(cell, pd.RangeIndex(cell.max() + 1))  # quick to group by
    return pd.DataFrame(values).groupby(cells, observed=False).agg(statistic).take(cell).to_numpy()


def judge(y: np.ndarray, cell: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which tokens are too far from their cell's median, and which their cell cannot vouch for.

    `y` is (token, feature), and `cell` has the number of each token's cell.
    """
    n = in_cell("count", y, cell)
    centre = in_cell("median", y, cell)
    deviation = np.abs(y - centre)
    own_sd = in_cell("median", deviation, cell) / MAD_PER_SD
    # Rounded values can tie, so no cell counts as tighter than the table's typical one.
    typical_sd = np.array([pd.Series(d[d > 0]).median() for d in deviation.T]) / MAD_PER_SD
    sd = np.fmax(own_sd, typical_sd)
    far = (deviation > limit(n) * sd).any(axis=1)

    # Many far tokens that lie among the other cells are evidence of overlap, not errors.
    margin = LIMIT / 2 * typical_sd
    lowest, highest = np.fmin.reduce(centre), np.fmax.reduce(centre)
    outside = ((y < lowest - margin) | (y > highest + margin)).any(axis=1)
    among = far & ~outside
    count = np.bincount(cell, weights=among)
    share = count / np.bincount(cell)
    variant = among & ((count > 1) & (share > VARIANT_SHARE))[cell]

    # The median of two tokens lies halfway to the error, which halves its deviation.
    stray = deviation * np.where(n == 2, 2, 1) > 2 * LIMIT * typical_sd
    doubtful = ((n == 1) | (stray & (n <= SMALL_CELL))).any(axis=1)
    return far & ~variant, doubtful & ~far


def within_own_spread(y: np.ndarray, category: np.ndarray, suspects: np.ndarray) -> np.ndarray:
    """Which tokens of a very small category are in keeping with its unsuspected tokens.

    `judge` holds such a category to the SDs of the others, and it may simply be wider than they.
    """
    small = np.bincount(category)[category] <= SMALL_CELL
    rest = np.where(suspects[:, None], np.nan, y)
    deviation = np.abs(y - in_cell("mean", rest, category))
    near = deviation <= OWN_LIMIT * in_cell("std", rest, category)
    return small & (near | np.isnan(y)).all(axis=1)


def gross_errors(rows: pd.DataFrame, features: Sequence[str], by: Sequence[str]) -> np.ndarray:
    """Whether each row is a gross error. Doubtful tokens are judged again in wider cells."""
    y = rows[list(features)].to_numpy(float)
    errors = np.zeros(len(y), bool)
    unsettled = np.ones(len(y), bool)
    for first in range(len(by) + 1):  # by speaker and vowel, say; then by vowel; then all together
        if not unsettled.any():
            break
        far, doubtful = judge(y, cell_numbers(rows, by[first:]))
        errors |= unsettled & far
        unsettled &= doubtful
    if errors.any():
        errors &= ~within_own_spread(y, cell_numbers(rows, by[-1:]), errors)
    return errors


def screen(
    rows: pd.DataFrame, features: Sequence[str], by: Sequence[str], outliers: str
) -> np.ndarray:
    """Mark the rows that an analysis should set aside, and count them in a warning.

    `rows` has been through `checked_columns`, and may have missing values. `by` names the
    columns whose combinations are the cells, with the speaker first and the category last.
    """
    choice("outliers", outliers, ["drop", "keep"])
    if outliers == "keep":
        return np.zeros(len(rows), bool)
    errors = gross_errors(rows, features, list(by))
    reason = f"over {LIMIT:g} robust SDs from others of their kind"
    advice = (
        "To see them, pass the tokens analysed to "
        f"cl.find_outliers(tokens, {list(features)}, by={list(by)})."
    )
    report(rows[[*by, *features]], errors, reason, advice)
    return errors


def report(rows: pd.DataFrame, errors: ArrayLike, reason: str, advice: str) -> None:
    """Count the rows marked in `errors` in a warning, if there are any, and show the first."""
    marked = np.flatnonzero(errors)
    if len(marked) == 0:
        return
    first = rows.iloc[marked[:1]].round(3).to_dict("records")[0]
    described = ", ".join(f"{name} = {short(value)}" for name, value in first.items())
    warnings.warn(
        f"Set aside {len(marked):,} of {len(rows):,} tokens as gross errors, {reason} "
        f'(the first has {described}). {advice} To keep them, use outliers="keep".',
        DataWarning,
        stacklevel=4,
    )


def find_outliers(
    tokens: pd.DataFrame, features: str | Sequence[str], by: str | Sequence[str] | None = None
) -> pd.DataFrame:
    """The tokens that the analyses set aside as gross errors, unless given ``outliers="keep"``.

    A token is a gross error if any feature lies more than 8 robust SDs from its cell's median, or
    more in a small cell: 13 with ten tokens, and 28 with five. The robust SD is the median
    absolute deviation over 0.6745, and never less than the table's typical one. Far tokens are
    kept if they lie among the other cells and make up over a tenth of their own: that is a second
    pronunciation. In a category with up to eight tokens in all, an error must also be 12 ordinary
    SDs from the rest.

    Parameters
    ----------
    tokens : DataFrame
        A row per token.
    features : list of str
        The columns measured, such as ``["F1", "F2"]``.
    by : str or list of str, optional
        The columns that define the cells, with the category last: ``["speaker", "vowel"]``. A
        stray token in a cell of up to eight is judged again without the first of them, and so on.

    Returns
    -------
    DataFrame
        The offending rows of `tokens`, with all their columns and their index.

    Examples
    --------
    >>> vowels = cl.datasets.peterson_barney()
    >>> vowels.loc[2, "F1"] = 9999
    >>> cl.find_outliers(vowels, ["F1", "F2"], ["speaker", "vowel"])[["speaker", "vowel", "F1"]]
       speaker vowel      F1
    2        1     ɪ  9999.0
    """
    features, by = as_list(features), as_list(by)
    rows, _ = typed_columns(tokens, features, by, measured=features)
    return tokens[gross_errors(rows, features, by)]
