"""Residual correlations that vary by cell. All the tokens are simulated or made up."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cuelearn_lite as cl

pytestmark = pytest.mark.filterwarnings("ignore::cuelearn_lite.ConvergenceWarning")
FORMULA = "F1 + F2 ~ vowel"
# Ten tokens a vowel, with equal centres and spreads, and correlations of exactly ±0.8.
F1 = np.array([400, 450, 400, 500, 500, 550, 450, 600, 550, 600])
F2 = np.array([1300, 1300, 1400, 1600, 1400, 1500, 1500, 1600, 1700, 1700])
OPPOSITE = pd.DataFrame(
    {"vowel": ["A"] * 10 + ["B"] * 10, "F1": [*F1, *F1], "F2": [*F2, *3000 - F2]}
)


def simulate(cells, seed=0, df=None):
    """Tokens for each (vowel, context, count, correlation), with t tails if `df` is given."""
    rng, tables = np.random.default_rng(seed), []
    for vowel, context, n, rho in cells:
        y = rng.multivariate_normal([0, 0], [[1, rho], [rho, 1]], n)
        if df:
            y /= np.sqrt(rng.chisquare(df, (n, 1)) / df)
        labels = {"vowel": vowel, "context": context, "speaker": np.arange(n) % 4}
        tables.append(pd.DataFrame(y, columns=["F1", "F2"]).assign(**labels))
    return pd.concat(tables, ignore_index=True)


def quick(tokens, formula=FORMULA, **options):
    return cl.fit_mmo(formula, tokens, **{"draws": 100, "seed": 1, "outliers": "keep"} | options)


def correlations(fit):
    return fit.parameters().filter(like="rescor")


@pytest.fixture(scope="module")
def gappy():
    """A fit with no nasal B."""
    tokens = simulate([("A", "oral", 400, 0.8), ("B", "oral", 200, -0.8), ("A", "nasal", 100, 0.2)])
    return quick(tokens, "F1 + F2 ~ vowel + (1|speaker)", rescor="context*vowel", draws=300)


@pytest.mark.parametrize("sigma", [None, "vowel", "vowel + (1|speaker)"])
def test_opposite_tilts_have_their_true_affinity(sigma):
    tokens = simulate([("A", "oral", 2000, 0.8), ("B", "oral", 2000, -0.8)])
    overlap = quick(tokens, sigma=sigma, rescor="vowel").overlap("vowel")
    assert overlap.bhattacharyya.mean() == pytest.approx(0.6, abs=0.03)


def test_ten_tokens_a_vowel_give_the_posterior_of_a_grid():
    fit = quick(OPPOSITE, sigma="vowel", rescor="vowel", draws=2000)
    # With flat priors on the means and log SDs, only this integral over their ratio is left.
    rho, w = np.linspace(-0.999, 0.999, 999), np.linspace(-5, 5, 201)[:, None]
    density = (1 - rho**2) ** 4.5 * ((np.cosh(w) - 0.8 * rho) ** -9).sum(axis=0)
    exact = np.average(rho, weights=density)
    assert correlations(fit).mean().tolist() == pytest.approx([exact, -exact], abs=0.015)
    low, high = fit.overlap("vowel").bhattacharyya.quantile([0.025, 0.975])
    assert fit.converged and low < 0.6 < high < 0.9


def test_three_features_and_cells_of_one_to_three_tokens():
    sparse = [(vowel, "oral", n, 0) for n, vowel in enumerate("CDE", start=1)]
    tokens = simulate([("A", "oral", 500, 0.8), ("B", "oral", 500, -0.8), *sparse])
    tokens["F3"] = tokens.F2 + np.random.default_rng(1).normal(size=len(tokens))
    fit = quick(tokens, "F1 + F2 + F3 ~ vowel", sigma="vowel", rescor="vowel", draws=None)
    assert fit.converged
    for k, vowel in enumerate("AB"):
        observed = tokens[tokens.vowel == vowel][["F1", "F2", "F3"]].corr()
        assert np.allclose(fit.draws["rescor"][:, :, k].mean(axis=(0, 1)), observed, atol=0.015)
    assert correlations(fit)["rescor_vowel[C]__F1__F3"].std() > 0.4  # the prior's is 0.5


def test_a_cell_whose_tokens_lie_on_a_line_spoils_no_other():
    line = pd.DataFrame({"vowel": "C", "F1": [400, 450, 500, 550], "F2": [1300, 1400, 1500, 1600]})
    fit = quick(pd.concat([OPPOSITE, line]), sigma="vowel", rescor="vowel", draws=500)
    assert correlations(fit).median().tolist() == pytest.approx([0.71, -0.71, 1], abs=0.05)


def test_copies_and_predicted_tokens_have_each_cells_tilt(gappy):
    def by_cell(tokens):
        return tokens.groupby(["vowel", "context"], observed=True).F1.corr(tokens.F2)

    observed = by_cell(gappy.data)
    predicted = gappy.predict(["context", "vowel"], tokens=10, seed=1)
    for tokens in gappy.replicate(50, seed=1), predicted:
        assert (by_cell(tokens) - observed).abs().max() < 0.05


def test_a_factor_left_out_is_averaged_with_equal_weights(gappy):
    a_nasal, a_oral, b_oral = correlations(gappy).to_numpy().T
    one, other = ((a_nasal + a_oral) / 2, b_oral)
    ceiling = ((1 - one**2) * (1 - other**2)) ** 0.25 / np.sqrt(1 - ((one + other) / 2) ** 2)
    overlap = gappy.overlap("vowel")
    assert set(overlap.context) == {"averaged"}
    assert np.median(overlap.bhattacharyya / ceiling) == pytest.approx(1, abs=0.01)


def test_an_empty_cell_borrows_its_neighbours_tilts_with_their_doubt(gappy):
    overlap = gappy.overlap("vowel", at={"context": "nasal"}, seed=1)
    assert set(overlap.min_tokens) == {0}
    assert (overlap.bhattacharyya > 0.95).mean() == pytest.approx(0.5, abs=0.1)  # A's own
    assert (overlap.bhattacharyya < 0.87).mean() == pytest.approx(0.5, abs=0.1)  # oral B's


def test_speakers_may_have_their_own_tilts():
    tokens = simulate([("A", "oral", 800, 0.8), ("B", "oral", 800, 0.8)])
    tokens.loc[(tokens.speaker == 0) & (tokens.vowel == "B"), "F2"] *= -1
    fit = quick(tokens, "F1 + F2 ~ vowel + (1|speaker)", rescor="speaker:vowel")
    each = fit.overlap("vowel", "speaker").groupby("speaker", observed=True).bhattacharyya.mean()
    assert each.tolist() == pytest.approx([0.6, 1, 1, 1], abs=0.04)
    unseen = fit.overlap("vowel", new="speaker", seed=1).bhattacharyya
    assert (unseen < 0.8).mean() == pytest.approx(0.25, abs=0.07)


def test_a_vowel_averages_the_tilts_of_its_own_words():
    tokens = simulate([("A", "oral", 800, 0.8), ("B", "oral", 800, -0.8)])
    tokens["word"] = tokens.vowel + tokens.speaker.astype(str)
    fit = quick(tokens, "F1 + F2 ~ vowel + (1|word)", rescor="word", draws=20)
    assert fit.overlap("vowel").bhattacharyya.median() == pytest.approx(0.6, abs=0.04)


def test_every_spelling_gives_one_model():
    tokens = simulate([(v, c, 20, 0) for v in "AB" for c in (1, 2)]).rename(columns=str.title)
    spellings = ["Context:Vowel", "~ 0 + Context + Vowel", "rescor ~ `Context`*Vowel"]
    first, *rest = (
        quick(tokens, "F1 + F2 ~ Vowel", rescor=rescor, draws=10).draws["rescor"]
        for rescor in [["Context", "Vowel"], *spellings]
    )
    assert first.shape == (4, 10, 4, 2, 2) and all(np.array_equal(first, x) for x in rest)


def test_respelt_labels_keep_their_own_tilts():
    tokens = OPPOSITE.assign(vowel=OPPOSITE.vowel.map({"A": 7, "B": 3}))[::-1]
    found = correlations(quick(tokens, rescor="factor(vowel)")).mean()
    assert found["rescor_vowel[7]__F1__F2"] > 0.5 > -0.5 > found["rescor_vowel[3]__F1__F2"]


def test_a_saved_fit_keeps_its_tilts(gappy, tmp_path):
    gappy.save(tmp_path / "fit")
    again = cl.load_mmo(tmp_path / "fit")
    assert repr(again) == repr(gappy) and "rescor: context*vowel" in repr(again)
    assert "rescor_context[oral]:vowel[B]__F1__F2" in again.to_arviz().posterior
    pd.testing.assert_frame_equal(again.diagnostics(), gappy.diagnostics())
    pd.testing.assert_frame_equal(*(f.overlap("vowel", "context", seed=1) for f in (again, gappy)))


def test_a_file_with_tilts_gives_what_it_gave_when_written():
    fit = cl.load_mmo(Path(__file__).with_name("version-2-tilts.mmo"))
    overlap = fit.overlap("vowel", "context").groupby("context", observed=True).bhattacharyya
    assert overlap.mean().tolist() == pytest.approx([0.452131004, 0.696516959])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rescor": "vowl"}, "no column 'vowl'"),
        ({"rescor": ["vowel", 3]}, "no column 3"),
        ({"rescor": True}, "must name factors"),
        ({"rescor": "vowel + (1|speaker)"}, "must name factors"),
        ({"rescor": "speaker"}, r"factor\(speaker\)"),
        ({"rescor": "F2"}, "is a feature"),
        ({"rescor": "token"}, "1,001 cells"),
        ({"rescor": "vowel", "correlated": False}, "correlated=True"),
        ({"rescor": "vowel", "formula": "F1 ~ vowel"}, "two or more features"),
    ],
)
def test_what_cannot_be_meant_is_refused(options, message):
    tokens = simulate([("A", "oral", 500, 0), ("B", "oral", 501, 0)])
    with pytest.raises(ValueError, match=message):
        quick(tokens.assign(token=tokens.index.astype(str)), **options)


@pytest.mark.parametrize("sigma", ["vowel", "(1|vowel)"])
def test_a_shared_tilt_that_misfits_is_reported_on_fitting_and_loading(sigma, tmp_path):
    with pytest.warns(cl.DataWarning, match="rescor='vowel'") as caught:
        quick(OPPOSITE, sigma=sigma, draws=10).save(tmp_path / "fit")
    assert {warning.filename for warning in caught} == {__file__}
    with pytest.warns(cl.DataWarning, match="rescor='vowel'"):
        cl.load_mmo(tmp_path / "fit")


def test_a_tilt_that_varies_by_the_wrong_factor_is_reported():
    tokens = simulate([(v, c, 40, rho) for v, rho in [("A", 0.7), ("B", -0.2)] for c in "xy"])
    with pytest.warns(cl.DataWarning, match=r"rescor='context\*vowel'"):
        quick(tokens, sigma="vowel", rescor="context", draws=10)


@pytest.mark.filterwarnings("error::cuelearn_lite.DataWarning")
def test_a_tilt_shared_on_purpose_is_the_default_model_without_the_warning(tmp_path):
    quick(OPPOSITE, sigma="vowel", rescor="1").save(tmp_path / "fit")
    quick(OPPOSITE, sigma="vowel", correlated=False, draws=10)
    with pytest.warns(cl.DataWarning):
        default = quick(OPPOSITE, sigma="vowel")
    assert cl.load_mmo(tmp_path / "fit").parameters().equals(default.parameters())


def test_equal_tilts_seldom_warn_even_with_heavy_tails():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for seed in range(12):
            tokens = simulate([(vowel, "oral", 60, 0.6) for vowel in "ABC"], seed, df=3)
            quick(tokens, sigma="vowel", draws=10, chains=1)
    assert sum("rescor=" in str(warning.message) for warning in caught) <= 1
