"""Checks on what users pass in, with errors in their own terms."""

import difflib
import re
import reprlib
import unicodedata
import warnings
from collections.abc import Collection, Iterable, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

MAX_ROWS = 10_000_000
FORMANT = re.compile(r"(F|(?<![a-z])f|(?i:formant)[ _.(]*)([0-5])")


class DataWarning(UserWarning):
    """Some rows were left out of an analysis, or look other than was meant."""


def short(value: object) -> str:
    """A user's label, or a collection of them, cut to a length that suits a message."""
    limits = reprlib.Repr()
    limits.maxstring = limits.maxother = 60
    limits.maxlist = limits.maxtuple = limits.maxdict = 20
    return limits.repr(value)


def as_list(names: str | Iterable[str] | None) -> list[str]:
    """Let one name stand for a list of one."""
    if names is None:
        return []
    return [names] if isinstance(names, str) else list(names)


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    """Return `value` as an int, if it is a whole number from `low` to `high`."""
    number = isinstance(value, int | float | np.integer) and not isinstance(value, bool)
    if not (number and low <= value <= high and value == int(value)):
        raise ValueError(f"{name} must be a whole number from {low:,} to {high:,}, not {value!r}.")
    return int(value)


def number_between(name: str, value: object, low: float, high: float, unit: str = "") -> None:
    """Refuse a `value` that is not a number from `low` to `high`."""
    if isinstance(value, bool) or not (isinstance(value, Real) and low <= float(value) <= high):
        limits = f"from {low:,g} to {high:,g} {unit}".rstrip()
        raise ValueError(f"{name} must be a number {limits}, not {short(value)}.")


def choice(name: str, value: object, options: Collection[object]) -> None:
    """Refuse a `value` that is not one of `options`."""
    if value not in options:
        raise ValueError(f"{name} must be one of {short(list(options))}, not {short(value)}.")


def confidence_level(level: object) -> float:
    """Return an interval's `level`, if it lies between 0 and 1."""
    if not (isinstance(level, float | np.floating) and 0 < level < 1):
        raise ValueError(f"level must lie between 0 and 1, as 0.95 does, not {level!r}.")
    return float(level)


def refuse_reserved(names: Iterable[object], reserved: Collection[object]) -> None:
    """Refuse a user's column whose name the result needs for a column of its own."""
    for name in names:
        if name in reserved:
            raise ValueError(f"The result has its own column {name!r}. Please rename yours.")


def levels_of(column: pd.Series) -> list[Any]:
    """The labels that occur: in a categorical's own order, or else sorted."""
    return column.astype("category").cat.remove_unused_categories().cat.categories.tolist()


def compared_levels(column: pd.Series, levels: Iterable[Any] | None) -> list[Any]:
    """The categories whose pairs are to be compared: those in `levels`, or else all."""
    found = levels_of(column)
    chosen = found if levels is None else list(dict.fromkeys(as_list(levels)))
    for level in chosen:
        choice(f"A level of {column.name!r}", level, found)
    if not 2 <= len(chosen) <= 100:
        raise ValueError(f"{column.name!r} needs 2 to 100 levels to compare, not {len(chosen):,}.")
    return chosen


def require_columns(table: pd.DataFrame, names: Iterable[str]) -> None:
    """Refuse a name that is not exactly one column of `table`, and offer the nearest."""
    if not isinstance(table, pd.DataFrame):
        raise ValueError(f"Expected a pandas DataFrame, not {type(table).__name__}.")
    columns = list(table.columns)
    for name in names:
        if columns.count(name) > 1:
            raise ValueError(f"The table has more than one column called {name!r}.")
        if name not in columns:
            folded = [str(column).casefold() for column in columns]
            near = difflib.get_close_matches(str(name).casefold(), folded, cutoff=0.4)
            hints = [column for column, key in zip(columns, folded, strict=True) if key in near]
            advice = f"Nearest matches: {hints}" if hints else f"The columns are {columns[:30]}"
            if str(name).casefold() in folded:
                advice += " (letter case matters)"
            raise ValueError(f"There is no column {name!r}. {advice}.")


def cell_numbers(rows: pd.DataFrame, by: Sequence[Any], sort: bool = True) -> np.ndarray:
    """Each row's combination of the columns `by`, numbered from 0.

    The numbers follow the labels' order or, without `sort`, the order of first appearance.
    """
    numbers = np.zeros(len(rows), int)
    for name in by:  # pandas' `ngroup` does the same, but slowly on categorical columns
        codes, levels = pd.factorize(rows[name], sort=sort)
        codes = np.where(codes < 0, len(levels), codes)  # blanks come last
        numbers = pd.factorize(numbers * (len(levels) + 1) + codes, sort=sort)[0]
    return numbers


