import numpy as np
import pandas as pd
import pytest
from scipy import stats

import cuelearn_lite as cl

pytestmark = pytest.mark.filterwarnings("error")

TABLE1 = cl.datasets.table1()
ADAPTER = cl.IdealAdapter(TABLE1, ["VOT", "VL"], kappa=5, nu=8)
TOKENS = TABLE1.replace("VOT", means=[15, 70]).sample(30, seed=1)
VOT = pd.DataFrame({"VOT": [-30, 10, 25, 40, 90]})


def random_adapter(seed, categories=2, cues=2, nu=None):
    rng = np.random.default_rng(seed)
    names = ["F1@50%", "plt.x", "c"][:cues]
    means = pd.DataFrame(rng.normal(0, 2, (categories, cues)), columns=names)
    sds = pd.DataFrame(rng.uniform(0.3, 2, means.shape), columns=names)
    beliefs = cl.Categories(means, sds, rng.uniform(0.1, 1, categories), rng.uniform(-0.4, 0.9))
    kappa, own_nu = 10 ** rng.uniform(-0.5, 2, (2, categories))
    return cl.IdealAdapter(beliefs, kappa=kappa, nu=own_nu if nu is None else nu)


def assert_same(first, second):
    np.testing.assert_allclose(first.categories.means, second.categories.means)
    np.testing.assert_allclose(first.categories.covariances, second.categories.covariances)
    assert first.kappa.tolist() == pytest.approx(second.kappa.tolist())
    assert first.nu.tolist() == pytest.approx(second.nu.tolist())


@pytest.mark.parametrize(
    "shift, expected", [(-10, 19.091), (0, 23.030), (10, 26.912), (20, 30.558), (30, 33.871)]
)
def test_boundaries_with_kleinschmidt_and_jaegers_priors(shift, expected):
    prior = TABLE1.replace("VOT", means=[-11, 56], sds=[19, 16])
    adapter = cl.IdealAdapter(prior, ["VOT"], kappa=243, nu=772)
    voiced = shift + np.repeat([-20, -10, 0, 10, 20], [3, 27, 51, 27, 3])
    tokens = pd.DataFrame({"voiced": voiced, "voiceless": voiced + 40}).melt(value_name="VOT")
    assert adapter.boundary("VOT").VOT.item() == pytest.approx(24.587, abs=5e-4)
    adapted = adapter.update(tokens, "variable")
    assert adapted.boundary("VOT").VOT.item() == pytest.approx(expected, abs=5e-4)


def test_one_cue_agrees_with_bayes_rule_on_a_grid():
    heard = {"voiced": [12, 20, 9], "voiceless": [75]}
    mu, variance = np.meshgrid(np.linspace(-100, 200, 601), np.geomspace(2, 1e5, 200))
    sigma, likelihoods = np.sqrt(variance), []
    for name, tokens in heard.items():
        mu0, sigma0 = TABLE1.means.VOT[name], TABLE1.sds.VOT[name]
        weight = stats.invgamma.pdf(variance, 6 / 2, scale=6 * sigma0**2 / 2) * variance
        weight *= stats.norm.pdf(mu, mu0, sigma / np.sqrt(2))
        for x in tokens:
            weight *= stats.norm.pdf(x, mu, sigma)
        likelihoods.append(
            [np.average(stats.norm.pdf(x, mu, sigma), weights=weight) for x in VOT.VOT]
        )
    tokens = pd.Series(heard, name="VOT").explode().reset_index()
    adapted = cl.IdealAdapter(TABLE1, ["VOT"], kappa=2, nu=6).update(tokens, "index")
    expected = np.log(likelihoods[1]) - np.log(likelihoods[0])
    np.testing.assert_allclose(adapted.log_odds(VOT), expected, atol=1e-3)


