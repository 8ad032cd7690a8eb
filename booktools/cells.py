"""How a notebook's cells appear on the site: live charts, and folded code and solutions."""

import html
import json
import re
from typing import Any

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from cuelearn_lite.charts.renderer import MIME

from . import experiment
from .notebooks import tagged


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
    asserts = re.search(r"^\s*assert\b", cell.source, re.MULTILINE)
    defines = re.search("^def ", cell.source, re.MULTILINE)
    is_check = asserts and not defines and not cell.get("outputs")
    what = "check" if is_check else "code"
    prompts = {"code_prompt_show": f"Show the {what}", "code_prompt_hide": f"Hide the {what}"}
    cell.metadata["mystnb"] = prompts | cell.metadata.get("mystnb", {})


def for_the_site(source: str) -> str:
    """A notebook's JSON, as Sphinx is to read it."""
    notebook = nbformat.reads(source, as_version=4)
    for cell in notebook.cells:
        if tagged(cell, "hide-input"):
            label_fold(cell)
        if tagged(cell, "experiment"):
            cell.source = experiment.markdown()
        for output in cell.get("outputs", []):
            if MIME in output.get("data", {}):
                output.data["text/html"] = chart_html(output.data.pop(MIME))
    notebook.cells = fold_solutions(notebook.cells)
    return json.dumps(notebook)
