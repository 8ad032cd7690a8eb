"""Measure how far each cell's numbers can move on another processor, beside what it allows.

`python -m benchmarks.tolerances [NOTEBOOK ...]` reruns copies of the notebooks with the samplers
reseeded, and the rounding of learners and optimisers disturbed. Simulated data stay as they are.
For each field that moves, it prints the number with the least room: its saved value, the SD of a
difference between two runs, the difference allowed, and their ratio (see docs/contributing.md).
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from nbclient import NotebookClient
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell
from scipy import optimize

import cuelearn_lite as cl
from booktools.compare import allowance, contents, difference
from booktools.notebooks import ROOT, missing_corpora, pages, read, write


def reseeded(sampler: Callable[..., Any], run: int) -> Callable[..., Any]:
    def call(*arguments: Any, seed: Any = None, **options: Any) -> Any:
        return sampler(*arguments, seed=np.random.default_rng(seed).spawn(run)[-1], **options)

    return call


def disturb(run: int) -> None:
    """Do the worst that other rounding can do. This is called in the notebook's kernel."""
    from cuelearn_lite.learning._tokens import Tokens
    from cuelearn_lite.overlap._sampler import calibration

    # Once two chains have parted ways, they are as different as chains with different seeds.
    for module, name in (cl, "fit_mmo"), (cl, "fit_listeners"), (calibration, "ranks"):
        setattr(module, name, reseeded(getattr(module, name), run))

    # A learner hears the same tokens, and a search starts at the same point, but for the last
    # digits. The nudge is about a thousand rounding errors, so that a few runs show what it can do.
    nudge = 1 + run * 1e-13
    draw, minimize = Tokens.draw, optimize.minimize
    Tokens.draw = lambda *arguments: draw(*arguments) * nudge
    optimize.minimize = lambda cost, start, *arguments, **options: minimize(
        cost, np.multiply(start, nudge), *arguments, **options
    )


def rerun(path: Path, run: int, folder: Path) -> NotebookNode:
    """One disturbed run of a notebook. It is kept in `folder`, and read if it is there already."""
    kept = folder / f"{path.stem}-{run}.ipynb"
    if not kept.exists():
        notebook = read(path)
        first = new_code_cell(f"from benchmarks.tolerances import disturb\ndisturb({run})")
        notebook.cells.insert(0, first)
        with tempfile.TemporaryDirectory() as scratch:
            client = NotebookClient(notebook, allow_errors=True, coalesce_streams=True)
            settings = {"PYTHONPATH": str(ROOT), "TQDM_DISABLE": "1"}
            client.execute(cwd=scratch, env=os.environ | settings)
        if first.outputs:
            sys.exit(f"The run could not be disturbed: {first.outputs}")
        write(notebook, kept)
    return read(kept)


def margins(cell: NotebookNode, reruns: list[list[NotebookNode]]) -> pd.DataFrame:
    """A row for each number that moves between a cell's saved outputs and those of its reruns."""
    tolerance = cell.metadata.get("tolerance", {})
    runs = [list(contents(outputs, loose=True)) for outputs in [cell.outputs, *reruns]]
    rows = []
    for leaves in zip(*[run for run in runs if len(run) == len(runs[0])], strict=True):
        field, saved, rounding = leaves[0]
        values = [value for _, value, _ in leaves]
        if not all(isinstance(value, float) for value in values):
            continue
        if np.ptp(values) > allowance(field, saved, rounding, {}):
            sd = np.sqrt(2) * np.std(values, ddof=1)
            allowed = allowance(field, saved, rounding, tolerance)
            rows.append((cell.id, field, saved, sd, allowed, allowed / sd))
    return pd.DataFrame(rows, columns=["cell", "field", "saved", "sd", "allowed", "ratio"])


def report(path: Path, runs: int, folder: Path) -> int:
    """Print one notebook's margins, and count the times that a rerun would have failed its test."""
    reruns = [rerun(path, run, folder) for run in range(1, runs + 1)]
    failures = 0
    for cell in read(path).cells:
        if cell.cell_type != "code":
            continue
        tolerance = cell.metadata.get("tolerance", {})
        outputs = [same.outputs for again in reruns for same in again.cells if same.id == cell.id]
        for field, numbers in margins(cell, outputs).groupby("field"):
            least = numbers.loc[numbers["ratio"].idxmin()]
            print(
                f"  {cell.id:18}{field:18}{len(numbers):6} move  at {least.saved:<9.4g}"
                f" SD {least.sd:<8.2g} allowed {least.allowed:<8.2g} ratio {least.ratio:.1f}"
            )
        if tolerance and not any(difference(cell.outputs, new, {}) for new in outputs):
            print(f"  {cell.id:18}has a tolerance, and nothing moved")
        for run, new in enumerate(outputs, 1):
            if found := difference(cell.outputs, new, tolerance):
                errors = [output.evalue for output in new if output.output_type == "error"]
                print(f"  {cell.id:18}FAILS in run {run}. {errors or found}")
                failures += 1
    return failures


if __name__ == "__main__":
    loose = [path for path in pages() if '"tolerance":' in path.read_text("utf-8")]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notebooks", nargs="*", type=Path, default=loose)
    parser.add_argument("--runs", type=int, default=8)
    parser.add_argument("--keep", type=Path, help="a folder for the reruns, to be used again")
    given = parser.parse_args()
    failed = 0
    with tempfile.TemporaryDirectory() as temporary:
        store = given.keep or Path(temporary)
        store.mkdir(parents=True, exist_ok=True)
        for page in given.notebooks:
            reason = missing_corpora(read(page).metadata.get("corpora", []))
            print(page.name, reason, flush=True)
            if not reason:
                failed += report(page, given.runs, store)
    sys.exit(failed > 0)
