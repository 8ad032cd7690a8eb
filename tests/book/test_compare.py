"""nbval, as this project sets it up, fails on what it should."""

import copy
import dataclasses
import os
import re
import subprocess
import sys

import nbformat
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output

import cuelearn_lite as cl
from booktools.compare import difference
from booktools.execute import execute
from booktools.notebooks import ROOT, read
from cuelearn_lite.charts.renderer import MIME

CHART = """
import altair as alt, pandas as pd, cuelearn_lite as cl
cl.charts.setup()
alt.Chart(pd.DataFrame({"x": [1.0, 2.0], "y": [0.25, 0.5]})).mark_line().encode(x="x", y="y")
"""
BAR = """
import time
from cuelearn_lite._parallel import run_jobs
done = run_jobs(time.sleep, [(0.6,)] * 2, seconds=0, label="Sleeping")
"""


def test_nbval_fails_on_a_changed_number_changed_chart_or_cleared_notebook(tmp_path):
    same = tmp_path / "same.ipynb"
    cells = [new_code_cell(code) for code in ["print('shift', 0.88, 'ms')", CHART, BAR]]
    nbformat.write(new_notebook(cells=cells), same)
    assert execute(same) == "saved"
    assert read(same).cells[2].outputs == []
    copies = {name: copy.deepcopy(read(same)) for name in ["number", "chart", "cleared", "corpus"]}
    for notebook in copies.values():
        del notebook.cells[2]
    copies["number"].cells[0].outputs[0].text = "shift 0.89 ms\n"
    (rows,) = copies["chart"].cells[1].outputs[0].data[MIME]["datasets"].values()
    rows[1]["y"] = 0.501
    for cell in copies["cleared"].cells:
        cell.update(outputs=[], execution_count=None)
    copies["corpus"].metadata["corpora"] = ["raleigh"]
    for name, notebook in copies.items():
        nbformat.write(notebook, tmp_path / f"{name}.ipynb")

    empty = str(tmp_path / "empty")
    offline = dict(CUELEARN_OFFLINE="1", CUELEARN_DATA=empty, CUELEARN_CACHE=empty)
    run = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "booktools.plugin", "--nbval", "-rsf"]
        + ["--nbval-current-env", "--color=no"],
        cwd=tmp_path,
        env=os.environ | offline | {"PYTHONPATH": str(ROOT)},
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    assert set(re.findall(r"FAILED (\w+)\.ipynb::Cell (\d)", run.stdout)) == {
        ("number", "0"),
        ("chart", "1"),
        ("cleared", "0"),
        ("cleared", "1"),
    }
    assert "4 failed, 5 passed, 2 skipped" in run.stdout
    assert re.search(r"SKIPPED.*corpus\.ipynb.*Raleigh", run.stdout)


def printed(text):
    return [new_output("stream", name="stdout", text=text)]


@pytest.mark.parametrize(
    "saved, new, tolerance, agree",
    [
        ("p = 0.81", "p = 0.8100000001", {}, True),
        ("p = -0.00", "p =  0.00", {}, True),
        ("p = 0.81", "p = 0.82", {}, False),
        ("p = 0.81", "p = -0.81", {"abs": 0.03}, False),
        ("p = 0.81", "p = 0.83", {"abs": 0.03}, True),
        ("p = 0.81", "p = 0.85", {"abs": 0.03}, False),
        ("p = 0.81", "p = nan", {"abs": 0.03}, False),
        ("p = 0.81", "q = 0.81", {"abs": 0.03}, False),
        ("p = 0.81", "p = 0.81\nand more", {"abs": 0.03}, False),
        ("ESS 1,020", "ESS 980", {"rel": 0.1}, True),
        ("6,422 tokens, ESS 1,020", "6,422 tokens, ESS 980", {"fields": {"ESS": 50}}, True),
        ("6,422 tokens, ESS 1,020", "6,421 tokens, ESS 980", {"fields": {"ESS": 50}}, False),
        ("R-hat: 1.002 to 1.004", "R-hat: 1.003 to 1.004", {"fields": {"R-hat": 0.01}}, True),
        ("R-hat: 1.002 to 1.004", "R-hat: 1.002 to 1.005", {"fields": {"R-hat": 0.01}}, False),
        ("ral130", "ral135", {"rel": 0.1}, False),
    ],
)
def test_words_match_exactly_and_numbers_within_tolerance(saved, new, tolerance, agree):
    assert (not difference(printed(saved), printed(new), tolerance)) == agree


def test_a_missing_or_extra_output_is_a_difference():
    assert difference(printed("1"), [], {})
    assert difference([], printed("1"), {})


def test_a_column_can_have_its_own_tolerance():
    def table(p, shift):
        frame = pd.DataFrame({"p": [p], "shift": [shift]})
        data = {"text/html": frame.to_html(), "text/plain": repr(frame)}
        return [new_output("display_data", data=data)]

    tolerance = {"abs": 0.03, "fields": {"shift": 1}}
    assert not difference(table(0.5, 9.0), table(0.52, 9.9), tolerance)
    assert "p: saved 0.5" in difference(table(0.5, 9.0), table(0.6, 9.0), tolerance)


def test_sounds_and_spectrograms_may_differ_by_rounding_and_no_more():
    def shown(sound):
        data = {"text/html": sound._repr_html_(), MIME: cl.charts.spectrogram(sound).to_dict()}
        return [new_output("display_data", {mime: data[mime]}) for mime in data]

    def picture(sound):
        layers = shown(sound)[1].data[MIME]["datasets"].values()
        [url] = [rows[0]["url"] for rows in layers if "url" in rows[0]]
        return [new_output("display_data", {MIME: {"url": url}})]

    saved = cl.sound.vowel(450, label="same")
    rounded = dataclasses.replace(saved, samples=cl.sound.vowel(450.01).samples)
    changed = dataclasses.replace(saved, samples=cl.sound.vowel(455).samples)
    for view in [lambda sound: shown(sound)[:1], picture]:
        assert view(saved) != view(rounded)
        assert difference(view(saved), view(rounded), {}) == ""
        assert "sample or pixel" in difference(view(saved), view(changed), {})
