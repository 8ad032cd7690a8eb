import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

import cuelearn_lite as cl
from cuelearn_lite._mixing import converged
from cuelearn_lite.overlap._sampler import run
from cuelearn_lite.overlap._sampler.inputs import Design, Grouping, Predictor

REFERENCE = Path(__file__).parents[2] / "reference"


def simulate(n=600, speakers=12, d=2, sigma=False):
    rng = np.random.default_rng(0)
    X = np.column_stack([np.ones(n), rng.normal(size=n)])
    speaker, word = rng.integers(0, speakers, n), rng.integers(0, 20, n)
    u = rng.normal(0, 0.5, (speakers, 2, d))
    Y = X.sum(axis=1)[:, None] + np.einsum("nq,nqd->nd", X, u[speaker]) + rng.normal(size=(n, d))
    groups = (
        Grouping("speaker", speaker, X, tuple(range(speakers)), ("1", "x")),
        Grouping("word", word, X[:, :1], tuple(range(20)), ("1",)),
    )
    predictor = Predictor(X, ("1", "x"), groups)
    spread = replace(predictor, groups=groups[:1]) if sigma else None
    return Design(Y, ("F1", "F2", "F3")[:d], predictor, spread)


def sample(design, **options):
    return run.sample(design, **options).flat_draws()


@pytest.mark.corpus("raleigh")
def test_every_parameter_agrees_with_brms_and_mixes_well():
    rows = json.loads((REFERENCE / "raleigh_50_rows.json").read_text())
    key = pd.DataFrame(json.loads((REFERENCE / "raleigh_minimal.json").read_text())["parameters"]).T
    formula = "F1 + F2 ~ context*vowel + (1|word) + (1 + context*vowel|speaker)"
    tokens = cl.datasets.raleigh().iloc[rows]
    ours = cl.fit_mmo(formula, tokens, coding="treatment", outliers="keep", seed=1).diagnostics()
    ours.index = [re.sub(r"[][]", "", name).replace("ɛ", "e") for name in ours["parameter"]]
    assert converged(ours)
    assert ours["ess_bulk"].min() > 1000
    error = (ours.loc[key.index, key.columns] - key).abs().div(key["sd"], axis=0).max()
    assert (error < pd.Series({"mean": 0.12, "sd": 0.15, "lower": 0.4, "upper": 0.5})).all()


def test_a_plain_regression_has_its_textbook_posterior():
    design = simulate(n=15, d=1)
    design = replace(design, mean=replace(design.mean, groups=()))
    draws = sample(design, priors=cl.Priors(fixed=1e4, sigma_fixed=1e4), draws=2000, seed=1)
    ols = sm.OLS(design.Y[:, 0], design.mean.X).fit()
    slope, sigma = draws["beta"][:, ::4, 1, 0].ravel(), np.exp(draws["sigma_beta"][:, ::4].ravel())
    assert stats.kstest((slope - ols.params[1]) / ols.bse[1], stats.t(13).cdf).pvalue > 1e-3
    assert stats.kstest(ols.ssr / sigma**2, stats.chi2(13).cdf).pvalue > 1e-3


@pytest.mark.filterwarnings("ignore::statsmodels.tools.sm_exceptions.ConvergenceWarning")
def test_with_many_speakers_the_posterior_centres_on_reml():
    design = simulate(n=3000, speakers=150, d=1)
    speaker = design.mean.groups[0]
    design = replace(design, mean=replace(design.mean, groups=(speaker,)))
    draws = sample(design, keep=["speaker"], draws=300, seed=1)
    reml = sm.MixedLM(design.Y[:, 0], design.mean.X, speaker.index, speaker.Z).fit()
    np.testing.assert_allclose(draws["beta"].mean(axis=(0, 1))[:, 0], reml.fe_params, atol=0.007)
    np.testing.assert_allclose(draws["beta"].std(axis=(0, 1))[:, 0], reml.bse_fe, rtol=0.1)
    np.testing.assert_allclose(draws["cov/speaker"].mean(axis=(0, 1)), reml.cov_re, atol=0.015)
    effects = draws["effects/speaker"].mean(axis=(0, 1))[..., 0]
    np.testing.assert_allclose(effects, list(reml.random_effects.values()), atol=0.04)


