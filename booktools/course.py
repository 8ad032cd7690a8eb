"""Write student and instructor copies of the chapters: `python -m booktools.course FOLDER`."""

import argparse
import copy
import re
import shutil
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

from .notebooks import BOOK, pages, read, tagged, write

AUDIENCES = ["student", "instructor"]
GLOSSARY_AND_REFERENCES = ["notation.md", "references.md"]
LINK = re.compile(r"\[([^\]]+)\]\((?!https?:)([^)#]+\.md)(#[^)]*)?\)")


def for_students(notebook: NotebookNode) -> NotebookNode:
    """The chapter without its solutions, and with room for an answer to each exercise."""
    cells = []
    following = [*notebook.cells[1:], new_markdown_cell()]
    for cell, after in zip(copy.deepcopy(notebook.cells), following, strict=True):
        if tagged(cell, "solution"):
            continue
        if tagged(cell, "check"):
            # It fails until the exercise is done, which must not stop "Run All".
            cell.metadata.tags.append("raises-exception")
            cell.update(outputs=[], execution_count=None)
        cells.append(cell)
        if tagged(after, "solution") and not tagged(cell, "stub"):
            cells.append(new_markdown_cell("*Your answer:*", id=f"{cell.id}-answer"))
            cells.append(new_code_cell("# Try it here.", id=f"{cell.id}-code-answer"))
    return nbformat.from_dict({**notebook, "cells": cells})


def for_instructors(notebook: NotebookNode) -> NotebookNode:
    """The whole chapter, with each solution labelled."""
    notebook = copy.deepcopy(notebook)
    for before, cell in zip(notebook.cells, notebook.cells[1:], strict=False):
        if tagged(cell, "solution") and not tagged(before, "solution"):
            cell.source = f"**Solution**\n\n{cell.source}"
    return notebook


def _without_dead_links(text: str) -> str:
    """Pages that only the site has are named, not linked."""
    return LINK.sub(lambda m: m[0] if Path(m[2]).name in GLOSSARY_AND_REFERENCES else m[1], text)


def write_course(folder: Path) -> None:
    """Write both sets, laid out like the book so that links between chapters work."""
    for audience, convert in zip(AUDIENCES, [for_students, for_instructors], strict=True):
        shutil.copytree(BOOK / "figures", folder / audience / "figures")
        for path in [*pages(), *(p for p in pages(".md") if p.name in GLOSSARY_AND_REFERENCES)]:
            target = folder / audience / path.relative_to(BOOK)
            target.parent.mkdir(parents=True, exist_ok=True)
            if path.suffix == ".md":
                target.write_text(_without_dead_links(path.read_text("utf-8")), "utf-8")
                continue
            notebook = convert(read(path))
            for cell in notebook.cells:
                if cell.cell_type == "markdown":
                    cell.source = _without_dead_links(cell.source)
            write(notebook, target)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    destination = parser.parse_args().folder
    if taken := [name for name in AUDIENCES if (destination / name).exists()]:
        parser.error(f"{destination / taken[0]} exists and may hold someone's work: move it first.")
    write_course(destination)
    print(f"Wrote {destination / 'student'} and {destination / 'instructor'}")
