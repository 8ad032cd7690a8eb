"""Finding the book's notebooks, and reading the tags on their cells."""

import copy
import json
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

import cuelearn_lite as cl
from cuelearn_lite.charts.renderer import MIME

ROOT = Path(__file__).resolve().parents[1]
BOOK = ROOT / "book"


def pages(suffix: str = ".ipynb") -> list[Path]:
    """Every page of one kind, without JupyterLab's hidden checkpoints."""
    return sorted([*BOOK.glob(f"*{suffix}"), *BOOK.glob(f"[!.]*/*{suffix}")])


def read(path: Path) -> NotebookNode:
    return nbformat.read(path, as_version=4)


def _fold_as_tagged(metadata: dict[str, Any]) -> None:
    """JupyterLab ignores the tag `hide-input`, and folds a cell by `jupyter.source_hidden`."""
    view = metadata.pop("jupyter", {})
    view.pop("source_hidden", None)
    if "hide-input" in metadata.get("tags", []):
        view["source_hidden"] = True
    if view:
        metadata["jupyter"] = view


def write(notebook: NotebookNode, path: Path) -> None:
    """Save as Jupyter does, but with each chart on one line, so that a diff can be read."""
    notebook = copy.deepcopy(notebook)
    for cell in notebook.cells:
        _fold_as_tagged(cell.metadata)
    saved = json.loads(nbformat.writes(notebook))
    charts = {}
    for cell in saved["cells"]:
        for output in cell.get("outputs", []):
            if MIME in output.get("data", {}):
                marker = uuid.uuid4().hex
                charts[marker] = output["data"][MIME]
                output["data"][MIME] = marker
    text = json.dumps(saved, indent=1, ensure_ascii=False)
    for marker, chart in charts.items():
        line = json.dumps(chart, separators=(",", ":"), ensure_ascii=False)
        text = text.replace(f'"{marker}"', line)
    path.write_text(text + "\n", "utf-8", newline="\n")


def tagged(cell: NotebookNode, tag: str) -> bool:
    return tag in cell.metadata.get("tags", [])


def missing_corpora(keys: Iterable[str]) -> str:
    """Why these corpora cannot be had, or an empty string if they can."""
    try:
        for key in keys:
            cl.datasets.locate(key)
    except cl.datasets.CorpusUnavailable as error:
        return str(error)
    return ""
