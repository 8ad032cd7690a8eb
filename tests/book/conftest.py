"""The built book, a specimen page with one of everything that is hard to lay out, and a browser."""

import shutil
from pathlib import Path

import altair as alt
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from booktools.browser import chromium, settle
from booktools.build import build
from booktools.notebooks import ROOT, write
from cuelearn_lite.charts.renderer import MIME
from cuelearn_lite.charts.style import THEME

PATIENCE = 60_000  # ms
PROSE = r"""# Specimen

$$
w = \frac{\sum_i \sum_j \phi_i \phi_j (\mu_i - \mu_j)^2}{\sigma_i \sigma_j} + a + b + c, \qquad
v = a + b + c + d + e + f + g + h \tag{Eq. 6}
$$

$$ a + b + c + d + e + f + g + h + i + j + k + l + m + n + o + p + q + r + s + t + u \tag{7} $$

This paragraph comes before a check.
"""


def specimen_charts():
    table = pd.DataFrame({"x": [0, 1000, 20_000, 30_000], "y": [1, 2, 4, 3], "side": list("abab")})
    table["speaker"] = ["s1", "s2", "s3", "s4"]
    table["group"] = 2 * ["a group of listeners whose name goes on and on"] + 2 * ["the others"]
    dots = alt.Chart(table, width=230, height=120).mark_circle().encode(x="x", y="y")
    bare = dots.encode(y=alt.Y("y", axis=None))
    size = alt.param("size", 30, bind=alt.binding_range(min=10, max=90, step=1, name="Size"))
    side = alt.selection_point("side", fields=["side"], bind=alt.binding_radio(options=["a", "b"]))
    picked = alt.selection_point("picked", fields=["speaker"])
    return {
        "concat": alt.concat(dots, dots, dots, columns=2),
        "borrowed axis": dots | bare,
        "facet": dots.facet("speaker", columns=2),
        "small facets": dots.properties(width=110).encode(facet=alt.Facet("speaker", columns=4)),
        "thumbnails": dots.properties(width=110, usermeta={"thumbnails": True}).encode(
            facet=alt.Facet("speaker", columns=4)
        ),
        "grid": dots.facet(row="group", column="side"),
        "long labels": dots.encode(y="group", color="group").properties(
            width=480, title="A title that is a good deal longer than a telephone is wide"
        ),
        "controls": dots.mark_circle(size=alt.expr("size"))
        .encode(tooltip="speaker", color=alt.condition(picked, alt.value("red"), alt.value("blue")))
        .add_params(size, alt.param("size_label", expr="size + ' square px'"), picked)
        .properties(width=500),
        "radio": dots.add_params(side).transform_filter(side).properties(width=500),
    }


def specimen_notebook():
    def folded(source, *outputs):
        return new_code_cell(source, outputs=list(outputs), metadata={"tags": ["hide-input"]})

    sentence = "Here is a sentence that is much too long for a phone, about a log-odds of -3.29.\n"
    table = pd.DataFrame({f"column {i}": [1000.5, 2.25] for i in range(9)})
    printed = new_output("stream", text=sentence + table.to_string())
    cells = [
        new_markdown_cell(PROSE),
        folded("assert 1 < 2, 'the prose'"),
        new_markdown_cell("This one comes after it."),
        folded("plumbing = 1", new_output("stream", text="What the plumbing found")),
        new_code_cell(f"long_line = [{'1000, ' * 25}'its end']", outputs=[printed]),
        folded("table", new_output("display_data", {"text/html": table.to_html()})),
    ]
    for name, chart in specimen_charts().items():
        spec = chart.to_dict() | THEME | {"description": name}
        cells.append(folded("chart", new_output("display_data", {MIME: spec})))
    language = {"name": "python", "pygments_lexer": "ipython3"}
    return new_notebook(cells=cells, metadata={"language_info": language})


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    return build(tmp_path_factory.mktemp("site"))


@pytest.fixture(scope="session")
def specimen(tmp_path_factory):
    """The specimen's page, built with the book's settings as if by GitHub Actions."""
    source = tmp_path_factory.mktemp("specimen")
    shutil.copy(ROOT / "_config.yml", source)
    (source / "_toc.yml").write_text("format: jb-book\nroot: specimen\n")
    write(specimen_notebook(), source / "specimen.ipynb")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(ROOT))
        patch.setenv("GITHUB_SERVER_URL", "https://github.com")
        patch.setenv("GITHUB_REPOSITORY", "owner/name")
        return build(source, source) / "specimen.html"


@pytest.fixture(scope="session")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def visit(browser):
    """Open a file offline. Any script error, or request for anything but a file, fails the test."""
    problems, opened = [], []

    def open_page(path, width=1280, query="", **options):
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True, **options)
        opened.append(page)
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("console", lambda line: line.type == "error" and problems.append(line.text))
        page.on("request", lambda r: r.url.startswith("http") and problems.append(r.url))
        page.goto(path.as_uri() + query)
        settle(page)
        return page

    yield open_page
    for page in opened:
        page.close()
    assert problems == []


@pytest.fixture
def faults():
    """What is wrong with a page at each width and in each theme, or as it stands."""
    script = Path(__file__).with_name("faults.js").read_text("utf-8")

    def find(page, widths=(1280, 390, 360), themes=("light", "dark")):
        found = {}
        for width in widths:
            page.set_viewport_size({"width": width, "height": 800})
            settle(page)
            for theme in themes:
                page.evaluate("theme => document.documentElement.dataset.theme = theme", theme)
                found[width, theme] = page.evaluate(script)
        return {where: what for where, what in found.items() if what}

    return find
