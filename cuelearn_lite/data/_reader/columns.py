"""Split rows into columns, and tell numbers from labels."""

import io
import re
import warnings
from collections.abc import Collection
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
SPACES = " '’\xa0\u202f"  # between thousands


def number_pattern(mark: str, thousands: str) -> re.Pattern[str]:
    whole = rf"\d+|[1-9]\d?\d?([{thousands}{SPACES}]\d\d\d)+|(?=[{mark}]\d)"
    return re.compile(rf"[-+−]?(({whole})([{mark}]\d*)?([eE][-+]?\d+)?|[Ii]nf)")


NUMBER = {".": number_pattern(".", ","), ",": number_pattern(",", ".")}


class Body(NamedTuple):
    data: bytes  # the rows of data alone
    dialect: dict[str, Any]
    sample: dict[str, set[str]]  # the first cells of each column
    unnamed: list[str]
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
    if only_words_like_none or any(map(CODE.fullmatch, values)):
        return set()
    return {mark for mark, number in NUMBER.items() if all(map(number.fullmatch, values))}


def numbers(name: str, cells: list[str], marks: set[str], usual: str, stated: bool) -> pd.Series:
    """Read cells by their own mark or the file's `usual` one. Thousands are never a guess."""
    joined = "\n".join(["nan" if cell in NO_NUMBER else cell for cell in cells])
    mark = usual if usual in marks else min(marks) if len(marks) == 1 else ""
    others = ".,".replace(mark, "")
    unclear = any(other in joined for other in others) and not (stated and mark == usual)
    plainly_thousands = re.search(r"[.,]\d\d\d[.,]", joined) if unclear else None  # 1.234,5
    if unclear and not plainly_thousands:
        example = next(cell for cell in cells if re.search(rf"\d[{others}]", cell))
        raise ValueError(
            f"In column {short(name)}, {example!r} could mark decimals or thousands. "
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


def read_columns(
    body: Body, decimal: str | None, text: list[str], missing: list[str]
) -> pd.DataFrame:
    """Give each column its type, looking at each distinct cell only once."""
    sample, sep = body.sample, body.dialect["delimiter"]
    marks = {name: decimal_marks(cells) for name, cells in sample.items() if name not in text}
    shown = "".join({min(possible) for possible in marks.values() if len(possible) == 1})
    usual = decimal or shown or ("" if sep == ";" else ".")
    # pandas reads measurements far faster than `numbers`, but would spoil codes like 01 or 1.10.
    fast = [name for name in marks if usual in marks[name] and usual in "".join(sample[name])]
    fast = [name for name in fast if not all(map(DOTTED.fullmatch, sample[name] - NO_NUMBER))]
    table = pd.read_csv(
        io.BytesIO(body.data),
        names=list(sample),
        usecols=range(len(sample)),
        dtype={name: object for name in sample if name not in fast},
        na_values=dict.fromkeys(fast, [*NO_NUMBER, *missing]),
        keep_default_na=False,
        decimal=usual if fast else ".",
        low_memory=False,
        **body.dialect,
    )
    for name in table.select_dtypes(exclude=float):
        codes, distinct = pd.factorize(np.asarray(table[name]))
        cells = [normalize("NFC", cell.strip()) for cell in distinct.tolist()]
        cells = ["" if cell in missing else cell for cell in cells]
        if codes.min() < 0:  # a missing value has the code −1, which picks the last cell
            cells.append("")
        if name in text:
            values = pd.Series([cell or np.nan for cell in cells])
        elif possible := decimal_marks(cells):
            values = numbers(name, cells, possible, usual, stated=bool(decimal))
        else:
            values = labels(name, cells, body.quoted)
        table[name] = values.array.take(codes)
    table.attrs["preamble"] = body.preamble
    return table.drop(columns=[name for name in body.unnamed if table[name].isna().all()])
