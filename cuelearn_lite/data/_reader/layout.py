"""Find the table in a text, and account for every line that is left out of it."""

import csv
import re
from collections import Counter
from itertools import islice, pairwise, zip_longest
from typing import Any

import numpy as np

from ..._checks import MAX_ROWS, short, whole_number
from .columns import Body, is_number, is_word, warn

SAMPLE = 200  # lines in which to look for the separator and the header
TOTAL = "(Total|TOTAL|Sum|Mean|Average):?"
UNITS = re.compile(r"(?i)(\t+[(\[]?(k?hz|m?s|sec|db|bark|mel|erb|st|%|-)[)\]]?)+\t*")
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
    lines = [raw for raw in lines if raw.strip() and raw[:2] != "# "]
    text, scores = "\n".join(lines), {"\t": 0}
    if 2 * len(re.findall(r"(?m)^\s*[\w.]+(:| =) [^\t,;\n]*$", text)) > len(lines):
        raise ValueError("It is not a table, but a log of names and values. Export it as a table.")
    if not re.search(r'\A.*[ ,]|[\t;|"]|\D,|,\D|,.*,| [-\d]', text):
        return "\t"  # one column, in which spaces part words and commas mark decimals
    for sep in "\t;|," if re.match('[^"]*[,;] ', lines[-1]) else "\t;|, ":
        widths = [len(row) for row in split(lines, 0, dialect_of(text, sep)).values()]
        if 4 * widths[len(widths) // 2 :].count(1) <= len(widths):
            scores[sep] = max(Counter(width for width in widths if width > 1).values(), default=0)
    return max(scores, key=scores.__getitem__)


def is_names(row: list[str], numeric: list[int]) -> bool:
    """Whether a row has more words than numbers in the columns where the table has numbers."""
    cells = [row[i] for i in numeric if i < len(row)]
    return sum(map(is_word, cells)) > sum(map(is_number, cells))


def is_data(row: list[str], below: list[list[str]], numeric: list[int]) -> bool:
    """Whether a top row has values where the rest do, unless it is like ``listener,0,10,20``."""
    steps = np.diff([float(cell) for cell in row if re.fullmatch(r"-?\d+(\.\d+)?", cell)])
    even = len(steps) > 1 and steps[0] != 0 and np.allclose(steps, steps[0])
    if even and not re.search(r"\d", row[0]) and all(re.search(r"\d", r[0]) for r in below):
        return False
    return bool(numeric) and not all(map(is_word, row)) and not is_names(row, numeric)


def top_line(rows: Rows, lines: list[str], sep: str, numeric: list[int], has_header: bool) -> int:
    """The first line that is no title. A title is one cell of words, or else a sentence."""
    width = Counter(map(len, reversed(rows.values()))).most_common(1)[0][0]
    one_column = all(sum(map(bool, row)) == 1 for row in rows.values())
    for (line, row), (next_line, next_row) in pairwise(rows.items()):
        raw, set_apart = lines[line - 1], next_line > line + 1 or row[0].startswith("#")
        if one_column or re.search(r"[\t;|,][-\d.]+([\t;|,]|$)", raw):  # a cell holds a number
            return line
        lone = sum(map(bool, row)) == 1 and any(map(is_word, row)) and row[:-1] != [""]
        if lone and (has_header or set_apart or len(row) == 1):
            continue
        spaced = [text.count(sep) == text.count(sep + " ") for text in (raw, lines[max(rows) - 1])]
        sentence = raw[:2] == "# " or (numeric if sep == " " else spaced == [True, False])
        fits = width - len(row) in (0, 1) and not (set_apart and all(map(is_word, next_row)))
        if fits or not sentence or (is_data(row, [[""]], numeric) and not set_apart):
            return line
    return max(rows)


def data_only(
    text: str, line: int, top: list[str], width: int, numeric: list[int], dialect: dict[str, Any]
) -> bytes:
    """The `text` from below `line`, less its blank rows, notes and repeats of the header, `top`."""
    lines, sep, names = text.rstrip("\n").split("\n"), dialect["delimiter"], {*map(str.lower, top)}
    kept, notes, ragged, end = [], [], [], 0
    reader = csv.reader((raw.strip(" ") for raw in lines), **dialect)
    for cells in reader:
        start, end, row = end, reader.line_num, [cell.strip() for cell in cells]
        if end > start + 1 and sum(raw.count(sep) >= width - 1 > 0 for raw in lines[start:end]) > 1:
            raise ValueError(f"A quotation mark on line {line + start + 1} swallows the next rows.")
        if not any(row) or row == top:
            continue
        note = len(row) != width and (row[0][:1] in ("#", "`") or len(row) == 1 and " " in row[0])
        summary = end == len(lines) and re.fullmatch(TOTAL, row[0])
        total = summary and {cell for i, cell in enumerate(row) if i and i not in numeric} == {""}
        if note or total or (start == 0 and UNITS.fullmatch("\t".join(row))):
            notes.append(lines[start])
            continue
        if row[0].lower() in names and is_second_header(row, top, numeric):
            raise ValueError(f"Line {line + end} starts a second table. Please split the file.")
        if any(row[width:]) or (sep == " " and len(row) < width):
            raise ValueError(
                f"Line {line + end} has {'more' if row[width:] else 'fewer'} cells than the "
                f"{width} names. Quote any cell that holds {sep!r}, or see header= and names=."
            )
        if len(row) < width:
            ragged.append(line + end)
            lines[end - 1] += sep * (width - len(row))
        kept += lines[start:end]
    if notes:
        warn(f"Skipped lines of notes, units or totals: {len(notes):,} ({short(notes)}).")
    if ragged:
        warn(f"Line {ragged[0]} has fewer cells than the header ({len(ragged):,} such in all).")
    return "\n".join(kept).encode()


def is_second_header(row: list[str], top: list[str], numeric: list[int]) -> bool:
    same_kind = any(map(is_number, row)) == any(map(is_number, top))
    return is_names(row, numeric) or (same_kind and len({*row} & {*top} - {""}) > 1)


def is_plain(data: bytes, sep: str, top: list[str], width: int) -> bool:
    """Whether the lines are all alike, so that `data_only` need not look at them one by one."""
    outline = data.translate(None, bytes({*range(256)} - {*f'{sep}"\n'.encode()}))
    outline += b"" if data.endswith(b"\n") else b"\n"
    whole_rows = (sep * (width - 1) + "\n").encode() * outline.count(b"\n")
    even = outline.replace(b'""', b"") == whole_rows
    odd_start = rf'\n"?(?!\d)(?i:|{TOTAL}|{"|".join(map(re.escape, top))})"? *[{sep}]'
    return even and sep != " " and not re.search(odd_start.encode(), data)


def distinct(given: list[str]) -> list[str]:
    names: list[str] = []
    for position, name in enumerate(given, start=1):
        if name in names:
            warn(f"Column {short(name)} recurs, and becomes {name}_{position}. See names=.")
        names.append(f"{name or 'column'}_{position}" if not name or name in names else name)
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
    lower = enumerate(zip_longest(*list(rows.values())[len(rows) // 2 :], fillvalue=""))
    numeric = [i for i, c in lower if sum(map(is_number, c)) >= max(sum(map(is_word, c)), 1)]

    line = min(rows) if header else top_line(rows, lines, sep, numeric, has_header=not names)
    preamble = [title for raw in lines[: line - 1] if (title := raw.strip(sep + ' "'))]
    line, top = (line - 1, []) if names and not header else (line, rows[line])
    below = [row for n, row in rows.items() if n > line and row]
    below = [["" if cell in missing else cell for cell in row] for row in below]
    if not below or not (header or names) and is_data(top, below, numeric):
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
    quoted = bool(top) and lines[line - 1].endswith('"')
    longer = {row[0] for row in below if len(row) == len(top) + 1 and row[-1]}
    row_names = quoted and data[:1] == b'"' and len(longer) == len(below)
    given = names or ([""] if row_names else []) + top  # R's write.table leaves a name out
    if units or rows.get(line + 1, top) == top or not is_plain(data, sep, top, len(given)):
        data = data_only(data.decode(), line, top, len(given), numeric, dialect)
    if quoted:  # R quotes the label NA, so outside quotation marks it is missing
        data = re.sub(rb'(?m)NA(?<![^\s,;|]NA)(?=([\s,;|]([^"\n]|"[^"\n]*")*)?$)', b'""', data)
    columns = zip_longest(*below, [""] * len(given), fillvalue="")
    sample = dict(zip(distinct(given), map(set, columns), strict=False))
    unnamed = [name for name, old in zip(sample, given, strict=True) if not old]
    return Body(data, dialect, sample, unnamed, quoted, preamble)
