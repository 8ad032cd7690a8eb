"""Print the built site as one PDF: `python -m booktools.pdf`, after `booktools.build`."""

import io
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urljoin

import jinja2
import yaml
from bs4 import BeautifulSoup, Tag
from playwright.sync_api import Browser
from pypdf import PdfReader

from .browser import chromium, settle
from .notebooks import ROOT

TEMPLATE = Path(__file__).parent / "templates" / "whole-book.html"
TEXT_WIDTH = 680  # px: A4, less the margins in static/print.css
FOOTER = '<div style="font: 9px sans-serif; margin: auto" class="pageNumber"></div>'
NUMBER_THE_CONTENTS = """pages => document.querySelectorAll('nav a').forEach(
    link => link.lastChild.textContent = pages[link.hash.slice(1)])"""


def reading_order() -> Iterator[tuple[str, str, bool]]:
    """Each page's name, the part that it opens (if any), and whether it is a chapter."""
    toc = yaml.safe_load((ROOT / "_toc.yml").read_text("utf-8"))
    yield toc["root"], "", True
    for part in toc["parts"]:
        for number, chapter in enumerate(part["chapters"]):
            yield chapter["file"], "" if number else part["caption"], True
            for section in chapter.get("sections", []):
                yield section["file"], "", False


def _anchor(url: str) -> str:
    """The id, in the whole book, of a page or of a place on it."""
    page, _, place = url.partition("#")
    return "--".join([*Path(page).with_suffix("").parts[-2:], unquote(place)])


def _read(path: Path) -> BeautifulSoup:
    return BeautifulSoup(path.read_text("utf-8"), "html.parser")


def _chapter(path: Path) -> Tag:
    """A page's text, with its solutions open and its links leading within the whole book."""
    url = path.as_uri()
    article = _read(path).select("article.bd-article")[0]
    for link in article.select("a.headerlink"):
        link.decompose()
    for solution in article.select("details.solution"):
        solution["open"] = ""
    for tag in article.select("[id]"):
        tag["id"] = _anchor(f"{url}#{tag['id']}")
    for tag in article.select("[src]"):
        tag["src"] = urljoin(url, str(tag["src"]))
    for link in article.select("a[href]"):
        target = urljoin(url, str(link["href"]))
        if target.startswith("file:") and target.partition("#")[0].endswith(".html"):
            link["href"] = f"#{_anchor(target)}"
        elif target.startswith("file:"):  # a download, whose path only this computer has
            link.unwrap()
    article.name = "div"
    article.attrs = {"class": "chapter", "id": _anchor(url)}
    return article


def whole_book(site: Path) -> str:
    """Every page in one HTML document, after a title page and a table of contents."""
    pages = []
    contents: list[dict[str, Any]] = []
    for name, part, is_chapter in reading_order():
        page = _chapter(site / f"{name}.html")
        pages.append(str(page))
        for heading in page.select("section > :is(h1, h2)" if is_chapter else "h1"):
            opens_chapter = is_chapter and heading.name == "h1"
            entry = {
                "part": part if opens_chapter else "",
                "level": "major" if opens_chapter else "minor",
                "anchor": heading.find_parents("section")[0]["id"],
                "heading": heading.decode_contents(),
            }
            contents.append(entry)
    config = yaml.safe_load((ROOT / "_config.yml").read_text("utf-8"))
    links = _read(site / "search.html").select("link[rel=stylesheet]")
    return jinja2.Template(TEMPLATE.read_text("utf-8"), autoescape=True).render(
        title=config["title"],
        author=config["author"],
        licence=config["sphinx"]["config"]["html_theme_options"]["extra_footer"],
        styles=[f"{site.as_uri()}/{link['href']}" for link in links],
        static=(site / "_static").as_uri(),
        contents=contents,
        pages=pages,
    )


def page_numbers(pdf: bytes) -> dict[str, int]:
    """The page on which each place that a link leads to has fallen."""
    reader = PdfReader(io.BytesIO(pdf))
    return {
        name.lstrip("/"): (reader.get_destination_page_number(place) or 0) + 1
        for name, place in reader.named_destinations.items()
    }


def write_pdf(browser: Browser, site: Path, target: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / "book.html"
        source.write_text(whole_book(site), "utf-8")
        page = browser.new_page(viewport={"width": TEXT_WIDTH, "height": 1000}, offline=True)
        page.emulate_media(media="print")
        page.set_default_timeout(1_800_000)  # ms; the whole book is one page
        page.goto(source.as_uri())
        settle(page)
        if failed := page.locator("figure.chart:not([data-state=drawn]), mjx-merror").count():
            raise SystemExit(f"{failed} charts or formulas could not be drawn.")
        # Chromium cannot refer to a page number, so a first printing finds them.
        draft = page.pdf(prefer_css_page_size=True)
        page.evaluate(NUMBER_THE_CONTENTS, page_numbers(draft))
        page.pdf(
            path=target,
            prefer_css_page_size=True,
            display_header_footer=True,
            header_template="<div></div>",
            footer_template=FOOTER,
            outline=True,
            tagged=True,
        )
        page.close()


if __name__ == "__main__":
    book = ROOT / "_build" / "cuelearn.pdf"
    with chromium() as started:
        write_pdf(started, ROOT / "_build" / "html", book)
    print(f"Wrote {book}")
