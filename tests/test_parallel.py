import os

import joblib
import pytest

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
