"""The book's index, made from the terms that its pages define in bold."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from myst_parser.mdit_to_docutils.base import default_slugify
from nbformat import NotebookNode

from .notebooks import BOOK, pages, read, tagged

PLACE = "<!-- The build lists the terms here. -->"
HEADING_OR_TERM = re.compile(r"^#{2,3} (?P<heading>.+)$|\*\*(?P<term>[^*]+)\*\*", re.MULTILINE)


def definitions(notebook: NotebookNode) -> Iterator[tuple[str, str]]:
    """Each bold term of the main text, with the heading that it stands under."""
    heading = ""
    for cell in notebook.cells:
        if cell.cell_type != "markdown" or tagged(cell, "exercise") or tagged(cell, "solution"):
            continue
        for found in HEADING_OR_TERM.finditer(cell.source):
            if found["heading"]:
                heading = found["heading"]
            elif not found["term"].endswith((".", ":", "?", ",", ")")):  # a label, or a link
                yield " ".join(found["term"].split()), heading


def _sort_key(term: str) -> str:
    return re.sub(r"[^a-z ]", "", term.lower()).strip() or term


def index() -> str:
    """The entries as Markdown, under their initials."""
    places: dict[str, dict[str, str]] = defaultdict(dict)
    spellings: dict[str, str] = {}
    for path in pages():
        notebook = read(path)
        page = str(int(path.stem[:2])) if path.stem[0].isdigit() else path.stem
        for term, heading in definitions(notebook):
            anchor = f"#{default_slugify(heading)}" if heading and "$" not in heading else ""
            link = f"../{path.relative_to(BOOK).as_posix()}{anchor}"
            spelling = spellings.setdefault(term.lower(), term)
            places[spelling].setdefault(page, link)
    lines = []
    for initial, terms in groupby(sorted(places, key=_sort_key), lambda t: _sort_key(t)[0].upper()):
        lines += ["", f"## {initial}", ""]
        for term in terms:
            in_order = sorted(places[term].items(), key=lambda place: (len(place[0]), place[0]))
            lines.append(f"- {term}: " + ", ".join(f"[{page}]({link})" for page, link in in_order))
    return "\n".join(lines)
