from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import cuelearn_lite as cl

KEY = pd.read_csv(Path(__file__).parents[1] / "reference" / "observer_grid.csv")
TABLE1 = cl.datasets.table1()
OBSERVER = cl.IdealObserver(TABLE1, ["VOT", "VL"])


def random_categories(rng, count, correlated=False):
    means = pd.DataFrame(rng.normal(0, 2, (count, 2)), columns=["F1@50%", "plt.x"])
    sds = pd.DataFrame(rng.uniform(0.5, 2, (count, 2)), columns=means.columns)
    priors = rng.uniform(0.2, 1, count)
    correlations = [[[1, r], [r, 1]] for r in correlated * rng.uniform(-0.95, 0.95, count)]
    return cl.Categories(means, sds, priors, correlations)


def test_posteriors_match_the_key():
    other = cl.IdealObserver(TABLE1.replace("VL", means=[192, 170], sds=44), ["VOT", "VL"])
    np.testing.assert_allclose(OBSERVER.posterior(KEY).voiceless, KEY.p_table1, rtol=1e-10)
    np.testing.assert_allclose(other.posterior(KEY).voiceless, KEY.p_d1_22_d2_44, rtol=1e-10)


@pytest.mark.parametrize("correlated", [False, True])
@pytest.mark.parametrize("count", [2, 3, 5])
def test_posterior_is_bayes_rule(count, correlated):
    categories = random_categories(np.random.default_rng(count), count, correlated)
    tokens = categories.sample(50, seed=1)
    gaussians = map(stats.multivariate_normal, categories.means.values, categories.covariances)
    joint = np.column_stack([each.pdf(tokens[categories.cues]) for each in gaussians])
    joint *= categories.priors.values
    expected = joint / joint.sum(1, keepdims=True)
    np.testing.assert_allclose(cl.IdealObserver(categories).posterior(tokens), expected)


@pytest.mark.parametrize("correlated", [False, True])
def test_llrs_are_those_of_each_cue_alone_and_a_remainder(correlated):
    categories = random_categories(np.random.default_rng(1), 2, correlated)
    tokens, observer = categories.sample(50, seed=1), cl.IdealObserver(categories)
    llr, prior = observer.llr(tokens), np.log(categories.priors[1] / categories.priors[0])
    assert list(llr) == categories.cues + ["correlation"] * correlated
    np.testing.assert_allclose(prior + llr.sum(axis=1), observer.log_odds(tokens))
    for cue in categories.cues:
        alone = cl.IdealObserver(categories, [cue]).log_odds(tokens)
        np.testing.assert_allclose(prior + llr[cue], alone)


def test_weights_of_correlated_cues_average_their_estimates():
    means = pd.DataFrame({"a": [0, 3], "b": [5, 6]})
    observer = cl.IdealObserver(cl.Categories(means, means * 0 + [1, 2], correlations=0.6))
    x, gap = observer.categories.sample(9, seed=1)[["a", "b"]], means.loc[1] - means.loc[0]
    reliability = 2 * observer.log_odds(means)[1]
    average = (x - means.loc[0]) / gap @ observer.weights()
    np.testing.assert_allclose(reliability * (average - 0.5), observer.log_odds(x))
    # b serves to cancel a's noise, so its one boundary runs against the order of its means.
    assert observer.weights().b < 0
    found = observer.boundary("b", {"a": [1, 2]})
    np.testing.assert_allclose(observer.log_odds(found), 0, atol=1e-9)
    assert found.far_branch.isna().all()


def test_at_may_be_a_table_a_dict_or_left_out():
    expected = OBSERVER.boundary("VOT", pd.DataFrame({"VL": [179], "word": "beach"}))
    for at in {"VL": 179}, {"VL": [179]}, pd.Series({"VL": 179}), {}, None:
        pd.testing.assert_frame_equal(OBSERVER.boundary("VOT", at), expected)


def test_correlations_help_with_new_speakers_vowels():
    vowels, cues = cl.datasets.peterson_barney(), ["F0", "F1", "F2", "F3"]
    known = vowels.speaker.astype(int) % 2 == 0
    full = cl.Categories.estimate(vowels[known], cues, "vowel")

    def accuracy(categories):
        answers = cl.IdealObserver(categories).posterior(vowels[~known]).idxmax(axis=1)
        return (answers == vowels.vowel[~known].astype(str)).mean()

    assert accuracy(full) > 0.85 > 0.78 > accuracy(cl.Categories(full.means, full.sds))