def test_shifting_and_rescaling_features_and_covariates_changes_no_prediction():
    plain = simulate(n=300, sigma=True)
    X, scale = plain.mean.X @ [[1, 1990], [0, 10]], np.array([100, 1e-3])
    speaker, word = plain.mean.groups
    mean = Predictor(X, ("1", "x"), (replace(speaker, Z=X), word))
    moved = Design(
        (plain.Y + 20) * scale, plain.features, mean, replace(mean, groups=mean.groups[:1])
    )
    results = []
    for design, unit, shift in (plain, np.ones(2), 0), (moved, scale, 20):
        draws, x = sample(design, keep=["speaker"], draws=150, seed=1), design.mean.X[0]
        by_feature = np.kron(np.eye(2), x)
        values = [
            x @ (draws["beta"] + draws["effects/speaker"][:, :, 0]) / unit - shift,
            x @ (draws["sigma_beta"] + draws["sigma_effects/speaker"][:, :, 0]) - np.log(unit),
            np.sqrt((by_feature @ draws["cov/speaker"] @ by_feature.T).diagonal(0, 2, 3)) / unit,
            np.sqrt((by_feature @ draws["sigma_cov/speaker"] @ by_feature.T).diagonal(0, 2, 3)),
        ]
        results.append(np.concatenate(values, axis=2).reshape(-1, 8))
    gap = results[0].mean(axis=0) - results[1].mean(axis=0)
    assert np.abs(gap / results[0].std(axis=0)).max() < 0.35
    np.testing.assert_allclose(results[0].std(axis=0), results[1].std(axis=0), rtol=0.35)


def test_the_arrays_have_their_documented_shapes():
    design = simulate(n=200, d=3, sigma=True)
    draws = sample(design, correlated=False, keep=["speaker"], chains=2, draws=260, seed=1)
    assert {key: value.shape[1:] for key, value in draws.items()} == {
        "rescor": (260, 3, 3),
        **dict.fromkeys(["beta", "sigma_beta"], (260, 2, 3)),
        **dict.fromkeys(["cov/speaker", "sigma_cov/speaker"], (260, 6, 6)),
        **dict.fromkeys(["effects/speaker", "sigma_effects/speaker"], (260, 12, 2, 3)),
        **dict.fromkeys(["last_effects/speaker", "last_sigma_effects/speaker"], (25, 12, 2, 3)),
        "cov/word": (260, 3, 3),
        "last_effects/word": (25, 20, 1, 3),
    }
    np.testing.assert_array_equal(draws["last_effects/speaker"], draws["effects/speaker"][:, -25:])
    for key, q in ("cov/speaker", 2), ("sigma_cov/speaker", 2), ("cov/word", 1), ("rescor", 1):
        assert ((draws[key] != 0) == np.kron(np.eye(3), np.ones((q, q)))).all()


def test_sampling_goes_on_until_it_has_converged_but_no_further_than_the_cap(monkeypatch):
    monkeypatch.setattr(run, "FIRST_LOOK", 40)
    monkeypatch.setattr(run, "ROUND", 20)
    design = simulate(d=1)
    draws = run.sample(design, seed=1)
    assert 40 < draws.shape[1] < 10_000
    assert converged(draws.mixing)
    capped = run.sample(design, max_draws=50, seed=1)
    assert capped.shape[1] == 50
    assert not converged(capped.mixing)


def test_a_seed_gives_the_same_draws_for_any_number_of_workers(monkeypatch):
    monkeypatch.setattr(run, "ROUND", 10)
    design = simulate(n=200, sigma=True)
    one, two = (sample(design, chains=5, draws=30, seed=1, workers=w) for w in (1, 2))
    for key in one:
        np.testing.assert_array_equal(one[key], two[key])
    assert len(np.unique(one["beta"][:, -1, 0, 0])) == 5


def test_modelled_sigma_mixes_with_three_tokens_a_cell():
    rng = np.random.default_rng(0)
    labels = {
        name: rng.choice(list(levels), 80)
        for name, levels in [("s", "abcdef"), ("v", "ie"), ("c", "on")]
    }
    tokens = pd.DataFrame(labels).assign(F1=rng.normal(size=80))
    terms = "v*c + (1 + v*c|s)"
    assert cl.fit_mmo(f"F1 ~ {terms}", tokens, sigma=terms, max_draws=4000, seed=1).converged


@pytest.mark.parametrize("sigma", [False, True])
def test_a_feature_that_its_groups_explain_exactly_is_refused_by_name(sigma):
    design = simulate(n=200, sigma=sigma)
    design.Y[:, 1] = np.sqrt(design.mean.groups[0].index)
    with pytest.raises(ValueError, match="residual SD of 'F2' fell to zero"):
        sample(design, draws=100, seed=1)


@pytest.mark.parametrize("bad", [{"chains": 0}, {"draws": 2.5}, {"max_draws": 10**9}])
def test_impossible_counts_are_refused_by_name(bad):
    with pytest.raises(ValueError, match=f"{next(iter(bad))} must be a whole number"):
        sample(simulate(), **bad)
