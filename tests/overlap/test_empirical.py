from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest

import cuelearn_lite as cl

pytestmark = pytest.mark.filterwarnings("error")
REFERENCE = Path(__file__).parents[1] / "reference"
F = ["F1", "F2"]
ALL = ["bhattacharyya", "bhattacharyya_kde", "euclidean", "pillai"]


def speakers(count, n, gap, seed=0):
    y = np.random.default_rng(seed).normal(size=(count, 2, n, 2))
    y[:, 1, :, 0] += gap
    table = pd.DataFrame(y.reshape(-1, 2), columns=F)
    table["speaker"] = np.arange(count).repeat(2 * n)
    return table.assign(vowel=np.tile(np.repeat(["a", "b"], n), count))


def test_peterson_and_barney_agree_with_r():
    vowels = cl.datasets.peterson_barney()
    ipa = dict(zip(["ih", "eh", "aa", "ao", "uh", "uw"], "ɪɛɑɔʊu", strict=True))
    key = pd.read_csv(REFERENCE / "peterson_barney_overlap.csv")
    for pair, rows in key.groupby(["vowel_a", "vowel_b"]):
        levels = [ipa[name] for name in pair]
        found = cl.empirical_overlap(vowels, F, "vowel", "group", measures=ALL, levels=levels)
        three = cl.empirical_overlap(vowels, [*F, "F3"], "vowel", "group", levels=levels)
        assert (found["n_1"] + found["n_2"]).tolist() == rows["n"].tolist()
        assert np.allclose(found["bhattacharyya_kde"], rows["ba_kde"], rtol=0, atol=0.002)
        assert np.allclose(found["pillai"], rows["pillai"], rtol=0, atol=1e-8)
        assert np.allclose(found["pillai_p"], rows["pillai_p"], rtol=1e-6, atol=0)
        assert np.allclose(three["pillai"], rows["pillai_f1_f2_f3"], rtol=0, atol=1e-8)


@pytest.mark.corpus("raleigh")
def test_raleigh_agrees_with_r():
    by = ["speaker", "context"]
    found = cl.empirical_overlap(cl.datasets.raleigh(), F, "vowel", by, measures=ALL)
    both = found.merge(pd.read_csv(REFERENCE / "raleigh_empirical.csv"), on=by, suffixes=("", "_r"))
    assert len(both) == 20
    for grid in "ba_kde", "ba_kde_fine_grid":
        assert np.allclose(both["bhattacharyya_kde"], both[grid], rtol=0, atol=0.002)
    for name in "pillai", "euclidean":
        assert np.allclose(both[name], both[f"{name}_r"], rtol=0, atol=1e-8)
    assert np.allclose(both["pillai_p"], both["pillai_p_r"], rtol=1e-6, atol=0)


def test_merged_speakers_cross_the_threshold_one_time_in_twenty():
    found = cl.empirical_overlap(speakers(4000, 10, gap=0), F, "vowel", "speaker")
    assert np.allclose(found["pillai_threshold"], 1 - 0.05 ** (2 / 17))
    assert (found["pillai"] > found["pillai_threshold"]).mean() == pytest.approx(0.05, abs=0.012)


def test_every_pair_of_many_levels_in_any_row_order():
    vowels = cl.datasets.peterson_barney().sample(900, random_state=0)
    found = cl.empirical_overlap(vowels, F, "vowel", "group")
    assert len(found) == 3 * 45
    for row in found[::11].itertuples():
        own = vowels[vowels["group"] == row.group]
        a, b = (own.loc[own["vowel"] == v, F] for v in (row.vowel_1, row.vowel_2))
        assert (row.n_1, row.n_2) == (len(a), len(b))
        assert row.euclidean == pytest.approx(np.linalg.norm(a.mean() - b.mean()))


def test_a_speaker_who_cannot_be_measured_gets_a_reason_and_the_rest_go_on():
    table = speakers(5, 10, gap=1)
    table = table.drop(index=[*range(30, 40), *range(51, 60)])
    table.loc[table["speaker"] == 3, "F2"] = 0.1
    table.loc[table["speaker"] == 4, "F1"] = np.nan
    with pytest.warns(cl.DataWarning, match="20 of 81 rows"):
        found = cl.empirical_overlap(table, F, "vowel", "speaker", bootstrap=100, seed=1)
    assert found["note"].str[:19].tolist() == [
        "",
        "no tokens of b",
        "too few tokens of b",
        "singular covariance",
        "no tokens of a; no ",
    ]
    assert found["n_missing"].tolist() == [0, 0, 0, 0, 20]
    assert found.iloc[0].notna().all()
    assert found[["bhattacharyya", "pillai", "pillai_p", "pillai_upper"]][1:].isna().all(axis=None)
    assert found["euclidean"].notna().tolist() == [True, False, True, True, False]


