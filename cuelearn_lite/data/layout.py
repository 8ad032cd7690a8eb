"""Find the table in a text: its separator, its header, and which lines are data."""

import csv
import io
import re
import warnings
from itertools import islice
from statistics import median_high, multimode
from typing import Any

import pandas as pd

from .._checks import MAX_ROWS, DataWarning, whole_number
from .cells import MARKS, convert, decimal_marks, is_number, is_word

SAMPLE = 200  # rows in which to look for the separator and the header
UNIT = re.compile(r"[(\[]?(?:k?hz|m?s|m?secs?|seconds|db|bark|mels?|erb|st|%|-)[)\]]?", re.I)
SUMMARY = re.compile(r"(?:grand )?(?:total|sum|mean|average|median|sd):?", re.I)

Rows = dict[int, list[str]]  # the cells of each row that is not blank, by its last line's number


def _first_rows(lines: list[str], dialect: dict[str, Any], skip: int) -> Rows:
    reader = csv.reader(islice(lines, skip, None), **dialect)
    rows = ((skip + reader.line_num, [cell.strip() for cell in row]) for row in reader)
    return dict(islice(((line, row) for line, row in rows if any(row)), SAMPLE))


def _width(rows: Rows) -> int:
    return max(multimode(map(len, rows.values())))


def _header(rows: Rows) -> int:
    """The header's line. A title has fewer cells than a header, and a row of data fewer words."""
    width = _width(rows)
    words = {line: sum(map(is_word, row[:width])) for line, row in rows.items()}
    line = max(words, key=words.__getitem__)
    for below in [n for n in rows if n > line]:  # a title may have enough commas to tie
        set_apart = below > line + 1 or len(rows[line]) > len(rows[below])
        if not (set_apart and words[below] == words[line] > median_high(words.values())):
            break
        line = below
    return line


def _dialect(content: str, sep: str) -> dict[str, Any]:
    # Where no quotation mark ever closes a cell, it is a symbol: X-SAMPA's mark for stress.
    quoted = '"' in content and re.search(rf'" *(?:{re.escape(sep)}|$)', content, re.M)
    quoting = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    return {"delimiter": sep, "skipinitialspace": True, "quoting": quoting}


def _separator(lines: list[str], skip: int) -> str:
    """The separator that gives the most rows of one length, with numbers in them."""
    scores: dict[str, tuple[bool, int, int]] = {}
    for sep in "\t;|, ":
        top = lines[: skip + 5 * SAMPLE]
        rows = _first_rows(top, _dialect("\n".join(top), sep), skip)
        if rows and (width := _width(rows)) > 1 and len(rows[_header(rows)]) > 1:
            numbers = median_high(sum(map(is_number, row)) for row in rows.values())
            even = sum(len(row) == width for row in rows.values())
            if sep != " " or not scores or even > 0.8 * len(rows):  # labels often hold spaces
                scores[sep] = numbers > 0, even, numbers
    return max(scores, key=scores.__getitem__, default="\t")


def _names(rows: Rows, line: int, guessed: bool) -> list[str]:
    names, below = rows.get(line, []), [row for n, row in rows.items() if n > line]
    if not below:
        raise ValueError("It needs a row of column names, with at least one row of data below.")
    whole_number("The number of columns", len(names), 1, 20_000)
    wordier = sum(map(is_word, names)) > sum(map(is_word, below[0]))
    if guessed and any(map(is_number, names)) and not wordier:
        raise ValueError(
            f"It seems to have no column names: line {line} looks like data. Add a row of names, "
            "or give their line number as header=."
        )
    distinct = len({row[0] for row in below}) == len(below)
    if distinct and all(len(row) == len(names) + 1 and row[-1] for row in below):
        return ["", *names]  # R's write.table leaves its column of row names unnamed
    return names


def _is_remark(cells: list[str], first: bool, last: bool) -> bool:
    """Whether a row is a note, a row of units under the header, or a total at the foot."""
    label, *rest = filled = [cell for cell in cells if cell]
    if not rest and len(cells) > 2 and is_word(label) and (" " in label or label[0] in "#`=-*"):
        return label == cells[0]
    if first and all(map(UNIT.fullmatch, filled)):
        return len(filled) > 1 or not cells[0]
    summary = last and SUMMARY.fullmatch(label) and not any(map(is_word, rest))
    return bool(summary and (label.istitle() or len(filled) < len(cells)))