@pytest.mark.parametrize("categories, cues", [(2, 1), (3, 2), (5, 3)])
def test_posterior_is_bayes_rule_with_students_t(categories, cues):
    adapter = random_adapter(1, categories, cues)
    beliefs = adapter.categories
    x = beliefs.sample(20, seed=1)[beliefs.cues]
    scales = beliefs.covariances * (1 + 1 / adapter.kappa.to_numpy())[:, None, None]
    curves = map(stats.multivariate_t, beliefs.means.values, scales, adapter.nu)
    joint = np.column_stack([curve.pdf(x) for curve in curves]) * beliefs.priors.values
    np.testing.assert_allclose(adapter.posterior(x), joint / joint.sum(1, keepdims=True))


def test_three_cues_update_as_a_normal_inverse_wishart():
    """Posterior ÷ (prior × likelihood) must be the same at every mean and covariance."""
    before = random_adapter(2, cues=3)
    tokens = before.categories.sample(12, seed=1)
    after = before.update(tokens, "category")
    x = tokens[tokens.category == 0].drop(columns="category")

    def log_belief(adapter, mu, Sigma):
        centre, guess = adapter.categories.means.loc[0], adapter.categories.covariances[0]
        of_mean = stats.multivariate_normal.logpdf(mu, centre, Sigma / adapter.kappa[0])
        return of_mean + stats.invwishart.logpdf(Sigma, adapter.nu[0] + 2, adapter.nu[0] * guess)

    rng, ratios = np.random.default_rng(1), []
    for _ in range(5):
        mu, Sigma = rng.normal(size=3), np.cov(rng.normal(size=(3, 9)))
        likelihood = stats.multivariate_normal.logpdf(x, mu, Sigma).sum()
        ratios.append(log_belief(after, mu, Sigma) - log_belief(before, mu, Sigma) - likelihood)
    assert np.ptp(ratios) < 1e-8


@pytest.mark.parametrize("kappa, nu", [(0.5, 0.5), (np.inf, 3), (3, np.inf)])
def test_token_by_token_is_one_batch_and_predicts_from_earlier_rows(kappa, nu):
    start = adapter = cl.IdealAdapter(TABLE1, ["VOT", "VL"], kappa=kappa, nu=nu)
    tokens, posteriors = TOKENS.head(12), []
    for row in range(len(tokens)):
        posteriors.append(adapter.posterior(tokens.iloc[[row]]))
        adapter = adapter.update(tokens.iloc[[row]], "category")
    assert_same(adapter, start.update(tokens[::-1], "category"))
    by_trial = start.posterior_by_trial(tokens, "category")
    pd.testing.assert_frame_equal(by_trial, pd.concat(posteriors), rtol=1e-9, atol=0)
    assert start.kappa.tolist() == [kappa, kappa]


def test_interleaved_listeners_each_start_afresh():
    tokens = TOKENS.assign(who=["a", "b", "c"] * 10).set_axis([7] * 30)
    together = ADAPTER.posterior_by_trial(tokens, "category", by="who")
    alone = ADAPTER.posterior_by_trial(tokens[1::3], "category")
    pd.testing.assert_frame_equal(together[1::3], alone)


@pytest.mark.parametrize("confidence", [np.inf, 1e15])
@pytest.mark.parametrize("sds", [[5, 10], 8])
def test_with_infinite_confidence_it_is_the_ideal_observer(confidence, sds):
    categories = TABLE1.replace("VOT", sds=sds)
    observer = cl.IdealObserver(categories)
    adapter = cl.IdealAdapter(categories, kappa=confidence, nu=confidence)
    adapter, at = adapter.update(TOKENS, "category"), {"VL": [125, 225]}
    pd.testing.assert_frame_equal(adapter.posterior(TOKENS), observer.posterior(TOKENS))
    pd.testing.assert_series_equal(adapter.weights(), observer.weights())
    pd.testing.assert_frame_equal(adapter.llr(TOKENS)[categories.cues], observer.llr(TOKENS))
    np.testing.assert_allclose(adapter.boundary("VOT", at).VOT, observer.boundary("VOT", at).VOT)
    if confidence == np.inf:
        pd.testing.assert_frame_equal(adapter.boundary("VOT", at), observer.boundary("VOT", at))


