"""A page printed from the browser, and the whole book as a PDF."""

import io
import re

import pytest
from pypdf import PdfReader

from booktools.notebooks import pages
from booktools.pdf import write_pdf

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


def test_the_whole_book_has_true_contents_charts_and_mathematics(site, browser, tmp_path):
    write_pdf(browser, site, tmp_path / "book.pdf")
    book = PdfReader(tmp_path / "book.pdf")
    starts = {
        entry.title: book.get_destination_page_number(entry)
        for entry in book.outline
        if not isinstance(entry, list)
    }
    assert len(starts) == 1 + len(pages() + pages(".md"))  # one more for the contents
    contents = "\n".join(sheet.extract_text() for sheet in book.pages[1 : starts["Welcome"]])
    chapters = {title: start for title, start in starts.items() if title[0].isdigit()}
    assert len(chapters) >= 15
    for title, start in chapters.items():
        number = title.split()[0]
        assert re.search(rf"^{re.escape(number)} .*\D{start + 1}$", contents, re.MULTILINE), title

    assert "Least possible error" in book.pages[starts["Welcome"]].extract_text()  # in a chart
    notation = book.pages[starts["Notation and glossary"]]
    fonts = [font.get_object() for font in notation["/Resources"]["/Font"].values()]
    assert "MJX" in str([font.get("/FontDescriptor", font).get_object() for font in fonts])
    assert b"file://" not in (tmp_path / "book.pdf").read_bytes()
