"""The search index: every heading, glossary term, API entry and paragraph, with its address."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from bs4 import BeautifulSoup, Tag

HEADINGS = ["h1", "h2", "h3", "h4"]
PASSAGES = "section p, section tr, .cell_input pre"
# Solutions would be given away by an excerpt, and a row or a list of links is indexed whole.
LEFT_OUT = "details, .cell_output, .experiment, .toctree-wrapper, td, th"
GREEK = "αβγδεηθκλμνπρστφχωΔΣΦΩ"
GREEK_NAMES = (
    "alpha beta gamma delta epsilon eta theta kappa lambda mu nu pi rho sigma tau phi chi omega"
    " Delta Sigma Phi Omega"
).split()
SYMBOLS = dict(zip(GREEK_NAMES, GREEK, strict=True)) | {
    "ell": "ℓ",
    "log": "log",
    "exp": "exp",
    "sqrt": "√",
    "sum": "Σ",
    "times": "×",
    "approx": "≈",
}


def _glossary_term(passage: Tag) -> str:
    """The term that a paragraph of the glossary defines, or an empty string."""
    if passage.name == "p" and passage.strong and passage.find_parent(id="glossary"):
        return _plain(passage.strong).removesuffix(".")
    return ""


def _passages(page: Tag) -> list[Tag]:
    left_out = {id(tag) for tag in page.select(LEFT_OUT)}
    return [
        passage
        for passage in page.select(PASSAGES)
        if not any(id(parent) in left_out for parent in passage.parents)
    ]


def add_anchors(body: Tag) -> None:
    """Give each passage an id, for a search result to link to."""
    for number, passage in enumerate(_passages(body)):
        term = re.sub(r"\W+", "-", _glossary_term(passage).lower()).strip("-")
        is_free = term and not body.find(id=f"term-{term}")
        passage.attrs.setdefault("id", f"term-{term}" if is_free else f"p{number}")


def _without_tex(formula: re.Match[str]) -> str:
    """A rough reading of a formula, which is enough for an excerpt."""
    text = re.sub(r"\\([A-Za-z]+|.)", lambda command: SYMBOLS.get(command[1], " "), formula[1])
    return re.sub("[{}]", "", text).strip()


def _plain(tag: Tag) -> str:
    text = re.sub(r"\\\((.*?)\\\)", _without_tex, tag.get_text(), flags=re.DOTALL)
    return " ".join(text.split())


def _public_name(signature: Tag) -> str:
    """An API entry's name as readers type it, such as cl.datasets.raleigh."""
    return re.sub(r"^cuelearn_lite(\.data\b)?", "cl", str(signature["id"]))


def _title_over(passage: Tag) -> str:
    """The name of the API entry or the section that holds a passage."""
    for parent in passage.parents:
        if signature := parent.find("dt", class_="sig", id=True, recursive=False):
            return _public_name(signature)
        if heading := parent.find(HEADINGS, recursive=False):
            return _plain(heading)
    return ""


def _entries(article: Tag) -> Iterator[tuple[str, str, str, str]]:
    """Each place that a search can lead to, as (kind, id, title, text)."""
    for section in article.select("section[id]"):
        opening = " ".join(_plain(p) for p in section.find_all("p", recursive=False, limit=2))
        yield "heading", str(section["id"]), _plain(section.find_all(HEADINGS)[0]), opening
    for signature in article.select("dt.sig[id]"):
        summary = signature.find_next_siblings("dd")[0].p or signature
        yield "name", str(signature["id"]), _public_name(signature), _plain(summary)
    for passage in _passages(article):
        term = _glossary_term(passage)
        kind = "term" if term else "code" if passage.name == "pre" else "text"
        yield kind, str(passage["id"]), term or _title_over(passage), _plain(passage)


def write_index(site: Path, names: list[str]) -> None:
    """Index the built pages, as a script: a page opened as a file may not fetch anything else."""
    index = []
    for name in names:
        page = BeautifulSoup((site / f"{name}.html").read_text("utf-8"), "html.parser")
        article = page.select("article.bd-article")[0]
        for link in article.select("a.headerlink"):
            link.decompose()
        heading = _plain(article.select("h1")[0])
        for kind, anchor, title, text in _entries(article):
            url = f"{name}.html#{anchor}"
            index.append({"kind": kind, "url": url, "page": heading, "title": title, "text": text})
    script = f"const PASSAGES = {json.dumps(index, ensure_ascii=False)};"
    (site / "_static" / "passages.js").write_text(script, "utf-8")
