"""Account for every line below the header: it is kept, skipped with a warning, or refused."""

import csv
import re
from typing import Any

from ..._checks import short
from .columns import is_number, is_word, warn

TOTAL = "(Total|TOTAL|Sum|Mean|Average):?"
UNITS = re.compile(r"(?i)(\t+[(\[]?(k?hz|m?s|sec|db|bark|mel|erb|st|%|-)[)\]]?)+\t*")


def is_names(row: list[str], numeric: list[int]) -> bool:
    """Whether a row has more words than numbers in the columns where the table has numbers."""
    cells = [row[i] for i in numeric if i < len(row)]
    return sum(map(is_word, cells)) > sum(map(is_number, cells))


def is_second_header(row: list[str], top: list[str], numeric: list[int]) -> bool:
    if row[0].lower() not in map(str.lower, top):
        return False
    same_kind = any(map(is_number, row)) == any(map(is_number, top))
    shared_names = (set(row) & set(top)) - {""}
    return is_names(row, numeric) or (same_kind and len(shared_names) > 1)


def is_note(row: list[str], width: int) -> bool:
    comment = row[0].startswith(("#", "`"))
    prose = len(row) == 1 and " " in row[0]
    return len(row) != width and (comment or prose)


def is_total(row: list[str], numeric: list[int]) -> bool:
    labels = {cell for i, cell in enumerate(row) if i > 0 and i not in numeric}
    return bool(re.fullmatch(TOTAL, row[0])) and labels == {""}


def data_only(
    text: str, line: int, top: list[str], width: int, numeric: list[int], dialect: dict[str, Any]
) -> bytes:
    """The `text` from below `line`, less its blank rows, notes and repeats of the header, `top`."""
    lines, sep = text.rstrip("\n").split("\n"), dialect["delimiter"]
    kept, skipped, ragged = [], [], []
    reader = csv.reader((raw.strip(" ") for raw in lines), **dialect)
    end = 0
    for cells in reader:
        start, end = end, reader.line_num  # a quoted cell may run over several lines
        row = [cell.strip() for cell in cells]
        if end > start + 1 and sum(raw.count(sep) >= width - 1 > 0 for raw in lines[start:end]) > 1:
            raise ValueError(f"A quotation mark on line {line + start + 1} swallows the next rows.")
        if not any(row) or row == top:
            continue
        units = start == 0 and UNITS.fullmatch("\t".join(row))
        if units or is_note(row, width) or (end == len(lines) and is_total(row, numeric)):
            skipped.append(lines[start])
            continue
        if is_second_header(row, top, numeric):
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
    if skipped:
        warn(f"Skipped lines of notes, units or totals: {len(skipped):,} ({short(skipped)}).")
    if ragged:
        warn(f"Line {ragged[0]} has fewer cells than the header ({len(ragged):,} such in all).")
    return "\n".join(kept).encode()


def all_alike(data: bytes, sep: str, top: list[str], width: int) -> bool:
    """Whether every line is plainly a whole row, so that the slow `data_only` is not needed."""
    all_but_structure = bytes(set(range(256)) - set(f'{sep}"\n'.encode()))
    outline = data.translate(None, all_but_structure).replace(b'""', b"")
    if not data.endswith(b"\n"):
        outline += b"\n"
    whole_row = (sep * (width - 1) + "\n").encode()
    if sep == " " or outline != whole_row * outline.count(b"\n"):
        return False
    # A blank row, a total or a header shows in its first cell.
    first_cells = "|".join(["", TOTAL, *map(re.escape, top)])
    return not re.search(rf'\n"?(?!\d)(?i:{first_cells})"? *[{sep}]'.encode(), data)
