"""The study of tolerances moves what another processor could move, and nothing else."""

import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output

from benchmarks.tolerances import margins, report
from booktools.execute import execute
from booktools.notebooks import write

DATA = """
import cuelearn_lite as cl
tokens = cl.datasets.simulated_pin_pen(4, 20, seed=1).tokens
print(tokens["F1"].sum())
"""
FIT = """
fit = cl.fit_mmo("F1 ~ vowel", tokens, chains=2, seed=1)
print(fit.parameters()["b_F1_Intercept"].mean())
"""


def test_the_spread_is_that_of_a_difference_between_two_runs():
    saved, *reruns = ([new_output("stream", text=f"n 7, p {p}")] for p in (0.5, 0.4, 0.6))
    cell = new_code_cell(outputs=saved, metadata={"tolerance": {"abs": 0.2}})
    (row,) = margins(cell, reruns).itertuples()
    assert row.field == "p"
    assert (row.sd, row.ratio) == pytest.approx((0.1414, 1.414), rel=1e-3)


def test_draws_move_and_simulated_data_do_not(tmp_path, capsys):
    path = tmp_path / "page.ipynb"
    write(new_notebook(cells=[new_code_cell(DATA, id="data"), new_code_cell(FIT, id="fit")]), path)
    execute(path)
    assert report(path, 1, tmp_path) == 1
    assert {line.split()[0] for line in capsys.readouterr().out.splitlines()} == {"fit"}