@pytest.mark.parametrize("n", [2, 3, 5, 10])
def test_few_tokens_give_no_false_certainty(n):
    means = pd.DataFrame([np.zeros(7), np.full(7, 0.8), np.linspace(-1, 1, 7)]).add_prefix("x")
    truth = cl.Categories(means, means * 0 + 1, correlations=0.5)
    new, sure_and_wrong = truth.sample(500, seed=99), []
    for seed in range(6):
        few = truth.sample(200, seed=seed).groupby("category", observed=True).head(n)
        p = cl.IdealObserver(cl.Categories.estimate(few, truth.cues, "category")).posterior(new)
        wrong = p.idxmax(axis=1) != new.category.astype(int)
        sure_and_wrong.append((wrong & (p.max(axis=1) > 0.99)).mean())
    assert np.mean(sure_and_wrong) < 0.02


def test_a_cue_that_follows_from_others_is_not_counted_twice():
    tokens = TABLE1.sample(2000, seed=1).eval("both = VL - 3 * VOT")
    two, three = (
        cl.IdealObserver(cl.Categories.estimate(tokens, cues, "category")).log_odds(tokens)
        for cues in (["VOT", "VL"], ["VOT", "VL", "both"])
    )
    np.testing.assert_allclose(three, two, atol=1e-3)


def test_table1_boundary_and_weights():
    boundary = OBSERVER.boundary("VOT", at=pd.DataFrame({"VL": [125, 225]}))
    assert boundary.VOT.round(2).tolist() == [16.88, 17.76]
    assert boundary.far_branch.between(-52, -50).all()
    assert OBSERVER.weights().round(3).tolist() == [0.996, 0.004]


@pytest.mark.parametrize("correlated", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_odds_are_even_on_both_branches(seed, correlated):
    categories = random_categories(np.random.default_rng(seed), 2, correlated)
    observer, (cue, other) = cl.IdealObserver(categories), categories.cues
    at = pd.DataFrame({other: np.linspace(-20, 20, 201)})
    found = observer.boundary(cue, at).dropna()
    for branch in cue, "far_branch":
        odds = observer.log_odds(found.assign(**{cue: found[branch]}))
        np.testing.assert_allclose(odds, 0, atol=1e-6)
    beyond = observer.log_odds(found.assign(**{cue: found[cue] + 1e-4}))
    assert correlated or (np.sign(beyond) == np.sign(categories.d_prime()[cue])).all()


def test_a_missing_boundary_has_a_reason():
    linear = cl.IdealObserver(TABLE1, ["Third"]).boundary("Third").iloc[0]
    assert linear.Third == pytest.approx(280)
    assert "equal SDs" in linear.note
    none = OBSERVER.boundary("VOT", at=pd.DataFrame({"VL": [175]}))
    assert none.note.tolist() == [""]
    none = cl.IdealObserver(TABLE1).boundary("VOT", pd.DataFrame({"VL": [175], "Third": 400}))
    assert none.VOT.isna().all() and "never" in none.note[0]


def test_far_stimuli_do_not_underflow():
    far = pd.DataFrame({"VOT": [-1e6, 1e6], "VL": 175})
    assert OBSERVER.posterior(far).voiceless.tolist() == [1, 1]


def test_complete_stimuli_keep_their_index():
    stimuli = pd.DataFrame({"VOT": [10, None, 30], "VL": 175}, index=["a", "b", "a"])
    with pytest.warns(cl.DataWarning, match="1 of 3 rows"):
        assert OBSERVER.posterior(stimuli).index.tolist() == ["a", "a"]


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="'VL'"):
        OBSERVER.posterior(KEY[["VOT"]])
    with pytest.raises(ValueError, match="'vl'"):
        OBSERVER.boundary("VOT", {"vl": 125})
    three = random_categories(np.random.default_rng(0), 3)
    with pytest.raises(ValueError, match="two categories"):
        cl.IdealObserver(three).log_odds(three.means)
    with pytest.raises(ValueError, match="listeners"):
        cl.simulate_listener(OBSERVER, KEY, listeners=10**8)


def test_simulated_listeners_respond_at_the_posterior_rate():
    cells = cl.simulate_listener(OBSERVER, KEY, listeners=400, lapse=0.1, seed=1)
    rates = cells.k.to_numpy().reshape(400, -1).mean(0) / 50
    np.testing.assert_allclose(rates, 0.05 + 0.9 * KEY.p_table1, atol=0.01)
    assert cells.equals(cl.simulate_listener(OBSERVER, KEY, listeners=400, lapse=0.1, seed=1))
