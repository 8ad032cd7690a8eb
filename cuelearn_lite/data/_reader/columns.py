"""Split rows into columns, and tell numbers from labels."""

import io
import re
import warnings
from collections.abc import Collection
from itertools import zip_longest
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
import pandas as pd

from ..._checks import DataWarning, short

NO_LABEL = {"", "--undefined--", "#N/A"}
# What tools and typists write for "no value" among numbers. Among words these are words.
NO_NUMBER = NO_LABEL | {*"NA na N/A n/a n.a. <NA> NaN nan NAN None none NULL null".split()}
NO_NUMBER |= {*"- – — . ? #DIV/0! #NAME? #NULL! #NUM! #REF! #VALUE!".split()}
CODE = re.compile(r"0\d[\d.]*|\d+[eE]\d+|\d{16,}")  # 01, 2E4, or more digits than a float holds
DOTTED = re.compile(r"[0-9]+|[1-9]\d*\.[1-9]\d*")  # as items 1.1 to 1.10 are
COUNTS = re.compile(r"(?:(?:[1-9][0-9]{0,14}+|0)(?:,(?!\Z)|\Z))++")  # 0,1,2 but not 01
SPACES = " '’\xa0\u202f"  # between thousands


def number_pattern(mark: str, thousands: str) -> re.Pattern[str]:
    whole = rf"\d+|[1-9]\d?\d?([{thousands}{SPACES}]\d\d\d)+|(?=[{mark}]\d)"
    return re.compile(rf"[-+−]?(({whole})([{mark}]\d*)?([eE][-+]?\d+)?|[Ii]nf)")


NUMBER = {".": number_pattern(".", ","), ",": number_pattern(",", ".")}


class Body(NamedTuple):
    data: bytes  # the rows of data alone
    dialect: dict[str, Any]
    names: list[str]
    sample: list[list[str]]  # the first rows' cells
    quoted: bool  # whether all text is in quotation marks, as R has it
    preamble: list[str]


def warn(message: str) -> None:
    warnings.warn(message, DataWarning, stacklevel=5)


def is_number(cell: str) -> bool:
    return bool(NUMBER["."].fullmatch(cell) or NUMBER[","].fullmatch(cell))


def is_word(cell: str) -> bool:
    return cell not in NO_NUMBER and not is_number(cell)


def decimal_marks(cells: Collection[str]) -> set[str]:
    """The decimal marks under which all these cells are numbers: both, for 12 and for 1,234."""
    values = {*cells} - NO_NUMBER
    only_words_like_none = not values and not {*cells} <= NO_LABEL | {"NA", "NaN"}
    marks = {mark for mark, number in NUMBER.items() if all(map(number.fullmatch, values))}
    return set() if not marks or only_words_like_none or any(map(CODE.fullmatch, values)) else marks


def numbers(name: str, cells: list[str], mark: str, stated: bool) -> pd.Series:
    """Read cells by their decimal `mark`, which may be unknown. Thousands are never a guess."""
    joined = "\n".join(["nan" if cell in NO_NUMBER else cell for cell in cells])
    others = ".,".replace(mark, "")
    unclear = re.search(rf"(?m)^.*[{others}].*", joined)
    if unclear and not stated and not re.search(r"[.,]\d\d\d[.,]", joined):  # 1.234,5 is clear
        raise ValueError(
            f"In column {short(name)}, {unclear[0]!r} could mark decimals or thousands. "
            "Say which is the decimal mark, with decimal='.' or decimal=','."
        )
    plain = joined.translate(str.maketrans("−" + (mark or "."), "-.", SPACES + others))
    kind = float if re.search("[.a-zA-Z]", plain) else int
    values = pd.Series(np.array(plain.split("\n"), object).astype(kind))
    spellings = {*cells} - NO_NUMBER
    if values.nunique() < len(spellings) and all(map(DOTTED.fullmatch, spellings)):
        warn(f"Column {short(name)} is read as text, to keep labels like 1.1 and 1.10 apart.")
        return pd.Series(cells).mask(values.isna())
    return values


