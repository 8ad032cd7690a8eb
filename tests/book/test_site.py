"""The book's own pages, opened as files with no network."""

import functools
import http.server
import re
import threading
import zipfile
from urllib.request import urlopen

import pytest
from playwright.sync_api import expect

import cuelearn_lite as cl
from booktools.browser import settle
from booktools.notebooks import BOOK, ROOT, pages, read, tagged
from cuelearn_lite.charts.renderer import MIME

pytestmark = pytest.mark.site

DEAD_SLIDERS = """async () => {
    const dead = [];
    for (const slider of document.querySelectorAll('figure.chart input[type=range]')) {
        const figure = slider.closest('figure'), picture = figure.querySelector('svg');
        const before = picture.innerHTML, start = slider.value;
        const move = async (value) => {
            slider.value = value;
            slider.dispatchEvent(new Event('input', {bubbles: true}));
            await figure.drawing.view.runAsync();
        };
        await move(start - slider.min < slider.max - start ? slider.max : slider.min);
        if (picture.innerHTML == before || /NaN/.test(picture.innerHTML)) dead.push(slider.name);
        await move(start);
    }
    return dead;
}"""
UNSET_TEXT = """() => {
    const text = document.querySelector('article.bd-article').cloneNode(true);
    text.querySelectorAll('pre, code, script, mjx-container, .cell, .sig').forEach(e => e.remove());
    return text.textContent.match(/.{0,30}(\\$|\\\\[([a-z]|\\*\\*|```|\\]\\().{0,30}/g) ?? [];
}"""


def chapter(folder, slug, suffix=".html"):
    """A chapter's file, whatever its number."""
    [path] = folder.glob(f"book/*/*-{slug}{suffix}")
    return path


@pytest.mark.parametrize("path", pages() + pages(".md"), ids=lambda path: path.stem)
def test_page(site, visit, faults, path):
    built = site / path.relative_to(ROOT).with_suffix(".html")
    assert built.stat().st_size < 1_500_000
    page = visit(built)
    cells = read(path).cells if path.suffix == ".ipynb" else []
    solutions = page.locator("details.solution:not([open]):has(.cell)")
    assert solutions.count() == sum(tagged(cell, "exercise") for cell in cells)
    page.evaluate("document.querySelectorAll('details.solution').forEach(d => d.open = true)")

    assert page.locator(".math:not(:has(mjx-container)), mjx-merror").all_inner_texts() == []
    assert page.evaluate(UNSET_TEXT) == []
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    assert page.locator("figure.chart").count() == sum(MIME in o.get("data", {}) for o in outputs)
    assert page.evaluate(DEAD_SLIDERS) == []
    assert not faults(page)


def test_the_drawers_open_and_close_after_a_tap(site, visit):
    page = visit(site / "book/welcome.html", 360, has_touch=True)
    page.locator("button.secondary-toggle").tap()
    link = page.locator("dialog[open] a[href^='#']").last
    heading = page.locator(f"{link.get_attribute('href')} > h2")
    link.tap()
    expect(page.locator("dialog[open]")).to_have_count(0)
    expect(heading).to_be_in_viewport()
    page.locator("button.primary-toggle").tap()
    expect(page.locator("dialog[open] a[href*='-cues']")).to_be_in_viewport()


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("winner", "Winner-take-all. "),
        ("Exercise 3.3", "Exercise 3.3: "),
        ("cl.fit_psychometric", "fit_psychometric("),
        ("cl.datasets.raleigh", "raleigh("),
        ("Z-SCORES", "z-score. "),
    ],
)
def test_search_lands_on_the_thing_itself(site, visit, query, text):
    page = visit(site / "search.html", 390, query=f"?q={query}")
    first = page.locator("#passages li").first
    assert len(first.locator("p").inner_text()) > 20
    with page.expect_navigation():
        first.locator("a").click()
    settle(page)
    target = page.locator(":target")
    assert target.inner_text().startswith(text)
    assert 0 <= target.bounding_box()["y"] < 750


def test_search_as_you_type_keeps_markup_as_text(site, visit, faults):
    page = visit(site / "search.html")
    field = page.locator(".bd-search-container input")
    field.fill("<img src=x> (qqq")
    expect(page.locator("#passages")).to_contain_text("Nothing found")
    field.fill("Pillai")
    expect(page.locator("#passages a[href*='-measuring']").first).to_be_visible()
    assert not faults(page)


def test_the_api_reference_lists_every_public_function_and_class(site, visit):
    page = visit(site / "book/back/api.html")
    links = page.locator("article a[href*='#cuelearn_lite']").all_inner_texts()
    listed = {link.removesuffix("()") for link in links}
    for module in [cl, cl.charts, cl.datasets]:
        assert {name for name in module.__all__ if callable(getattr(module, name))} <= listed
    page = visit(site / "book/api/listeners.html")
    expect(page.locator(".page-toc").get_by_text("fit_psychometric()")).to_be_visible()


@pytest.fixture
def served(site):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=site)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("protocol", ["file", "http"])
def test_download_saves_the_notebook(site, served, browser, protocol):
    source = chapter(ROOT, "rules", ".ipynb")
    start = served if protocol == "http" else site.as_uri()
    with browser.new_page() as page:
        page.goto(f"{start}/{chapter(site, 'rules').relative_to(site).as_posix()}")
        page.get_by_label("Download this page").hover()
        with page.expect_download() as download:
            page.get_by_role("link", name=".ipynb").click()
        assert download.value.suggested_filename == source.name
        assert download.value.path().read_text("utf-8") == source.read_text("utf-8")
        assert len(page.context.pages) == 1


def test_the_project_can_be_downloaded(site, visit):
    page = visit(site / "book/welcome.html")
    with page.expect_download() as download:
        page.locator("article a[href$='cuelearn.zip']").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        names = set(archive.namelist())
    needed = [ROOT / "Makefile", ROOT / "environment.yml", BOOK / "welcome.ipynb"]
    needed += [ROOT / "cuelearn_lite/__init__.py", ROOT / "booktools/static/charts.js"]
    assert {f"cuelearn/{path.relative_to(ROOT).as_posix()}" for path in needed} <= names


@pytest.mark.parametrize("audience", ["student", "instructor"])
def test_the_course_can_be_downloaded(site, visit, audience):
    page = visit(site / "book/back/instructors.html")
    target = page.locator(f"a[href$='cuelearn-{audience}.zip']").first.evaluate("a => a.href")
    with urlopen(target) as file, zipfile.ZipFile(file) as archive:
        assert sum(name.endswith(".ipynb") for name in archive.namelist()) == len(pages())


def test_no_page_gives_a_local_path_or_someone_elses_repository(site):
    unwanted = re.compile(f"{re.escape(str(ROOT))}/|{re.escape(str(site))}|gh/executablebooks")
    files = [*site.rglob("*.html"), site / "_static/passages.js"]
    assert [path.name for path in files if unwanted.search(path.read_text("utf-8"))] == []
