import numpy as np
import pytest
from scipy.signal import lfilter

from cuelearn_lite._mixing import converged, mixing
from cuelearn_lite.overlap._posterior import Posterior
from cuelearn_lite.overlap._sampler.diagnostics import diagnostics, parameters

NOISE = np.random.default_rng(0).normal(size=(4, 5000))


def test_the_summary_of_an_autoregressive_chain_matches_its_theory():
    beta = 3 + lfilter([0.8], [1, -0.6], NOISE)[..., None, None]
    draws = {"beta": beta, "sigma_beta": beta, "rescor": np.ones_like(beta)}
    row = diagnostics(Posterior.from_flat(["F1"], draws, {"beta": ["Intercept"]})).iloc[0]
    assert row["ess_bulk"] == pytest.approx(20_000 * 0.4 / 1.6, rel=0.15)
    assert row[["mean", "sd", "lower", "upper"]].tolist() == pytest.approx(
        [3, 1, 1.04, 4.96], abs=0.1
    )


@pytest.mark.parametrize(
    "bad",
    [
        NOISE + np.array([[0], [0], [0], [0.5]]),
        NOISE * np.array([[1], [1], [1], [2]]),
        lfilter([1], [1, -0.99], NOISE),
        NOISE * np.nan,
    ],
    ids=["shifted", "wider", "slow", "missing"],
)
def test_one_bad_parameter_means_no_convergence(bad):
    assert converged(mixing({"good": NOISE}))
    assert not converged(mixing({"good": NOISE, "bad": bad}))


def test_a_lone_chain_is_judged_against_itself():
    assert converged(mixing({"x": NOISE[:1, 1:]}))
    assert mixing({"x": NOISE[:1] + np.linspace(0, 1, 5000)})["r_hat"].item() > 1.01


def test_parameters_are_named_feature_by_feature():
    cov = np.diag([1.0, 4, 9, 16])
    cov[1, 2] = cov[2, 1] = 3
    one = {"beta": [[1, 2], [3, 4]], "cov/s": cov, "sigma_beta": [[0, 0]], "rescor": np.eye(2)}
    one["last_effects/s"] = []
    draws = {key: np.array(value)[None, None] for key, value in one.items()}
    named = parameters(Posterior.from_flat(["F1", "F2"], draws, {"beta": "ab", "cov/s": "ab"}))
    assert {name: value.item() for name, value in named.items()} == {
        **{"b_F1_a": 1, "b_F1_b": 3, "b_F2_a": 2, "b_F2_b": 4},
        **{"sd_s__F1_a": 1, "sd_s__F1_b": 2, "sd_s__F2_a": 3, "sd_s__F2_b": 4},
        **{"cor_s__F1_b__F2_a": 0.5, "sigma_F1": 1, "sigma_F2": 1},
    }
