"""The Sphinx extension, which calls the other modules at each stage of a build."""

import shutil
from pathlib import Path
from typing import Any

import vl_convert
from bs4 import BeautifulSoup
from sphinx.application import Sphinx
from sphinx.config import Config

from . import cells, downloads, experiment, reflow, repository, search, terms

HERE = Path(__file__).parent


def configure(app: Sphinx, config: Config) -> None:
    config.templates_path.insert(0, str(HERE / "templates"))
    config.html_theme_options.update(repository.theme_options(Path(app.srcdir)))


def write_assets(app: Sphinx) -> None:
    static = Path(app.outdir) / "_static"
    shutil.copytree(HERE / "static", static, dirs_exist_ok=True)
    # The bundle's own `_` would collide with the page's, were it not inside a function.
    bundle = vl_convert.javascript_bundle()  # type: ignore[call-arg]
    (static / "vega.js").write_text(f"(function(){{\n{bundle}\n}})();", "utf-8")
    experiment.write_stimuli(static)


def prepare_page(app: Sphinx, name: str, source: list[str]) -> None:
    if str(app.env.doc2path(name)).endswith(".ipynb"):
        source[0] = cells.for_the_site(source[0])
    elif terms.PLACE in source[0]:
        source[0] = source[0].replace(terms.PLACE, terms.index())


def finish_page(app: Sphinx, name: str, template: str, context: Any, tree: Any) -> None:
    if "body" not in context:
        return
    body = BeautifulSoup(context["body"], "html.parser")
    reflow.split_equations(body)
    reflow.mark_sentences(body)
    search.add_anchors(body)
    context["body"] = str(body)
    if body.select_one("figure.chart"):
        for script in ["vega.js", "layout.js", "charts.js"]:
            app.add_js_file(script, loading_method="defer")
    if body.select_one(".experiment"):
        app.add_css_file("experiment.css")
        for script in ["experiment-design.js", "experiment.js"]:
            app.add_js_file(script, loading_method="defer")


def finish_site(app: Sphinx, error: Exception | None) -> None:
    if error:
        return
    site = Path(app.outdir)
    search.write_index(site, sorted(app.env.found_docs))
    downloads.write_project(Path(app.srcdir), site / "_static" / "cuelearn.zip")
    downloads.write_courses(site / "_static")
    downloads.wrap_sources(site)


def setup(app: Sphinx) -> dict[str, Any]:
    app.add_css_file("book.css")
    app.add_css_file("print.css", media="print")
    app.add_js_file("page.js", loading_method="defer")
    app.connect("config-inited", configure)
    app.connect("builder-inited", write_assets)
    app.connect("source-read", prepare_page)
    app.connect("html-page-context", finish_page)
    app.connect("build-finished", finish_site)
    return {"parallel_read_safe": True}