def _data_lines(lines: list[str], line: int, names: list[str], dialect: dict[str, Any]) -> str:
    """The text below the header, less what is not data. Misaligned rows are reported."""
    sep, width = dialect["delimiter"], len(names)
    named = max(i for i, name in enumerate(names) if name) + 1
    kept: list[str] = []
    remarks, short = [], []
    reader, end, foot = csv.reader(lines[line:], **dialect), line, len(lines) - 5
    for row in reader:
        start, end = end, line + reader.line_num
        if end > start + 1 and any(cell.count(sep) >= max(width - 1, 1) for cell in row):
            if sep != " " and sum(sep in text for text in lines[start:end]) == end - start:
                raise ValueError(f"A quotation mark on line {start + 1} swallows the next rows.")
        ordinary = len(row) == width > 1 and row[1].strip() and row[1].strip() != names[1]
        if not (ordinary and kept and end <= foot):
            cells = [cell.strip() for cell in row] + [""] * (width - len(row))
            if not any(cells) or cells[:width] == names:
                continue
            if _is_remark(cells, not kept, end > foot) or cells[0].startswith("# "):
                remarks.append(start + 1)
                continue
            if any(cells[width:]):
                raise ValueError(
                    f"Line {start + 1} has more cells than the header's {width}. A cell that "
                    f"holds the separator {sep!r} must be in quotation marks."
                )
            if len(row) < named or (sep == " " and not cells[named - 1]):
                short.append(start + 1)
        kept += lines[start:end]
    if not kept:
        raise ValueError("It has no rows of data.")
    if remarks:
        example = f"the first is line {remarks[0]}, {lines[remarks[0] - 1][:60]!r}"
        message = f"Skipped lines of notes, units or totals: {len(remarks):,} ({example})."
        warnings.warn(message, DataWarning, stacklevel=4)
    if short:
        message = f"Line {short[0]} has fewer cells than the header ({len(short):,} such in all)"
        if sep == " ":
            raise ValueError(f"{message}. Between spaces, write NA for an empty cell.")
        warnings.warn(f"{message}. Its last columns are taken as empty.", DataWarning, stacklevel=4)
    return "\n".join([sep.join(map(str, range(width))), *kept])


def parse(
    content: str, sep: str | None, header: int | None, decimal: str | None, text: list[str]
) -> pd.DataFrame:
    """The table in `content`. The other arguments are those of `read_table`."""
    content = content.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if content.count("\n") > MAX_ROWS + SAMPLE:
        raise ValueError(f"It has more than {MAX_ROWS:,} rows.")
    lines, skip = content.rstrip("\x1a\n").split("\n"), header - 1 if header else 0
    sep = sep or _separator(lines, skip)
    dialect = _dialect(content, sep)
    rows = _first_rows(lines, dialect, skip)
    line = min(rows, default=0) if header or not rows else _header(rows)
    names = _names(rows, line, guessed=not header)

    # pandas reads numbers with decimal points far faster than `convert`, and leaves it the rest.
    sample = [row for n, row in rows.items() if n > line and len(row) >= len(names)]
    columns = dict(zip(range(len(names)), zip(*sample, strict=False), strict=False))
    marks = {i: decimal_marks(cells) for i, cells in columns.items() if names[i] not in text}
    pointed = [i for i in marks if "." in marks[i] and "." in "".join(columns[i])]
    fast = pointed if "." in (marks[i] for i in pointed) and decimal != "," else []
    table = pd.read_csv(
        io.BytesIO(_data_lines(lines, line, names, dialect).encode()),
        usecols=range(len(names)),
        index_col=False,
        dtype={str(i): object for i in range(len(names)) if i not in fast},
        na_values={str(i): list(MARKS) for i in fast},
        keep_default_na=False,
        low_memory=False,
        **dialect,
    )
    table.columns = pd.Index([name or f"column_{i + 1}" for i, name in enumerate(names)])
    table = convert(table, sep, decimal, text)
    return table.loc[:, [bool(n or table.iloc[:, i].notna().any()) for i, n in enumerate(names)]]
