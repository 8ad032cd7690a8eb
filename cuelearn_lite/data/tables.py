"""Read a table as people and their tools save it."""

import csv
import io
import os
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from .._checks import MAX_ROWS, as_list, choice, require_columns, whole_number
from .layout import parse

MAX_BYTES = 500_000_000
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def _as_shown(cell: object) -> object:
    if isinstance(cell, bool):
        return str(cell).upper()
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


def _sheet_as_text(path: Path, sheet: str | None) -> tuple[str, str | None]:
    """A sheet as tab-separated text, and its decimal mark if it holds true decimals."""
    from python_calamine import CalamineWorkbook

    with CalamineWorkbook.from_path(path) as book:
        if sheet is not None:
            choice("sheet", sheet, book.sheet_names)
        wanted = book.sheet_names if sheet is None else [sheet]
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in wanted}
    filled = [name for name in wanted if sheets[name].height > 1]
    tables = [name for name in filled if sheets[name].width > 1] or filled or wanted[:1]
    if len(tables) > 1:
        raise ValueError(f"It has several sheets of data, {tables}. Choose one with sheet=.")
    rows, text = sheets[tables[0]].to_python(skip_empty_area=False), io.StringIO()
    csv.writer(text, delimiter="\t").writerows(map(_as_shown, row) for row in rows)
    decimals = any(isinstance(cell, float) and cell % 1 for row in rows for cell in row)
    return text.getvalue(), "." if decimals else None


def _read_rds(path: Path) -> pd.DataFrame:
    import rdata

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Missing constructor")  # a tibble is a data frame too
        table = rdata.read_rds(path)
    if not isinstance(table, pd.DataFrame):
        raise ValueError("It holds an R object that is not a data frame.")
    table = table.reset_index(drop=True).rename(columns=str)
    for name in table.select_dtypes("string"):
        table[name] = pd.Series(table[name].to_numpy(object, na_value=np.nan))
    return table


def read_table(
    path: str | os.PathLike[str],
    *,
    sheet: str | None = None,
    text: str | Sequence[str] | None = None,
    decimal: str | None = None,
    sep: str | None = None,
    header: int | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a text table (CSV, TSV and the like), an Excel workbook or an R ``.rds`` file.

    The separator, decimal mark and header are found from the file. Titles above the header, blank
    rows and padding are skipped, and so, with a warning, are notes, units and totals.
    In a column of numbers, ``--undefined--``, ``NA``, ``None`` and
    empty cells are missing. Words such as NULL and TRUE stay words, codes such as ``01`` keep their
    zeros, and letter case is never changed. The limits are 500 MB and 10,000,000 rows.

    Parameters
    ----------
    path : path
    sheet : str, optional
        Needed when a workbook has several sheets of data.
    text : str or list of str, optional
        Columns of a text table or workbook to keep as written, even if they look like numbers.
    decimal : {".", ","}, optional
        Needed when nothing in the file shows how to read a number like ``1,234``.
    sep : str, optional
        The separator, if it is not a tab, semicolon, bar, comma or run of spaces.
    header : int, optional
        The line that holds the column names, counting from 1.
    encoding : str, optional
        Needed for text that is not UTF-8, UTF-16 or Windows-1252.

    Returns
    -------
    DataFrame

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "vowels.csv")
    ...     _ = path.write_text("Pilot study\\n\\nspeaker;F1\\n01;512,5\\n02;--undefined--\\n")
    ...     cl.read_table(path)
      speaker     F1
    0      01  512.5
    1      02    NaN
    """
    from charset_normalizer import from_path

    path, text = Path(path).expanduser(), as_list(text)
    choice("decimal", decimal, [None, ".", ","])
    if header is not None:
        header = whole_number("header", header, 1, MAX_ROWS)
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"Cannot read {path.name}. It is larger than {MAX_BYTES // 10**6} MB.")
    try:
        if path.suffix.lower() == ".rds":
            table = _read_rds(path)
        elif path.suffix.lower() in WORKBOOKS:
            cells, mark = _sheet_as_text(path, sheet)
            table = parse(cells, "\t", header, mark or decimal, text)
        else:
            encodings = [encoding] if encoding else ["utf_8", "utf_16", "utf_16_le", "cp1252"]
            content = from_path(path, cp_isolation=encodings, threshold=1.0).best()
            if content is None:
                raise ValueError(f"It is not text in any of {encodings}. Name its encoding=.")
            if "\0" in str(content):
                raise ValueError("It holds NUL characters, so it is damaged or is not a text file.")
            table = parse(str(content), sep, header, decimal, text)
    except (OSError, MemoryError, Warning):
        raise
    except Exception as error:  # each format's reader has its own errors for a damaged file
        raise ValueError(f"Cannot read {path.name}. {error}") from error
    require_columns(table, text)
    return table