@pytest.mark.parametrize("nu", [None, 4, [np.inf, 3], np.inf])
@pytest.mark.parametrize("seed", range(8))
def test_boundaries_are_the_nearest_crossings_on_a_fine_grid(seed, nu):
    adapter = random_adapter(seed, nu=nu)
    cue, other = adapter.categories.cues
    x = np.sinh(np.linspace(-10, 10, 20_001))
    for _, found in adapter.boundary(cue, at={other: [-3, 1]}).iterrows():
        log_odds = adapter.log_odds(pd.DataFrame({cue: x, other: found[other]}))
        change = np.diff((log_odds > 0).astype(int))
        means, Sigma = adapter.categories.means, adapter.categories.covariances
        centres = means[cue] + Sigma[:, 0, 1] / Sigma[:, 1, 1] * (found[other] - means[other])
        order = np.sign(centres[1] - centres[0])
        for column, direction in (cue, order), ("far_branch", -order):
            crossings = x[:-1][change == direction]
            nearest = min(crossings, key=lambda x: abs(x - centres.mean()), default=np.nan)
            assert found[column] == pytest.approx(nearest, rel=2e-3, abs=2e-3, nan_ok=True)


def test_equal_spreads_have_one_boundary_and_equal_categories_none():
    equal = TABLE1.replace("VOT", sds=10)
    found = cl.IdealAdapter(equal, ["VOT"], kappa=3, nu=3).boundary("VOT")
    assert (found.VOT.item(), found.note.item()) == (pytest.approx(25), "equal SDs: no far branch")
    same = cl.IdealAdapter(equal.replace("VOT", means=0), ["VOT"], kappa=3, nu=3)
    assert same.boundary("VOT").note.item() == "the odds never cross even"


def test_llrs_are_those_of_each_cue_alone_and_a_remainder():
    llr = ADAPTER.update(TOKENS, "category").llr(TOKENS)
    alone = cl.IdealAdapter(TABLE1, ["VL"], kappa=5, nu=8).update(TOKENS, "category")
    np.testing.assert_allclose(llr.VL, alone.log_odds(TOKENS))
    np.testing.assert_allclose(llr.sum(axis=1), ADAPTER.update(TOKENS, "category").log_odds(TOKENS))


def test_it_learns_a_talkers_means_sds_and_correlation():
    talker = cl.Categories(TABLE1.means + 12, TABLE1.sds * 1.5, correlations=0.6)
    learned = ADAPTER.update(talker.sample(40_000, seed=1), "category").categories
    talker = talker.select(["VOT", "VL"])
    assert ((learned.means - talker.means) / talker.sds).abs().max(axis=None) < 0.03
    np.testing.assert_allclose(learned.covariances, talker.covariances, rtol=0.06)
    assert learned.units == TABLE1.units


@pytest.mark.parametrize("scale, origin", [(1e-3, 0), (1e6, 0), (1, 1e7)])
def test_units_do_not_matter(scale, origin):
    moved = cl.Categories(TABLE1.means * scale + origin, TABLE1.sds * scale)
    adapter = cl.IdealAdapter(moved, ["VOT", "VL"], kappa=5, nu=8)
    tokens = TOKENS.assign(VOT=TOKENS.VOT * scale + origin, VL=TOKENS.VL * scale + origin)
    expected = ADAPTER.posterior_by_trial(TOKENS, "category")
    np.testing.assert_allclose(adapter.posterior_by_trial(tokens, "category"), expected, rtol=1e-6)
    found = adapter.update(tokens, "category").boundary("VOT").VOT
    expected = ADAPTER.update(TOKENS, "category").boundary("VOT").VOT
    np.testing.assert_allclose((found - origin) / scale, expected)