def test_awkward_names_dtypes_and_indexes_change_nothing():
    table = speakers(3, 8, gap=1)
    names = {"F1": "F1@50%", "F2": "F2(Hz)", "vowel": "plt.vclass"}
    odd = table.convert_dtypes().astype({"speaker": pd.CategoricalDtype(range(9))})
    odd = odd.rename(columns=names).set_axis([0] * len(odd))
    before = odd.copy()
    found = cl.empirical_overlap(odd, ["F1@50%", "F2(Hz)"], "plt.vclass", "speaker")
    assert np.allclose(
        found["pillai"], cl.empirical_overlap(table, F, "vowel", "speaker")["pillai"]
    )
    pd.testing.assert_frame_equal(odd, before)


def test_the_kernel_measure_and_a_users_own_get_no_interval_and_a_reason():
    def gap(a, b):
        return b[:, 0].mean() - a[:, 0].mean()

    table = speakers(2, 12, gap=1)
    measures = {"kernel": "bhattacharyya_kde", "gap": gap, "V": "pillai"}
    found = cl.empirical_overlap(table, F, "vowel", "speaker", measures=measures, bootstrap=100)
    means = table.pivot_table("F1", "speaker", "vowel")
    assert np.allclose(found["gap"], means["b"] - means["a"])
    assert found[["kernel_lower", "gap_upper"]].isna().all(axis=None)
    assert found[["kernel", "V_lower", "V_p"]].notna().all(axis=None)
    assert found["note"].str.match("no interval for kernel.*no interval for gap").all()


@pytest.mark.parametrize("wrong", [[3], range(0, 2000, 50)])
def test_gross_errors_do_not_make_vowels_look_merged(wrong):
    table = speakers(1, 1000, gap=2.5)
    table[F] = table[F] * [50, 120] + [450, 1900]
    clean = cl.empirical_overlap(table, F, "vowel")
    table.loc[wrong, "F1"] = 9999 if len(wrong) == 1 else table.loc[wrong, "F2"]
    with pytest.warns(cl.DataWarning, match=f"Set aside {len(wrong)} of 2,000"):
        found = cl.empirical_overlap(table, F, "vowel")
    assert found["n_outliers"].item() == len(wrong)
    for name in "bhattacharyya", "pillai":
        assert found[name].item() == pytest.approx(clean[name].item(), abs=0.01)
    kept = cl.empirical_overlap(table, F, "vowel", outliers="keep")
    assert kept["bhattacharyya"].item() > clean["bhattacharyya"].item() + 0.05


def test_a_seed_gives_the_same_intervals_for_any_number_of_workers():
    def run(workers):
        table = speakers(4, 12, gap=1)
        options = {"measures": ALL, "bootstrap": 100, "seed": 3, "workers": workers}
        return cl.empirical_overlap(table, F, "vowel", "speaker", **options)

    with joblib.parallel_config(backend="threading"):
        pd.testing.assert_frame_equal(run(1), run(3))


@pytest.mark.parametrize(
    "options, cause",
    [
        ({"features": ["F1", "f2"]}, "Nearest matches"),
        ({"measures": ["overlap"]}, "'overlap'"),
        ({"levels": ["a", "B"]}, "'b'.*'B'"),
        ({"levels": ["a"]}, "2 to 100 levels"),
        ({"by": "vowel"}, "each column once"),
        ({"by": "note"}, "its own column 'note'"),
        ({"bootstrap": 10**9}, "bootstrap"),
        ({"outliers": "remove"}, "outliers must be one of"),
        ({"level": 95}, "between 0 and 1"),
    ],
)
def test_mistakes_are_named(options, cause):
    table = speakers(2, 6, gap=1).assign(note="x")
    with pytest.raises(ValueError, match=cause):
        cl.empirical_overlap(table, **{"features": F, "contrast": "vowel", **options})
