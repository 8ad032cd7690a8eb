from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from cuelearn_lite.overlap._sampler import chains
from cuelearn_lite.overlap._sampler.calibration import PRIORS, calibrated, ranks, uniformity
from cuelearn_lite.overlap._sampler.update import PathUpdate


@pytest.mark.parametrize(
    ("modelled_sigma", "correlated", "shared"),
    [(False, True, True), (True, True, False), (True, False, True)],
)
def test_the_sampler_is_calibrated(modelled_sigma, correlated, shared):
    table = ranks(
        modelled_sigma, fits=100, thin=5, correlated=correlated, shared_scale=shared, seed=1
    )
    assert calibrated(table), uniformity(table).nsmallest(3)


@pytest.mark.parametrize(("modelled_sigma", "tilt_by"), [(False, "sets"), (True, "vowel")])
def test_the_sampler_is_calibrated_with_a_tilt_for_each_cell(modelled_sigma, tilt_by):
    table = ranks(modelled_sigma, fits=60, thin=4, tilt_by=tilt_by, seed=1)
    assert calibrated(table), uniformity(table).nsmallest(3)


def test_calibration_catches_a_wrong_prior():
    assert not calibrated(ranks(False, fits=100, thin=2, assumed=replace(PRIORS, sd=1.5), seed=1))


def test_calibration_catches_a_sampler_that_overrates_the_data(monkeypatch):
    def counted_twice(path, P, h, *rest):
        return PathUpdate(path, 2 * P, 2 * h, *rest)

    monkeypatch.setattr(chains, "PathUpdate", counted_twice)
    assert not calibrated(ranks(False, fits=100, thin=2, seed=1))


def test_uniform_ranks_seldom_fail_and_lopsided_ones_do():
    rng = np.random.default_rng(0)
    assert sum(calibrated(pd.DataFrame(rng.integers(0, 40, (100, 5)))) for _ in range(100)) >= 96
    assert not calibrated(pd.DataFrame(rng.integers(0, 30, (100, 5))))
