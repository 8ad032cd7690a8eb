import numpy as np
import pandas as pd
import pytest

import cuelearn_lite as cl


def test_d_prime_of_table_1():
    assert cl.datasets.table1().d_prime().tolist() == pytest.approx([6.3246, -0.4045, 4], abs=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_estimating_from_a_sample_recovers_the_categories(seed):
    rng = np.random.default_rng(seed)
    means = pd.DataFrame(rng.normal(0, 50, (3, 2)), index=list("zab"), columns=["F1@50%", "x.y"])
    truth = cl.Categories(means, means * 0 + rng.uniform(1, 9, (3, 2)), [1, 2, 3])
    found = cl.Categories.estimate(truth.sample(30_000, seed=seed), truth.cues, "category")
    assert found.names == truth.names
    assert ((found.means - truth.means) / truth.sds).abs().max().max() < 0.06
    assert (found.sds / truth.sds - 1).abs().max().max() < 0.05
    assert found.priors.tolist() == pytest.approx([1 / 6, 2 / 6, 3 / 6], abs=0.015)


def test_replace_leaves_the_original_alone():
    table1 = cl.datasets.table1()
    changed = table1.replace("VL", means=[180, 170], sds=10)
    assert changed.d_prime()["VL"] == -1
    assert table1.means["VL"].tolist() == [188, 170]


def test_errors_name_the_cause():
    table1 = cl.datasets.table1()
    with pytest.raises(ValueError, match="'VL'.*'voiceless'"):
        table1.replace("VL", sds=[1, 0])
    with pytest.raises(ValueError, match=r"'vot'.*\['VOT'"):
        table1.select(["vot"])
    with pytest.raises(ValueError, match="n must be"):
        table1.sample(10**12)
    with pytest.raises(ValueError, match="'x' needs two different values"):
        cl.Categories.estimate(pd.DataFrame({"x": [1, 1, 3], "c": list("aab")}), "x", "c")
    with pytest.raises(ValueError, match="'x' never varies in 'b'"):
        tokens = pd.DataFrame({"x": [1, 2] + [3] * 10, "c": list("aa" + "b" * 10)})
        cl.Categories.estimate(tokens, "x", "c")


TABLE1 = cl.datasets.table1()
MATRIX = np.array([[1, 0.6, -0.3], [0.6, 1, 0.2], [-0.3, 0.2, 1]])
CORRELATED = cl.Categories(TABLE1.means, TABLE1.sds, correlations=[MATRIX, np.eye(3)])


def test_samples_have_the_correlations_and_estimate_measures_them():
    tokens = CORRELATED.sample(20_000, seed=1)
    groups = tokens.groupby("category", observed=True)
    np.testing.assert_allclose(groups.corr(), CORRELATED.correlations, atol=0.04)
    found = cl.Categories.estimate(tokens, TABLE1.cues, "category")
    np.testing.assert_allclose(np.concatenate(found.covariances), groups.cov())
    assert TABLE1.independent and not found.independent


def test_select_and_replace_keep_correlations_and_units():
    chosen = CORRELATED.select(["Third", "VOT"]).replace("VOT", sds=2)
    np.testing.assert_allclose(chosen.covariances, [[[100, -6], [-6, 4]], [[100, 0], [0, 4]]])
    assert "-0.30 in voiced" in repr(chosen)
    assert "VL (ms)" in repr(TABLE1.select("VL").replace("VL", sds=1))


def test_a_table_of_correlations_is_matched_by_label():
    shuffled = CORRELATED.correlations.iloc[::-1, ::-1]
    both = cl.Categories(TABLE1.means, TABLE1.sds, correlations=shuffled)
    np.testing.assert_array_equal(both.covariances, CORRELATED.covariances)
    shared = cl.Categories(TABLE1.means, TABLE1.sds, correlations=shuffled.loc["voiced"])
    np.testing.assert_array_equal(shared.correlations.loc["voiceless"], MATRIX)


@pytest.mark.parametrize("bad", [1, -0.6, np.nan, np.eye(2), np.triu(MATRIX), 2 * MATRIX])
def test_impossible_correlations_are_refused(bad):
    with pytest.raises(ValueError, match="correlations"):
        cl.Categories(TABLE1.means, TABLE1.sds, correlations=bad)


def test_ten_tokens_keep_their_own_sds_and_one_token_borrows():
    groups = CORRELATED.sample(99, seed=1).groupby("category", observed=True)
    ten = groups.head(10)
    found = cl.Categories.estimate(ten, TABLE1.cues, "category")
    np.testing.assert_allclose(found.sds, ten.groupby("category", observed=True).std())
    lone = pd.concat([ten, ten.head(1).assign(category="new")])
    borrowed = cl.Categories.estimate(lone, TABLE1.cues, "category").sds
    assert (borrowed.loc["new"] > found.sds.min()).all()


def test_a_gross_error_is_set_aside_unless_kept():
    clean = CORRELATED.sample(500, seed=1)
    dirty = pd.concat([clean, clean.head(1).assign(VL=9999)])
    with pytest.warns(cl.DataWarning, match="1 of 501"):
        found = cl.Categories.estimate(dirty, TABLE1.cues, "category")
    expected = cl.Categories.estimate(clean, TABLE1.cues, "category")
    np.testing.assert_allclose(found.covariances, expected.covariances)
    assert cl.Categories.estimate(dirty, "VL", "category", outliers="keep").sds.VL.max() > 500
