"""Open a file as a table. `layout` finds its header and its rows, and `columns` their types."""

import csv
import io
import os
import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from zipfile import Path as ZipPath

import numpy as np
import pandas as pd

from ..._checks import MAX_ROWS, as_list, choice, require_columns, short, whole_number
from .columns import read_columns
from .layout import find_table

MAX_BYTES = 500_000_000
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
# Nearly any bytes pass for Windows-1252, but only other scripts give runs of accents and symbols.
GARBLED = re.compile(r"[^\0-\x7f]{3}|(?<![a-z])[^\0-\x7f]{2}(?![a-z])|[‚ƒˆ˜‰¹³]", re.I)


def _as_utf_8(path: Path, encoding: str | None) -> bytes:
    from charset_normalizer import from_path

    if encoding:
        return path.read_text(encoding).encode()
    # Given so little text to judge by, the library takes the first encoding that fits every byte.
    usual = ["utf_8", "utf_16", "cp1252"]
    match = from_path(path, cp_isolation=usual, steps=1, chunk_size=1, threshold=np.inf).best()
    if not match or (match.encoding == "cp1252" and GARBLED.search(str(match))):
        raise ValueError(f"It is not text in any of {usual}. Name its encoding=.")
    return bytes(match.raw) if match.encoding == "utf_8" else str(match).encode()


def _choose(tables: list[str], sheet: str | None) -> str:
    if sheet is None and len(tables) > 1:
        raise ValueError(f"It has several sheets of data, {short(tables)}. Choose one with sheet=.")
    choice("sheet", sheet or tables[0], tables)
    return sheet or tables[0]


def _as_shown(cell: object, mark: str) -> object:
    if isinstance(cell, float):
        return str(cell).removesuffix(".0").replace(".", mark)
    return str(cell).upper() if isinstance(cell, bool) else cell


def _sheet_as_text(path: Path, sheet: str | None, mark: str) -> str:
    """A sheet as tab-separated text, with a merged cell's value in every row that it spans."""
    from python_calamine import CalamineWorkbook

    merges = path.suffix.lower() != ".ods"  # calamine cannot see them there
    if not merges and re.search(b'rows-spanned="(?!1")', ZipPath(path, "content.xml").read_bytes()):
        raise ValueError("Merged cells cannot be read from an .ods file. Save it as .xlsx.")
    with CalamineWorkbook.from_path(path) as book:
        sheets = {s: book.get_sheet_by_name(s, load_merged_cells=merges) for s in book.sheet_names}
    tables = [name for name, cells in sheets.items() if min(cells.height, cells.width) > 1]
    chosen = sheets[_choose(tables if tables and not sheet else list(sheets), sheet)]
    rows, text = chosen.to_python(skip_empty_area=False), io.StringIO()
    for (top, left), (bottom, _) in chosen.merged_cell_ranges if merges else []:
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerows([_as_shown(cell, mark) for cell in row] for row in rows)
    return text.getvalue()


def _r_table(path: Path, sheet: str | None, names: list[str]) -> pd.DataFrame:
    import rdata

    with warnings.catch_warnings(action="ignore"):  # about classes it lacks, such as a tibble's
        saved = rdata.read_rds(path)  # which gives an .rda file's objects as a dict
    objects = saved if isinstance(saved, dict) else {path.stem: saved}
    tables = [str(name) for name, value in objects.items() if isinstance(value, pd.DataFrame)]
    if not tables:
        raise ValueError("What it holds is not a data frame.")
    table = objects[_choose(tables, sheet)].reset_index(drop=True)
    for name in table.select_dtypes("string"):
        table[name] = pd.Series(table[name].to_numpy(object, na_value=np.nan))
    return table.set_axis(list(map(str, names or table.columns)), axis=1)


def read_table(
    path: str | os.PathLike[str],
    *,
    sheet: str | None = None,
    text: str | Sequence[str] | None = None,
    decimal: str | None = None,
    sep: str | None = None,
    header: int | None = None,
    names: Sequence[str] | None = None,
    missing: str | float | Sequence[str | float] = (),
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a text table (CSV, TSV and the like), a workbook, or R's ``.rds``, ``.rda``, ``.RData``.

    Every line that could be data is in the result, or the error names the option that settles it.
    Lines above the header, such as FAVE's speaker line, are listed in ``attrs["preamble"]``.
    Among numbers, ``--undefined--``, ``NA`` and empty cells are missing. Words such as NULL stay
    words, and codes such as ``01`` keep their zeros. The limits are 500 MB and 10,000,000 rows.

    Parameters
    ----------
    sheet : str, optional
        Needed when a workbook or an R file holds several tables.
    text : str or list of str, optional
        Columns of a text table or workbook to keep as written, even if they look like numbers.
    decimal : {".", ","}, optional
        Needed when nothing in the file shows how to read a number like ``1,234``.
    sep : str, optional
        The separator, if it is not a tab, semicolon, bar, comma or run of spaces.
    header : int, optional
        The line that holds the column names, counting from 1.
    names : list of str, optional
        Column names for a file that has none. With `header`, they replace those on that line.
    missing : str, number or list, optional
        Your own marks for a missing value, such as ``"x"`` or ``-999``.
    encoding : str, optional
        Needed for text that is not UTF-8, UTF-16 or Windows-1252.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "formants.txt")
    ...     _ = path.write_text("a1;740,5;1470\\na2;770;x\\n")
    ...     cl.read_table(path, names=["token", "F1", "F2"], missing="x")
      token     F1      F2
    0    a1  740.5  1470.0
    1    a2  770.0     NaN
    """
    path, text, names = Path(path).expanduser(), as_list(text), as_list(names)
    marks = pd.Series(missing, dtype=object).astype(str).tolist()
    choice("decimal", decimal, [None, ".", ","])
    header = None if header is None else whole_number("header", header, 1, MAX_ROWS)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"It is larger than {MAX_BYTES // 10**6} MB.")
        if path.suffix.lower() in (".rds", ".rda", ".rdata"):
            table = _r_table(path, sheet, names)
        else:
            if path.suffix.lower() in WORKBOOKS:
                content, sep = _sheet_as_text(path, sheet, decimal or ".").encode(), "\t"
            else:
                content = _as_utf_8(path, encoding)
            body = find_table(content, sep, header, names, marks)
            table = read_columns(body, decimal, text, marks)
    except (OSError, MemoryError, Warning):
        raise
    except Exception as error:  # each format's library has its own errors for a damaged file
        raise ValueError(f"Cannot read {path.name}. {error}") from error
    require_columns(table, text)
    if marks:  # -999 stands for -999.0 too
        return table.mask(table.isin([*marks, *pd.to_numeric(marks, errors="coerce")]))
    return table
