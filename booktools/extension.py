"""The Sphinx extension: draws charts with no network, folds solutions, offers the downloads."""

import html
import json
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

import nbformat
import vl_convert
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell
from sphinx.application import Sphinx

from cuelearn_lite.charts.renderer import MIME

from .course import AUDIENCES, write_course
from .notebooks import tagged

STATIC = Path(__file__).parent / "static"


def chart_html(spec: dict[str, Any]) -> str:
    """A chart's place in the page; static/charts.js draws it."""
    text = json.dumps(spec, separators=(",", ":"), ensure_ascii=False).replace("<", r"\u003c")
    label = html.escape(spec.get("description", ""))
    return (
        f'<figure class="chart tex2jax_ignore" aria-label="{label}">'
        f'<script type="application/json">{text}</script><div></div></figure>'
    )


def fold_solutions(cells: list[NotebookNode]) -> list[NotebookNode]:
    """Wrap each run of solution cells in <details>, after the check that the reader can run."""
    folded: list[NotebookNode] = []
    solution: list[NotebookNode] = []
    for cell in [*cells, new_markdown_cell()]:
        if tagged(cell, "solution"):
            solution.append(cell)
        elif tagged(cell, "check"):
            # Its output says that the solution passes, so that belongs with the solution.
            shown = nbformat.from_dict({**cell, "outputs": [], "id": f"{cell.id}-unrun"})
            cell.metadata.tags.append("remove-input")
            folded.append(shown)
            solution.append(cell)
        else:
            if solution:
                start = new_markdown_cell('<details class="solution"><summary>Solution</summary>')
                folded += [start, *solution, new_markdown_cell("</details>")]
                solution = []
            folded.append(cell)
    return folded[:-1]


def label_fold(cell: NotebookNode) -> None:
    """Say what a folded cell holds."""
    is_check = not cell.get("outputs") and re.search(r"^\s*assert\b", cell.source, re.MULTILINE)
    what = "check" if is_check else "code"
    prompts = {"code_prompt_show": f"Show the {what}", "code_prompt_hide": f"Hide the {what}"}
    cell.metadata["mystnb"] = prompts | cell.metadata.get("mystnb", {})


def prepare_notebook(app: Sphinx, name: str, source: list[str]) -> None:
    if not str(app.env.doc2path(name)).endswith(".ipynb"):
        return
    notebook = nbformat.reads(source[0], as_version=4)
    for cell in notebook.cells:
        if tagged(cell, "hide-input"):
            label_fold(cell)
        for output in cell.get("outputs", []):
            if MIME in output.get("data", {}):
                output.data["text/html"] = chart_html(output.data.pop(MIME))
    notebook.cells = fold_solutions(notebook.cells)
    source[0] = json.dumps(notebook)


def add_chart_scripts(app: Sphinx, name: str, template: str, context: Any, tree: Any) -> None:
    if 'class="chart ' in context.get("body", ""):
        app.add_js_file("vega.js", loading_method="defer")
        app.add_js_file("charts.js", loading_method="defer")


def write_assets(app: Sphinx) -> None:
    static = Path(app.outdir) / "_static"
    shutil.copytree(STATIC, static, dirs_exist_ok=True)
    # The bundle's own `_` would collide with the page's, were it not inside a function.
    bundle = vl_convert.javascript_bundle()  # type: ignore[call-arg]
    (static / "vega.js").write_text(f"(function(){{\n{bundle}\n}})();", "utf-8")
    with tempfile.TemporaryDirectory() as folder:
        write_course(Path(folder))
        for audience in AUDIENCES:
            shutil.make_archive(str(static / f"cuelearn-{audience}"), "zip", folder, audience)


def setup(app: Sphinx) -> dict[str, Any]:
    app.add_css_file("book.css")
    app.connect("builder-inited", write_assets)
    app.connect("source-read", prepare_notebook)
    app.connect("html-page-context", add_chart_scripts)
    return {"parallel_read_safe": True}