def labels(name: str, cells: list[str], quoted: bool) -> pd.Series:
    numeric = sum(is_number(cell) and not CODE.fullmatch(cell) for cell in cells[:200])
    strays = [cell for cell in cells if is_word(cell)] if numeric else []
    if 0 < len(strays) < numeric:
        cause = f"Column {short(name)} is read as text, because it holds {short(strays[0])}."
        warn(f"{cause} If that marks a missing value, pass it as missing=.")
    # R writes NA for a missing label. Beside UK or BIN, though, it may be a label itself.
    in_capitals = filter(re.compile("[A-Z]{2,}").fullmatch, cells)
    if "NA" in cells and not quoted and set(in_capitals) == {"NA"}:
        warn(f"NA in column {short(name)} is read as missing. To keep it, pass text={name!r}.")
        cells = ["" if cell == "NA" else cell for cell in cells]
    return pd.Series([np.nan if cell in NO_LABEL else cell for cell in cells])


def distinct(given: list[str]) -> list[str]:
    """The names, with its position added to any that is blank or repeated."""
    names: list[str] = []
    for position, name in enumerate(given, start=1):
        if name in names:
            warn(f"Column {short(name)} recurs, and becomes {name}_{position}. See names=.")
        names.append(name if name and name not in names else f"{name or 'column'}_{position}")
    return names


def quickest_type(cells: set[str], rows: int, mark: str) -> type | str:
    """How pandas can read a column, given its first cells, and not spoil codes like 01 or 1.10."""
    measured = mark in "".join(cells) and not all(map(DOTTED.fullmatch, cells - NO_NUMBER))
    if measured and mark in decimal_marks(cells):
        return float
    return "category" if len(cells - {""}) < rows else object


def tokenise(
    body: Body, types: dict[str, type | str], mark: str, missing: list[str]
) -> pd.DataFrame:
    # A last row of words keeps pandas from taking categories such as 01 for numbers.
    words = body.dialect["delimiter"].join("?" * len(types))
    return pd.read_csv(
        io.BytesIO(body.data + words.encode()),
        names=list(types),
        usecols=range(len(types)),
        dtype=types,
        na_values={name: [*NO_NUMBER, *missing] for name in types if types[name] is float},
        keep_default_na=False,
        decimal=mark or ".",
        **body.dialect,
    ).iloc[:-1]


def read_columns(
    body: Body, decimal: str | None, text: list[str], missing: list[str]
) -> pd.DataFrame:
    """Give each column its type, looking at each distinct cell only once."""
    names = distinct(body.names)
    columns = zip_longest(*body.sample, [""] * len(names), fillvalue="")
    sample = dict(zip(names, map(set, columns), strict=False))
    marks = [decimal_marks(cells) for name, cells in sample.items() if name not in text]
    shown = {min(possible) for possible in marks if len(possible) == 1}
    shown = shown or ({".", ","} if body.dialect["delimiter"] == ";" else {"."})
    usual = decimal or (min(shown) if len(shown) == 1 else "")
    types = {
        name: object if name in text else quickest_type(cells, len(body.sample), usual)
        for name, cells in sample.items()
    }
    try:
        table = tokenise(body, types, usual, missing)
    except ValueError:  # a lower row has a cell that is no plain number
        table = tokenise(body, dict.fromkeys(names, object), usual, missing)
    for name in table.select_dtypes(exclude=float):
        joined = ",".join(table[name].to_numpy()) if table[name].dtype == object else ""
        if name not in text and COUNTS.fullmatch(joined) and joined.count(",") == len(table) - 1:
            table[name] = np.fromstring(joined, int, sep=",")  # row numbers, which are all distinct
            continue
        codes, spellings = table[name].factorize()
        cells = [normalize("NFC", cell.strip()) for cell in spellings.tolist()]
        cells = ["" if cell in missing else cell for cell in cells]
        if name in text:
            values = pd.Series([cell or np.nan for cell in cells])
        elif possible := decimal_marks(cells):
            mark = min(possible) if len(possible) == 1 else usual
            values = numbers(name, cells, mark, stated=mark == decimal)
        else:
            values = labels(name, cells, body.quoted)
        table[name] = values.array.take(codes)
    table.attrs["preamble"] = body.preamble
    unnamed = [name for name, given in zip(names, body.names, strict=True) if not given]
    return table.drop(columns=[name for name in unnamed if table[name].isna().all()])
