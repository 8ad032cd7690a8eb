"""Find a table's separator and its header, from the first lines of a text."""

import csv
import re
from collections import Counter
from itertools import islice, pairwise, zip_longest
from typing import Any

import numpy as np

from ..._checks import MAX_ROWS, short, whole_number
from .columns import Body, is_number, is_word, warn
from .rows import UNITS, all_alike, data_only, is_names

SAMPLE = 200  # lines in which to look for the separator and the header
LOG_LINE = re.compile(r"(?m)^\s*[\w.]+(:| =) [^\t,;\n]*$")  # "Subject: 7", "xmin = 0"
# Without one of these a text is one column, in which spaces part words and commas mark decimals.
SEVERAL_COLUMNS = re.compile(r'\A.*[ ,]|[\t;|"]|\D,|,\D|,.*,| [-\d]')
NUMBER_CELL = re.compile(r"[\t;|,][-\d.]+([\t;|,]|$)")
BARE_NA = re.compile(rb'(?m)NA(?<![^\s,;|]NA)(?=([\s,;|]([^"\n]|"[^"\n]*")*)?$)')
Rows = dict[int, list[str]]  # the cells of each row that is not blank, by its last line's number


def dialect_of(text: str, sep: str) -> dict[str, Any]:
    # Where no quotation mark ever closes a cell, it is a symbol: X-SAMPA's mark for stress.
    closed = '"' in text and re.search(rf'" *({re.escape(sep)}|$)', text, re.M)
    quoting = csv.QUOTE_MINIMAL if closed else csv.QUOTE_NONE
    return {"delimiter": sep, "skipinitialspace": True, "quoting": quoting}


def split(lines: list[str], skip: int, dialect: dict[str, Any]) -> Rows:
    reader = csv.reader((raw.strip(" ") for raw in lines[skip:]), **dialect)
    rows = ((skip + reader.line_num, [cell.strip() for cell in row]) for row in reader)
    return {line: row for line, row in rows if any(row)}