def test_unheard_categories_stay_as_they_were():
    assert_same(ADAPTER.update(TOKENS.head(0), "category"), ADAPTER)
    adapted = ADAPTER.update(TOKENS[TOKENS.category == "voiced"], "category")
    assert adapted.categories.means.loc["voiceless"].tolist() == [50, 170]
    assert (adapted.kappa["voiceless"], adapted.nu["voiceless"]) == (5, 8)
    assert adapted.categories.means.VOT["voiced"] > 5


@pytest.mark.parametrize(
    "column, value", [("VOT", np.nan), ("category", None), ("VOT", 999), ("VOT", 250)]
)
def test_a_dirty_row_is_counted_and_teaches_nothing(column, value):
    dirty, clean = TOKENS.copy(), TOKENS.drop(index=3)
    dirty.loc[3, column] = value
    with pytest.warns(cl.DataWarning, match="1 of 30"):
        assert_same(ADAPTER.update(dirty, "category"), ADAPTER.update(clean, "category"))
    with pytest.warns(cl.DataWarning, match="1 of 30"):
        by_trial = ADAPTER.posterior_by_trial(dirty, "category")
    pd.testing.assert_frame_equal(by_trial, ADAPTER.posterior_by_trial(clean, "category"))


def test_a_code_heard_alone_is_set_aside_unless_kept():
    code = pd.DataFrame({"VOT": [999], "VL": 180, "category": "voiced"})
    with pytest.warns(cl.DataWarning, match="999"):
        assert_same(ADAPTER.update(code, "category"), ADAPTER)
    with pytest.warns(cl.DataWarning, match="999"):
        assert ADAPTER.posterior_by_trial(code, "category").empty
    kept = ADAPTER.update(code, "category", outliers="keep")
    assert kept.categories.means.VOT["voiced"] == pytest.approx(999 / 6)


def test_an_odd_talker_and_a_lone_token_are_not_errors():
    prevoiced = np.linspace(-105, -95, 40)
    tokens = pd.DataFrame(
        {"VOT": [*prevoiced, 60], "VL": 180, "c": ["voiced"] * 40 + ["voiceless"]}
    )
    assert ADAPTER.update(tokens, "c").kappa.tolist() == [45, 6]


def test_an_adapter_with_almost_no_confidence_sets_no_clean_token_aside():
    start = adapter = cl.IdealAdapter(TABLE1, ["VOT"], kappa=1e-6, nu=1e-6)
    tokens = pd.DataFrame({"VOT": [1, 52, 9, 40], "category": ["voiced", "voiceless"] * 2})
    for row in tokens.index:
        adapter = adapter.update(tokens.loc[[row]], "category")
    assert_same(adapter, start.update(tokens, "category"))
    assert adapter.categories.sds.VOT.tolist() == pytest.approx([4, 6], rel=1e-4)


def test_confidences_are_matched_by_name():
    adapter = cl.IdealAdapter(TABLE1, kappa={"voiceless": 1, "voiced": 2}, nu=[3, np.inf])
    assert "voiced: κ = 2, ν = 3\nvoiceless: κ = 1, ν = inf" in repr(adapter)


@pytest.mark.parametrize("nu", [0, -1, np.nan, None, "5", True, [1, 2, 3], {"voiced": 1}])
def test_a_bad_confidence_is_refused(nu):
    with pytest.raises(ValueError, match="nu must be a number above 0"):
        cl.IdealAdapter(TABLE1, kappa=1, nu=nu)


@pytest.mark.parametrize(
    "tokens, label, message",
    [
        (TOKENS.assign(category="b"), "category", r"holds \['b'\].*'voiced', 'voiceless'"),
        (TOKENS.assign(VOT="long"), "category", "'VOT' must hold numbers"),
        (TOKENS.assign(VL=np.inf), "category", "'VL' holds an infinite"),
        (TOKENS, "Category", "no column 'Category'"),
        (TOKENS, "VOT", "different columns"),
    ],
)
def test_bad_tokens_are_refused(tokens, label, message):
    for method in ADAPTER.update, ADAPTER.posterior_by_trial:
        with pytest.raises(ValueError, match=message):
            method(tokens, label)