def _failure_codes(name: str, values: pd.Series) -> pd.Series:
    """Where a tracker wrote 0 or −1 for a frequency that it could not measure.

    The rule for gross errors cannot find all of these: they may fill a whole cell, and 0 Hz can
    be within eight SDs of a low F1.
    """
    marked = values <= 0
    codes, rest = values[marked].unique(), values[values > 0]
    if not 0 < len(codes) <= 3 or (codes % 1).any():  # z-scores and VOTs pass through 0
        return marked & False
    if rest.empty:
        return marked & bool(FORMANT.search(name))
    frequency = FORMANT.search(name) or rest.min() > 150
    clear_of_zero = rest.quantile(0.1) > rest.median() / 3
    steps = rest.nunique() <= min(10, len(rest) / 2)  # a synthetic continuum, played repeatedly
    return marked & bool(frequency and clear_of_zero and not steps)


def _numbers(column: pd.Series) -> pd.Series:
    """A column as floats, with NaN for what was not measured."""
    values = pd.to_numeric(
        column.astype(object) if column.dtype.kind not in "fiub" else column, errors="coerce"
    ).astype(float)
    text = column[values.isna() & column.notna()]
    if len(text):
        raise ValueError(
            f"Column {column.name!r} must hold numbers, but holds {short(text.iloc[0])}."
        )
    if np.isinf(values).any():
        raise ValueError(f"Column {column.name!r} holds an infinite value.")
    return values


def _lookalikes(column: pd.Series) -> str:
    """Name the labels that are probably one, typed in another case or with a stray space or dot."""
    if column.dtype.kind != "O":
        return ""
    spellings: dict[str, dict[str, int]] = {}
    for label, count in column.value_counts().items():
        if isinstance(label, str) and count:
            key = unicodedata.normalize("NFKC", label).strip().rstrip(".").casefold()
            spellings.setdefault(key, {})[label] = count
    found = []
    for key, counts in spellings.items():
        if len(counts) == 1:
            continue
        # X-SAMPA's i and I are two vowels, and PONdiss and ponDISS are two responses.
        symbols = sum(map(str.isalpha, key)) == 1 and len({*map(str.islower, counts)}) > 1
        both_common = 5 * min(counts.values()) > max(counts.values())
        stressed = len(spellings) == 1 and not any(s.islower() or s.isupper() for s in counts)
        if not (both_common and (symbols or stressed)):
            found.append(" and ".join(map(short, counts)))
    return "; ".join(found[:5]) + (f"; and {len(found) - 5:,} more" if len(found) > 5 else "")


def typed_columns(
    table: pd.DataFrame,
    numeric: Sequence[str],
    labels: Sequence[str] = (),
    measured: Sequence[str] = (),
) -> tuple[pd.DataFrame, list[str]]:
    """A copy of the named columns with NaN for all that is missing, and the failure codes found.

    `measured` names those of `numeric` that were measured from tokens of speech, where a formant
    tracker may have written 0 for a failure. Stimuli and predictors never lose a value.
    """
    names = list(dict.fromkeys([*numeric, *labels]))
    require_columns(table, names)
    if not 0 < len(table) <= MAX_ROWS:
        raise ValueError(f"The table has {len(table):,} rows; it needs 1 to {MAX_ROWS:,}.")
    clean = table[names].reset_index(drop=True)
    failures = []
    for name in names:
        if name in numeric:
            clean[name] = _numbers(clean[name])
        elif alike := _lookalikes(clean[name]):
            message = f"Column {name!r} has labels that look alike but are kept apart: {alike}."
            warnings.warn(f"{message} If they are one, respell them.", DataWarning, stacklevel=5)
        if name in measured and (failed := _failure_codes(str(name), clean[name])).any():
            codes = " or ".join(f"{code:g}" for code in clean[name][failed].unique())
            failures.append(f"{failed.sum():,} with {codes} in {name!r}, taken as not measured")
            clean[name] = clean[name].mask(failed)
    return clean, failures


def checked_columns(
    table: pd.DataFrame,
    numeric: Sequence[str],
    labels: Sequence[str] = (),
    measured: Sequence[str] = (),
) -> pd.DataFrame:
    """As `typed_columns`, with a warning that counts the incomplete rows."""
    clean, failures = typed_columns(table, numeric, labels, measured)
    dropped = int(clean.isna().any(axis=1).sum())
    if not dropped:
        return clean
    blanks = table[clean.columns].isna().sum()
    causes = [f"{count:,} missing in {name!r}" for name, count in blanks.items() if count]
    reason = "; ".join([*causes, *failures])
    if dropped == len(table):
        raise ValueError(f"No row is complete ({reason}).")
    message = f"Left out {dropped:,} of {len(table):,} rows ({reason})."
    warnings.warn(message, DataWarning, stacklevel=4)
    return clean


def usable_rows(
    table: pd.DataFrame,
    numeric: Sequence[str],
    labels: Sequence[str] = (),
    measured: Sequence[str] = (),
) -> tuple[pd.DataFrame, int]:
    """A copy of the named columns without incomplete rows, and how many were left out."""
    complete = checked_columns(table, numeric, labels, measured).dropna(ignore_index=True)
    return complete, len(table) - len(complete)