def find_separator(lines: list[str]) -> str:
    """Of the separators that split most of the lower lines, the one that splits most alike."""
    lines = [raw for raw in lines if raw.strip() and not raw.startswith("# ")]
    text = "\n".join(lines)
    if len(LOG_LINE.findall(text)) > len(lines) / 2:
        raise ValueError("It is not a table, but a log of names and values. Export it as a table.")
    if not SEVERAL_COLUMNS.search(text):
        return "\t"
    padded = re.match('[^"]*[,;] ', lines[-1])  # "a, b": this space is no separator
    rows_alike = {"\t": 0}
    for sep in filter(text.__contains__, "\t;|," if padded else "\t;|, "):
        widths = [len(row) for row in split(lines, 0, dialect_of(text, sep)).values()]
        lower_half = widths[len(widths) // 2 :]
        if lower_half.count(1) <= len(widths) / 4:
            counts = Counter(width for width in widths if width > 1)
            rows_alike[sep] = max(counts.values(), default=0)
    return max(rows_alike, key=rows_alike.__getitem__)


def numeric_columns(rows: Rows) -> list[int]:
    """The columns that hold mostly numbers, judged from the lower rows, where no title is."""
    lower_half = list(rows.values())[len(rows) // 2 :]
    return [
        position
        for position, cells in enumerate(zip_longest(*lower_half, fillvalue=""))
        if sum(map(is_number, cells)) >= max(sum(map(is_word, cells)), 1)
    ]


def is_data(row: list[str], numeric: list[int]) -> bool:
    """Whether a row has values where the table has numbers."""
    return bool(numeric) and not all(map(is_word, row)) and not is_names(row, numeric)


def names_steps(row: list[str], below: list[list[str]]) -> bool:
    """Whether a row is like ``listener,0,10,20``: a name and even steps, above p1, p2 and so on."""
    steps = np.diff([float(cell) for cell in row if re.fullmatch(r"-?\d+(\.\d+)?", cell)])
    even = len(steps) > 1 and steps[0] != 0 and np.allclose(steps, steps[0])
    numbered = [bool(re.search(r"\d", cells[0])) for cells in [row, *below]]
    return even and not numbered[0] and all(numbered[1:])


def top_line(rows: Rows, lines: list[str], sep: str, numeric: list[int], has_header: bool) -> int:
    """The first line that is no title. A title is one cell of words, or else a sentence."""
    if all(sum(map(bool, row)) == 1 for row in rows.values()):
        return min(rows)
    width = Counter(map(len, reversed(rows.values()))).most_common(1)[0][0]

    def reads_as_prose(raw: str) -> bool:
        if sep == " ":
            return bool(numeric)
        last = lines[max(rows) - 1]  # prose has a space after each comma, and the data do not
        return raw.count(sep) == raw.count(sep + " ") and last.count(sep) != last.count(sep + " ")

    for (line, row), (next_line, next_row) in pairwise(rows.items()):
        raw = lines[line - 1]
        set_apart = next_line > line + 1 or row[0].startswith("#")
        one_cell = sum(map(bool, row)) == 1 and any(map(is_word, row)) and row[:-1] != [""]
        heading = one_cell and (has_header or set_apart or len(row) == 1)
        above_names = set_apart and all(map(is_word, next_row))
        could_be_names = width - len(row) in (0, 1) and not above_names
        could_be_data = is_data(row, numeric) and not set_apart
        sentence = raw.startswith("# ") or reads_as_prose(raw)
        title = heading or (sentence and not could_be_names and not could_be_data)
        if NUMBER_CELL.search(raw) or not title:
            return line
    return max(rows)


def distinct(given: list[str]) -> list[str]:
    """The names, with its position added to any that is blank or repeated."""
    names: list[str] = []
    for position, name in enumerate(given, start=1):
        if name in names:
            warn(f"Column {short(name)} recurs, and becomes {name}_{position}. See names=.")
        names.append(name if name and name not in names else f"{name or 'column'}_{position}")
    return names


def find_table(
    content: str, sep: str | None, header: int | None, names: list[str], missing: list[str]
) -> Body:
    """The data in `content`. The other arguments are those of `read_table`."""
    whole_number("The number of lines", content.count("\n"), 0, MAX_ROWS + SAMPLE)
    skip = header - 1 if header else 0
    lines = [match[0] for match in islice(re.finditer("(?m)^.*", content), skip + SAMPLE)]
    sep = sep or find_separator(lines[skip:])
    dialect = dialect_of(content, sep)
    rows = split(lines, skip, dialect) or {1: []}
    numeric = numeric_columns(rows)

    # Find the header, `top`, and refuse if it or the row below it could be read another way.
    line = min(rows) if header else top_line(rows, lines, sep, numeric, has_header=not names)
    preamble = [title for raw in lines[: line - 1] if (title := raw.strip(sep + ' "'))]
    line, top = (line - 1, []) if names and not header else (line, rows[line])
    below = [row for number, row in rows.items() if number > line and row]
    below = [["" if cell in missing else cell for cell in row] for row in below]
    unstated = not (header or names)
    if not below or (unstated and is_data(top, numeric) and not names_steps(top, below)):
        raise ValueError(
            f"It seems to have no column names with a row of data below: line {line} is "
            f"{short(top)}. Give the names as names=, or the number of their line as header=."
        )
    units = UNITS.fullmatch("\t".join(below[0]))
    if is_names(below[0], numeric) and not (header or units or below[0] == top):
        raise ValueError(
            f"The first row of data looks like names: {short(below[0])}. If it is, pass "
            f"header={min(n for n in rows if n > line)}. If not, pass its marks as missing=."
            + (f" If they are labels, pass header={line}." if top else "")
        )
    data = content.encode()[sum(len(raw.encode()) + 1 for raw in lines[:line]) :]

    # R quotes every label, so a bare NA is missing, and it gives its row names no heading.
    quoted = bool(top) and lines[line - 1].endswith('"')
    extra_cells = {row[0] for row in below if len(row) == len(top) + 1 and row[-1]}
    row_names = quoted and data.startswith(b'"') and len(extra_cells) == len(below)
    given = names or (["", *top] if row_names else top)

    starts_with_data = not units and rows.get(line + 1, top) != top
    if not (starts_with_data and all_alike(data, sep, top, len(given))):
        data = data_only(data.decode(), line, top, len(given), numeric, dialect)
    if quoted:
        data = BARE_NA.sub(b'""', data)
    columns = zip_longest(*below, [""] * len(given), fillvalue="")
    sample = dict(zip(distinct(given), map(set, columns), strict=False))
    unnamed = [name for name, written in zip(sample, given, strict=True) if not written]
    return Body(data, dialect, sample, unnamed, quoted, preamble)
