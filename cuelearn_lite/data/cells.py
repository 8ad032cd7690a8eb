"""Turn columns of text cells into numbers or labels."""

import re
import unicodedata
import warnings
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from .._checks import DataWarning

# What tools and typists write for "no value". Among words these are words.
MARKS = {"", "--undefined--", "NA", "None", "NaN", "nan", "#N/A", "<NA>"}
_MISSING = re.compile(r"|--undefined--|<?n/?a>?|n\.a\.|none|nan|null|[-–—.?]|#[a-z/0]+[!?]?", re.I)


def _number(point: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{thousands} '’\xa0\u202f][0-9]{{3}})+)"
    return re.compile(rf"[-+−]?(?:{whole}(?:[{point}][0-9]*)?|[{point}][0-9]+)(?:[eE][-+]?[0-9]+)?")


NUMBER = {".": _number(".", ","), ",": _number(",", ".")}
_TO_PYTHON = {
    ".": str.maketrans("−", "-", ", '’\xa0\u202f"),
    ",": str.maketrans("−,", "-.", ". '’\xa0\u202f"),
}
_CODE = re.compile(r"0[0-9]+|[0-9]{16,}")  # speaker 01, or more digits than a float can hold


def is_number(cell: str) -> bool:
    return any(pattern.fullmatch(cell) for pattern in NUMBER.values())


def is_word(cell: str) -> bool:
    return not (is_number(cell) or _MISSING.fullmatch(cell))


def decimal_marks(cells: Collection[str]) -> str:
    """The decimal marks under which all these cells are numbers: "", ".", "," or ".,"."""
    values = [cell for cell in cells if not _MISSING.fullmatch(cell)]
    if any(map(_CODE.fullmatch, values)) or not (values or MARKS.issuperset(cells)):
        return ""
    return "".join(mark for mark, number in NUMBER.items() if all(map(number.fullmatch, values)))


def _settle(name: str, cells: list[str], elsewhere: set[str], sep: str) -> str:
    """The decimal mark of a column that reads either way, as 1,234 does."""
    marked = [cell for cell in cells if ("," in cell or "." in cell) and is_number(cell)]
    if not marked:
        return "."
    if len(elsewhere) == 1:
        return min(elsewhere)
    mark = "," if "," in marked[0] else "."
    hundreds = any(len(cell) == 3 and cell.isdigit() for cell in cells)
    if hundreds and all(cell.find(mark) == 1 for cell in marked):  # 987 beside 1,234
        return "." if mark == "," else ","
    if mark == "." and sep != ";":
        return "."
    raise ValueError(
        f"In column {name!r}, the {mark!r} of {marked[0]!r} could mark decimals or thousands. "
        "Say which is the decimal mark, with decimal='.' or decimal=','."
    )


def _explain(name: str, cells: list[str]) -> None:
    """Name the cell that keeps a column of measurements from being read as numbers."""
    numbers = [cell for cell in cells[:1000] if is_number(cell)]
    if 2 * len(numbers) > len(cells[:1000]) and any("." in c or "," in c for c in numbers):
        usual = max(
            NUMBER.values(), key=lambda number: sum(map(bool, map(number.fullmatch, numbers)))
        )
        odd = (
            c
            for c in cells
            if _CODE.fullmatch(c) or not (usual.fullmatch(c) or _MISSING.fullmatch(c))
        )
        message = f"Column {name!r} is read as text, because it holds {next(odd)!r}."
        warnings.warn(message, DataWarning, stacklevel=5)


def _labels(name: str, cells: list[str], verbatim: bool) -> list[Any]:
    missing = {""} if verbatim else {"", "--undefined--", "#N/A"}
    # R writes NA for a missing label. Beside UK or BIN, though, it may be a label itself.
    capitals = (
        cell != "NA" and len(cell) > 1 and cell.isalpha() and cell.isupper() for cell in cells
    )
    if not verbatim and "NA" in cells and not any(capitals):
        missing.add("NA")
        message = f"NA in column {name!r} is read as missing. If it is a label, pass text={name!r}."
        warnings.warn(message, DataWarning, stacklevel=5)
    return [np.nan if cell in missing else unicodedata.normalize("NFC", cell) for cell in cells]


def convert(table: pd.DataFrame, sep: str, decimal: str | None, text: list[str]) -> pd.DataFrame:
    """Give each column of strings its type. Each distinct cell is looked at only once."""
    columns = [column for _, column in table.items()]
    found = {}
    for i, column in enumerate(columns):
        if column.dtype.kind == "O":
            codes, distinct = pd.factorize(column.fillna(""))
            cells = [cell.strip() for cell in distinct]
            found[i] = codes, cells, "" if column.name in text else decimal_marks(cells)
    certain = {marks for _, _, marks in found.values() if len(marks) == 1}
    certain |= {"."} if len(found) < len(columns) else set()
    for i, (codes, cells, marks) in found.items():
        name = str(columns[i].name)
        if marks:
            mark = marks if len(marks) == 1 else decimal or _settle(name, cells, certain, sep)
            plain = [
                "nan" if _MISSING.fullmatch(c) else c.translate(_TO_PYTHON[mark]) for c in cells
            ]
            whole = all(cell.lstrip("+-").isdigit() and len(cell) < 16 for cell in plain)
            values = pd.Series(np.array(plain, dtype=object).astype(int if whole else float))
        else:
            if name not in text:
                _explain(name, cells)
            values = pd.Series(_labels(name, cells, name in text))
        columns[i] = values.take(codes).rename(name)
    return pd.concat([column.reset_index(drop=True) for column in columns], axis=1)
