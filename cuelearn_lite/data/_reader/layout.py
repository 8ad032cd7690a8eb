"""Find a text's separator and header, and account for every line below the header."""

import codecs
import csv
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise, zip_longest
from statistics import mode
from typing import Any

import numpy as np

from ..._checks import MAX_ROWS, short, whole_number
from .columns import Body, is_number, is_word, warn

Row = tuple[int, str, list[str]]  # its line's number, its text and its cells
SAMPLE = 200  # lines in which to look for the separator and the header
LOG_LINE = re.compile(r"\s*[\w.]+(:| =) [^\t,;]*")  # "Subject: 7", "xmin = 0"
# Without one of these a text is one column, in which spaces part words and commas mark decimals.
SEVERAL_COLUMNS = re.compile(r'\A.*[ ,]|[\t;|"]|\D,|,\D|,.*,| [-\d]')
NUMBER_CELL = re.compile(r"[\t;|,][-\d.]+([\t;|,]|$)")
NO_SEPARATOR = re.compile(r'"[^"\t]*"|(?<=[ ,;|]) | (?=[,;|])')  # quoted text, and padding
BARE_NA = re.compile(rb'(?m)NA(?<![^\s,;|]NA)(?=([\s,;|]([^"\n]|"[^"\n]*")*)?$)')
TOTAL = "(Total|TOTAL|Sum|Mean|Average):?"
UNITS = re.compile(r"(?i)(\t+[(\[]?(k?hz|m?s|sec|db|bark|mel|erb|st|%|-)[)\]]?)+\t*")


def plain_lines(content: bytes) -> bytes:
    """The text with no byte-order marks, and one kind of line end after every line."""
    content = content.replace(codecs.BOM_UTF8, b"").removesuffix(b"\x1a")
    if b"\0" in content:
        raise ValueError("It holds NULs, so it is not a text file, or it needs encoding=.")
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    whole_number("The number of lines", content.count(b"\n"), 0, MAX_ROWS + SAMPLE)
    return content if content.endswith(b"\n") else content + b"\n"


