import os
import threading
from pathlib import Path

import joblib
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

from cuelearn_lite._parallel import run_jobs


def test_small_jobs_stay_in_this_process():
    assert run_jobs(os.getpid, [()] * 3, seconds=0.1) == [os.getpid()] * 3


def test_workers_are_used_when_asked_for_and_keep_the_order():
    assert os.getpid() not in run_jobs(os.getpid, [()] * 2, seconds=0, workers=2)
    with joblib.parallel_config(n_jobs=2):
        assert os.getpid() not in run_jobs(os.getpid, [()] * 2, seconds=0)
        assert run_jobs(pow, [(2, n) for n in range(5)], seconds=0) == [1, 2, 4, 8, 16]


def test_zero_workers_is_refused():
    with pytest.raises(ValueError, match="workers"):
        run_jobs(pow, [(2, 2)], seconds=0, workers=0)


def test_threads_share_this_process():
    def where():
        return os.getpid(), threading.get_ident()

    for process, thread in run_jobs(where, [()] * 4, seconds=0, workers=2, threads=True):
        assert process == os.getpid() and thread != threading.get_ident()


@pytest.mark.parametrize("backend", ["multiprocessing", "threading", "sequential"])
@pytest.mark.parametrize("threads", [False, True])
@pytest.mark.filterwarnings("ignore:.*fork")
def test_every_back_end_of_joblib_works(backend, threads):
    with joblib.parallel_config(backend=backend, n_jobs=2):
        assert run_jobs(pow, [(2, n) for n in range(4)], seconds=0, threads=threads) == [1, 2, 4, 8]


BARS = """
import time
from cuelearn_lite._parallel import progress, run_jobs
print("before")
with progress(3, "Waiting") as bar:
    for pause in [1.1, 0.15, 0.15]:
        run_jobs(time.sleep, [(pause,)], seconds=0)
        bar.update()
"""


def test_a_notebook_shows_one_bar_and_saves_none(monkeypatch):
    monkeypatch.delenv("TQDM_DISABLE", raising=False)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]))
    shown = []

    class Watcher(NotebookClient):
        def process_message(self, message, *others):
            if message["msg_type"].endswith("display_data"):
                shown.append(message["content"]["data"].get("text/plain", ""))
            return super().process_message(message, *others)

    notebook = Watcher(new_notebook(cells=[new_code_cell(BARS)])).execute()
    printed, bar = notebook.cells[0].outputs
    assert "Waiting" in shown[0] and "1/3" in shown[0] and "2/3" in shown[1]
    assert printed.text == "before\n"
    assert bar.data == {}
