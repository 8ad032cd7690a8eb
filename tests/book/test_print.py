"""A page printed from the browser, and the whole book as a PDF."""

import io
import re

import pytest
from pypdf import PdfReader

from booktools import pdf
from booktools.notebooks import pages

pytestmark = pytest.mark.site
TEXT_COLOUR = re.compile(rb"([\d.]+) ([\d.]+) ([\d.]+) rg\b(?:(?! rg\b).)*?\bBT\b", re.DOTALL)


@pytest.mark.parametrize("width", [1280, 360])
def test_a_dark_page_prints_dark_on_white_with_nothing_cut_off(specimen, visit, width):
    page = visit(specimen, width, color_scheme="dark")
    sheets = PdfReader(io.BytesIO(page.pdf(format="A4"))).pages
    text = " ".join(" ".join(sheet.extract_text() for sheet in sheets).split())
    for kept in ["its end", "-3.29.", "column 8", "(Eq. 6)", "plumbing found", "telephone"]:
        assert kept in text
    for left_out in ["Show the", "plumbing = 1", "Scroll sideways"]:
        assert left_out not in text
    colours = TEXT_COLOUR.findall(sheets[0].get_contents().get_data())
    assert colours and max(min(map(float, rgb)) for rgb in colours) < 0.5
    assert page.locator("html").get_attribute("data-theme") == "dark"


def test_the_pdf_has_true_contents_charts_and_mathematics(site, browser, tmp_path, monkeypatch):
    # Every page is gathered, but to save minutes only a few are printed.
    assert pdf.whole_book(site).count('<div class="chapter"') == len(pages() + pages(".md"))
    few = [page for page in pdf.reading_order() if page[0].endswith(("welcome", "-cues", "-rules"))]
    monkeypatch.setattr(pdf, "reading_order", lambda: few)
    pdf.write_pdf(browser, site, tmp_path / "book.pdf")

    book = PdfReader(tmp_path / "book.pdf")
    sheets = [sheet.extract_text() for sheet in book.pages]
    contents, *chapters = [entry for entry in book.outline if not isinstance(entry, list)]
    assert (contents.title, len(chapters)) == ("Contents", 3)
    for chapter in chapters:
        start = book.get_destination_page_number(chapter)
        assert f"{chapter.title} {start + 1}" in sheets[1].splitlines()
    text = "".join(sheets)
    assert "Least possible error" in text  # in the welcome page's chart
    assert "∂" in text and r"\partial" not in text
    assert b"file://" not in (tmp_path / "book.pdf").read_bytes()
