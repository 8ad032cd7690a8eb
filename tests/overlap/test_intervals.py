import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq
from scipy.stats import ncf

import cuelearn_lite as cl
from benchmarks.intervals import F, speakers, truths

pytestmark = pytest.mark.filterwarnings("error")


def bootstrapped(table, resamples=100, features=F, **options):
    return cl.empirical_overlap(
        table, features, "vowel", "speaker", bootstrap=resamples, seed=1, workers=1, **options
    )


@pytest.mark.parametrize("n, affinity, ratio", [(8, 0.01, 1), (10, 0.95, 1.3), (30, 0.4, 2)])
def test_intervals_cover_the_truth(n, affinity, ratio):
    true = truths(affinity, ratio)
    found = bootstrapped(speakers(150, n, true["euclidean"], ratio))
    for name, value in true.items():
        lower, upper = found[f"{name}_lower"], found[f"{name}_upper"]
        assert 0.9 <= ((lower <= value) & (value <= upper)).mean() < 1
        assert found[name].between(lower, upper).all()


def test_pillais_interval_is_the_exact_one_when_spreads_are_equal():
    n = 25
    found = bootstrapped(speakers(1, n, gap=2), 20_000, measures="pillai").iloc[0]
    df = 2 * n - 3
    statistic = df / 2 * found.pillai / (1 - found.pillai)

    def exact(p):
        noncentrality = brentq(lambda x: ncf.cdf(statistic, 2, df, x) - p, 0.01, 500)
        return noncentrality / (noncentrality + 2 * n)

    assert [found.pillai_lower, found.pillai_upper] == pytest.approx(
        [exact(0.975), exact(0.025)], abs=0.015
    )


@pytest.mark.parametrize("n", [5, 10, 40])
def test_a_gap_that_pillais_test_proves_excludes_a_merger(n):
    table = speakers(40, n, gap=7 / n**0.5)
    table["F3"] = np.random.default_rng(1).normal(0, 30, len(table))
    found = bootstrapped(table, features=[*F, "F3"]).query("pillai_p < 0.001")
    assert len(found) > 2
    assert (found[["pillai_lower", "euclidean_lower"]] > 0).all(axis=None)
    assert (found["bhattacharyya_upper"] < 1).all()


def test_ten_tokens_of_distinct_vowels_give_an_interval_far_from_merger():
    found = bootstrapped(speakers(10, 10, gap=14))
    assert (found["pillai_lower"] > 0.9).all() and (found["bhattacharyya_upper"] < 0.01).all()


def test_intervals_stay_in_range_for_clusters_that_never_meet():
    ends = bootstrapped(speakers(1, 6, 1e4)).filter(regex="(bhatta|pillai).*(lower|upper)")
    assert ends.iloc[0].tolist() == pytest.approx([0, 0, 1, 1], abs=1e-6)


def test_vowels_with_the_very_same_mean_and_opposite_tilts():
    a = np.array([[2, 2], [-2, -2], [1, -1], [-1, 1]] * 10)
    table = pd.DataFrame(np.vstack([a, a * [1, -1]]), columns=F)
    found = bootstrapped(table.assign(vowel=["a"] * 40 + ["b"] * 40, speaker=1)).iloc[0]
    assert found.bhattacharyya_lower < found.bhattacharyya == pytest.approx(0.8)
    assert found.bhattacharyya_upper < 1 and found.pillai_lower == 0


def test_units_do_not_move_an_interval():
    table = speakers(3, 10, gap=2)
    before = bootstrapped(table).filter(regex="bhatta|pillai")
    after = bootstrapped(table.assign(F1=table["F1"] * 80 + 500)).filter(regex="bhatta|pillai")
    assert np.allclose(before, after)