def find_separator(lines: list[str]) -> str:
    """The separator that parts the most lines into as many cells as it does the lower ones."""
    lines = [line.strip(" ") for line in lines if line.strip() and not line.startswith("# ")]
    if sum(bool(LOG_LINE.fullmatch(line)) for line in lines) > len(lines) / 2:
        raise ValueError("It is not a table, but a log of names and values. Export it as a table.")
    text = "\n".join(lines)
    lines = NO_SEPARATOR.sub("", text).split("\n")

    def lines_alike(sep: str) -> int:
        counts = [line.count(sep) for line in lines]
        usual = mode(counts[len(counts) // 2 :])
        return counts.count(usual) if usual else 0

    if not SEVERAL_COLUMNS.search(text):
        return "\t"
    sep = max("\t;|,", key=lines_alike)
    if lines_alike(sep) >= max(lines_alike(" "), 1):
        return sep
    if lines_alike(sep) and (sep != "," or re.search(r"\D,|,\D", lines[-1])):  # no decimal comma
        raise ValueError(f"Either spaces or {sep!r} could part its cells. Say which, with sep=.")
    return " "


def split(lines: list[str], skip: int, dialect: dict[str, Any]) -> Iterator[Row]:
    """The rows that are not blank. One with a quoted cell may run over several lines."""
    reader = csv.reader((line.strip(" ") + "\n" for line in lines[skip:]), **dialect)
    end = skip
    for cells in reader:
        start, end = end, skip + reader.line_num
        if any(cells := [cell.strip() for cell in cells]):
            yield start + 1, "\n".join(lines[start:end]), cells


def is_names(cells: list[str], numeric: list[int]) -> bool:
    """Whether a row has more words than numbers in the columns where the table has numbers."""
    cells = [cells[i] for i in numeric if i < len(cells)]
    return sum(map(is_word, cells)) > sum(map(is_number, cells))


def is_data(cells: list[str], numeric: list[int]) -> bool:
    return bool(numeric) and not all(map(is_word, cells)) and not is_names(cells, numeric)


def names_steps(top: list[str], below: list[list[str]]) -> bool:
    """Whether a row is like ``listener,0,10,20``: a name and even steps, above p1, p2 and so on."""
    steps = np.diff([float(cell) for cell in top if re.fullmatch(r"-?\d+(\.\d+)?", cell)])
    even = len(steps) > 1 and steps[0] != 0 and np.allclose(steps, steps[0])
    numbered = [bool(re.search(r"\d", cells[0])) for cells in [top, *below]]
    return even and not numbered[0] and all(numbered[1:])


def top_row(rows: list[Row], sep: str, numeric: list[int], has_header: bool) -> Row:
    """The first row that is no title. A title is one cell of words, or else a sentence."""
    width = mode(len(cells) for _, _, cells in reversed(rows))
    if all(sum(map(bool, cells)) == 1 for _, _, cells in rows):
        return rows[0]

    def is_spaced(text: str) -> bool:  # as prose is, after every comma
        return text.count(sep) == text.count(sep + " ")

    for (line, text, cells), (next_line, _, next_cells) in pairwise(rows):
        set_apart = next_line > line + 1 or text.startswith("#")
        one_cell = sum(map(bool, cells)) == 1 and any(map(is_word, cells)) and cells[:-1] != [""]
        heading = one_cell and (has_header or set_apart or len(cells) == 1)
        prose = numeric if sep == " " else is_spaced(text) and not is_spaced(rows[-1][1])
        above_names = set_apart and all(map(is_word, next_cells))
        could_be_names = width - len(cells) in (0, 1) and not above_names
        could_be_data = is_data(cells, numeric) and not set_apart
        sentence = (prose or text.startswith("# ")) and not could_be_names and not could_be_data
        if NUMBER_CELL.search(text) or not (heading or sentence):
            return line, text, cells
    return rows[-1]


def data_only(rows: Iterable[Row], top: list[str], width: int, numeric: list[int], sep: str) -> str:
    """The text of `rows`, less any notes, units, totals and repeats of the header, `top`."""
    kept, skipped, ragged, last = list[str](), [], [], []
    headings = {name.lower() for name in top if not is_number(name)}
    for line, text, cells in rows:
        if "\n" in text and sum(part.count(sep) >= width - 1 > 0 for part in text.split("\n")) > 1:
            raise ValueError(f"A quotation mark on line {line} swallows the next rows.")
        if cells == top:
            continue
        comment = cells[0].startswith(("#", "`")) or (len(cells) == 1 and " " in cells[0])
        if (comment and len(cells) != width) or (not kept and UNITS.fullmatch("\t".join(cells))):
            skipped.append(text)
            continue
        starts_as_header = cells[0].lower() in headings
        if starts_as_header and (is_names(cells, numeric) or len({*cells} & {*top}) > 1):
            raise ValueError(f"Line {line} starts a second table. Please split the file.")
        if any(cells[width:]) or (sep == " " and len(cells) < width):
            raise ValueError(
                f"Line {line} has {'more' if cells[width:] else 'fewer'} cells than the {width} "
                f"names. Quote any cell that holds {sep!r}, or see header= and names=."
            )
        if len(cells) < width:
            ragged.append(line)
        kept.append(text + sep * (width - len(cells)) + "\n")
        last = cells
    labels = {cell for i, cell in enumerate(last) if i > 0 and i not in numeric}
    if labels == {""} and re.fullmatch(TOTAL, last[0]):
        skipped.append(kept.pop().strip())
    if skipped:
        warn(f"Skipped lines of notes, units or totals: {len(skipped):,} ({short(skipped)}).")
    if ragged:
        warn(f"Line {ragged[0]} has fewer cells than the header ({len(ragged):,} such in all).")
    return "".join(kept)


def all_alike(data: bytes, sep: str, top: list[str], width: int) -> bool:
    """Whether plain, whole rows lie between all line ends, so that `data_only` is not needed."""
    all_but_structure = bytes(set(range(256)) - set(f'{sep}"\n'.encode()))
    outline = data.translate(None, all_but_structure).replace(b'""', b"")
    whole_rows = b"\n" + (sep * (width - 1) + "\n").encode() * (outline.count(b"\n") - 1)
    # A blank row, a total or a header shows in its first cell.
    first_cells = "|".join(["", TOTAL, *map(re.escape, top)])
    odd_start = rf'\n"?(?!\d)(?i:{first_cells})"? *[{sep}]'
    return sep != " " and outline == whole_rows and not re.search(odd_start.encode(), data)


def find_table(
    content: bytes, sep: str | None, header: int | None, names: list[str], missing: list[str]
) -> Body:
    """The data in `content`. The other arguments are those of `read_table`."""
    content = plain_lines(content)
    skip = header - 1 if header else 0
    *head, rest = content.split(b"\n", skip + SAMPLE)
    lines = [line.decode() for line in head]
    sep = sep or find_separator(lines[skip:])
    # Where no quotation mark ever closes a cell, it is a symbol: X-SAMPA's mark for stress.
    closed = b'"' in content and re.search(rf'" *({re.escape(sep)}|\n)'.encode(), content)
    quoting = csv.QUOTE_MINIMAL if closed else csv.QUOTE_NONE
    dialect = {"delimiter": sep, "skipinitialspace": True, "quoting": quoting}
    rows = list(split(lines, skip, dialect))
    if not rows:
        raise ValueError("It has neither column names nor data.")
    lower_half = zip_longest(*(cells for _, _, cells in rows[len(rows) // 2 :]), fillvalue="")
    numeric = [
        position
        for position, column in enumerate(lower_half)
        if sum(map(is_number, column)) >= max(sum(map(is_word, column)), 1)
    ]

    # Find the header, `top`, and refuse if it or the row below it could be read another way.
    line, top_text, top = rows[0] if header else top_row(rows, sep, numeric, not names)
    preamble = [title for text in lines[: line - 1] if (title := text.strip(sep + ' "'))]
    if names and not header:
        top_text, top = "", []
    start = line + top_text.count("\n") if top else line - 1
    below = [["" if c in missing else c for c in row[2]] for row in rows if row[0] > start]
    in_doubt = not (header or names) and is_data(top, numeric)
    if not below or (in_doubt and not names_steps(top, below)):
        raise ValueError(
            f"It seems to have no column names with a row of data below: line {line} is "
            f"{short(top)}. Give the names as names=, or the number of their line as header=."
        )
    units = UNITS.fullmatch("\t".join(below[0]))
    if is_names(below[0], numeric) and not (header or units or below[0] == top):
        raise ValueError(
            f"The first row of data looks like names: {short(below[0])}. If it is, pass "
            f"header={rows[-len(below)][0]}. If not, pass its marks as missing=."
            + (f" If they are labels, pass header={line}." if top else "")
        )

    # R quotes every label, so a bare NA is missing, and it gives its row names no heading.
    quoted = top_text.endswith('"')
    extra_cells = {cells[0] for cells in below if len(cells) == len(top) + 1 and cells[-1]}
    if quoted and rows[-1][1].startswith('"') and len(extra_cells) == len(below):
        top = ["", *top]
    names = names or top

    if not all_alike(b"\n".join([b"", head[-1], rest]), sep, top, len(names)):
        lines, rest = content.decode().split("\n"), b""
    data = data_only(split(lines, start, dialect), top, len(names), numeric, sep).encode() + rest
    data = BARE_NA.sub(b'""', data) if quoted else data
    return Body(data, dialect, names, below, quoted, preamble)
