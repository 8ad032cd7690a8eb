"""The book's charts and folded cells in JupyterLab."""

import json
import os
import secrets
import subprocess
import sys
import time

import pytest
from nbformat.v4 import new_code_cell, new_notebook
from playwright.sync_api import expect

from booktools.notebooks import pages, read, write
from cuelearn_lite.charts.renderer import MIME

pytestmark = pytest.mark.site
PATIENCE = 240_000  # ms


def test_every_chart_draws_under_a_folded_cell(browser, tmp_path):
    cells = [cell for path in pages() for cell in read(path).cells]
    outputs = [o for cell in cells for o in cell.get("outputs", []) if MIME in o.get("data", {})]
    cell = new_code_cell(
        "# Draw.\nplumbing = 1", outputs=outputs, metadata={"tags": ["hide-input"]}
    )
    write(new_notebook(cells=[cell]), tmp_path / "charts.ipynb")
    settings = tmp_path / "settings" / "@jupyterlab" / "notebook-extension"
    settings.mkdir(parents=True)
    (settings / "tracker.jupyterlab-settings").write_text('{"maxNumberOutputs": 1000}')
    folders = dict(JUPYTER_RUNTIME_DIR="run", JUPYTERLAB_SETTINGS_DIR="settings")
    folders |= dict(JUPYTERLAB_WORKSPACES_DIR="workspaces", JUPYTER_DATA_DIR="data")
    token = secrets.token_hex()
    env = os.environ | {name: str(tmp_path / folder) for name, folder in folders.items()}
    # Until a notebook has been run or trusted, JupyterLab shows the charts' pictures instead.
    trust = [sys.executable, "-m", "nbformat.sign", "charts.ipynb"]
    subprocess.run(trust, cwd=tmp_path, env=env, check=True)
    server = subprocess.Popen(
        [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1"]
        + ["--port=0", "--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
        + ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"],
        cwd=tmp_path,
        env=env | {"JUPYTER_TOKEN": token},
    )
    try:
        deadline = time.monotonic() + PATIENCE / 1000
        while not list(tmp_path.glob("run/jpserver-*.html")) and time.monotonic() < deadline:
            time.sleep(0.2)
        url = json.loads(next(tmp_path.glob("run/jpserver-*.json")).read_text())["url"]
        page = browser.new_page()
        page.goto(f"{url}lab/tree/charts.ipynb?token={token}", timeout=PATIENCE)
        drawn = page.locator(".vega-embed canvas.marks")
        expect(drawn).to_have_count(len(outputs), timeout=PATIENCE)
        expect(page.locator(".jp-OutputArea .jp-mod-error")).to_have_count(0)
        expect(page.locator(".jp-InputPlaceholder")).to_contain_text("# Draw.")
        expect(page.get_by_text("plumbing")).to_be_hidden()
        blank = """c => !c.getContext('2d').getImageData(0, 0, c.width, c.height).data
            .some(value => value != 255 && value != 0)"""
        page.wait_for_function(f"![...document.querySelectorAll('canvas.marks')].some({blank})")
        page.close()
    finally:
        server.terminate()
        server.wait()
