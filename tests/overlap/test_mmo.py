"""`fit_mmo` against brms, NumPyro and the published values."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cuelearn_lite as cl
from benchmarks.labels import affinities, few_tokens

REFERENCE = Path(__file__).parents[1] / "reference"
SPEAKERS = "(1 + context*vowel|speaker)"
MINIMAL = f"F1 + F2 ~ context*vowel + (1|word) + {SPEAKERS}"
EXPANDED = (
    "F1 + F2 ~ context*vowel*log_duration + (1|word:following_cons) + (1|following_cons)"
    f" + {SPEAKERS}"
)
SIGMA = f"context*vowel + {SPEAKERS}"


def key(name):
    return json.loads((REFERENCE / f"{name}.json").read_text())


def published(method):
    table = pd.read_csv(REFERENCE / "published_dialects.csv").query("dialect == 'North America'")
    return table[table.method == method].set_index("context").BA[["oral", "nasal"]]


@pytest.mark.corpus("raleigh")
@pytest.mark.parametrize("name, sigma", [("minimal", None), ("modelled_sigma", SIGMA)])
def test_raleigh_agrees_with_the_reference_posterior(name, sigma):
    vowels = cl.datasets.raleigh().iloc[key("raleigh_50_rows")]
    fit = cl.fit_mmo(MINIMAL, vowels, sigma=sigma, coding="treatment", seed=1)
    reference = key(f"raleigh_{name}")
    assert fit.converged
    average = cl.summarise(fit.overlap("vowel", ["context"])).assign(speaker="average")
    found = pd.concat([average, cl.summarise(fit.overlap("vowel", ["speaker", "context"]))])
    cells = {(cell["speaker"], cell["context"]): cell for cell in reference["overlap"]}
    assert len(found) == 2 * len(cells)
    for row in found.itertuples():
        expected = cells[row.speaker, row.context][row.measure]
        assert row.estimate == pytest.approx(expected["mean"], abs=0.015)
        assert [row.lower, row.upper] == pytest.approx(
            [expected["lower"], expected["upper"]], abs=0.03
        )
    means = fit.diagnostics().set_index("parameter")["mean"]
    for parameter, expected in reference.get("parameters", {}).items():
        ours = parameter.replace("nasal", "[nasal]").replace("vowele", "vowel[ɛ]")
        assert means[ours] == pytest.approx(expected["mean"], abs=0.2 * expected["sd"])


@pytest.mark.corpus("north_america")
def test_north_america_raw_and_averaged_agree_with_the_paper():
    raw = cl.datasets.dialect("North America")
    words = raw.groupby(["speaker", "context", "vowel", "word"], observed=True)[["F1", "F2"]]
    for method, tokens in {"raw": raw, "averaged": words.mean().reset_index()}.items():
        found = cl.empirical_overlap(
            tokens, ["F1", "F2"], "vowel", by=["speaker", "context"], measures=["bhattacharyya_kde"]
        )
        means = found.groupby("context", observed=True).bhattacharyya_kde.mean()
        assert np.allclose(means, published(method), atol=0.002, rtol=0)


@pytest.mark.corpus("north_america")
@pytest.mark.parametrize(
    "method, formula, sigma", [("minimal", MINIMAL, None), ("expanded", EXPANDED, SIGMA)]
)
def test_north_america_modelled_agrees_with_the_paper(method, formula, sigma):
    vowels = cl.datasets.dialect("North America")
    fit = cl.fit_mmo(formula, vowels, sigma=sigma, coding="helmert", seed=1)
    assert fit.converged
    found = cl.summarise(fit.overlap("vowel", "context", measures="bhattacharyya_kde", seed=1))
    assert np.allclose(found.estimate, published(method), atol=0.03, rtol=0)


@pytest.mark.filterwarnings("ignore::cuelearn_lite.ConvergenceWarning")
@pytest.mark.parametrize("sigma", [None, "vowel + (1|speaker)"])
def test_overlap_does_not_depend_on_units(sigma):
    z = cl.datasets.simulated_pin_pen(speakers=6, tokens=60).tokens
    hertz = z.assign(F1=550 + 90 * z.F1, F2=1700 + 300 * z.F2)
    found = []
    for data in (z, hertz, hertz.assign(F1=hertz.F1 / 1000, F2=hertz.F2 * -40)):
        fit = cl.fit_mmo(MINIMAL, data, sigma=sigma, draws=200, seed=len(found))
        overlap = fit.overlap("vowel", ["speaker", "context"], measures="bhattacharyya")
        found.append(cl.summarise(overlap).estimate)
    assert np.ptp(found, axis=0).max() < 0.03


def test_overlap_does_not_depend_on_the_order_of_levels():
    """With four speakers and five tokens a cell, the priors have much to say."""
    tokens = few_tokens(levels=3, speakers=4, tokens=5, seed=0)
    orders = [0, 1, 2], [2, 0, 1]
    # With this many draws, the Monte Carlo SD of a difference is at most 0.004.
    first, second = (affinities(tokens, order, draws=6000, seed=1) for order in orders)
    assert (first - second).abs().max() < 0.015


@pytest.fixture(scope="module")
def hertz():
    """2,000 tokens from ten speakers, with a true BA of 0.46."""
    rng, n = np.random.default_rng(0), 2000
    vowel, speaker = rng.integers(2, size=n), rng.integers(10, size=n)
    F1 = 450 + 125 * vowel + rng.normal(0, 30, 10)[speaker] + rng.normal(0, 50, n)
    table = {"F1": F1, "F2": rng.normal(1900, 120, n), "vowel": np.array(["ɪ", "ɛ"])[vowel]}
    table |= {"speaker": speaker, "word": 2 * rng.integers(150, size=n) + vowel}
    return pd.DataFrame(table, index=[f"token {i}" for i in range(n)])


@pytest.mark.filterwarnings("ignore::cuelearn_lite.ConvergenceWarning")
@pytest.mark.parametrize("fault", ["9999", "F2 as F1"])
def test_gross_errors_are_set_aside_listed_and_saved(hertz, fault, tmp_path):
    def fit(data, **options):
        formula = "F1 + F2 ~ vowel + (1|word) + (1|speaker)"
        return cl.fit_mmo(formula, data, chains=1, draws=100, seed=1, **options)

    def affinity(fit):
        return fit.overlap("vowel").bhattacharyya.mean()

    dirty, wrong = hertz.copy(), hertz.index[[7]] if fault == "9999" else hertz.index[5::50]
    dirty.loc[wrong, "F1"] = 9999 if fault == "9999" else dirty.F2[wrong]
    clean = fit(hertz)
    assert clean.outliers.empty and affinity(clean) == pytest.approx(0.46, abs=0.03)
    with pytest.warns(cl.DataWarning, match=f"Set aside {len(wrong)} of 2,000"):
        screened = fit(dirty)
    assert affinity(screened) == pytest.approx(affinity(clean), abs=0.02)
    assert screened.outliers.F1.to_dict() == dirty.F1[wrong].to_dict()
    assert len(screened.data) == 2000 - len(wrong)
    screened.save(tmp_path / "fit")
    pd.testing.assert_frame_equal(cl.load_mmo(tmp_path / "fit").outliers, screened.outliers)
    assert affinity(fit(dirty, outliers="keep")) > 0.85


@pytest.mark.parametrize(
    "values", [[0, 1], [1.0, 2.0], [True, False], ["b", "p"], [0, 1] * 50 + [9]]
)
def test_two_way_responses_are_sent_to_the_listener_fits(hertz, values):
    with pytest.raises(ValueError, match="'heard'.*fit_psychometric"):
        cl.fit_mmo("F1 + heard ~ vowel", hertz.assign(heard=np.resize(values, len(hertz))))


@pytest.mark.filterwarnings("ignore::cuelearn_lite.ConvergenceWarning")
def test_the_univariate_model_and_the_priors_reach_the_sampler():
    vowels = cl.datasets.simulated_pin_pen(speakers=6, tokens=60).tokens
    options = {"correlated": False, "priors": cl.Priors(fixed=1e-4), "draws": 20, "seed": 1}
    draws = cl.fit_mmo("F1 + F2 ~ vowel + (1|speaker)", vowels, **options).parameters()
    assert draws.filter(like="cor").columns.empty
    assert draws["b_F1_vowel[ɛ]"].abs().max() < 0.01
