import numpy as np
import pandas as pd
import pytest
from scipy.stats import zscore

import cuelearn_lite as cl

F = ["F1", "F2"]


@pytest.fixture
def vowels():
    table = cl.datasets.peterson_barney()
    return table[table["speaker"] <= 4].sample(frac=1, random_state=0).set_axis([7] * 80)


def test_lobanov_is_a_z_score_within_speaker(vowels):
    before, result = vowels.copy(), cl.normalise(vowels, F)
    for speaker in range(1, 5):
        own = (vowels["speaker"] == speaker).to_numpy()
        assert np.allclose(result.loc[own, F], zscore(vowels.loc[own, F].to_numpy(), ddof=1))
    pd.testing.assert_frame_equal(vowels, before)
    pd.testing.assert_frame_equal(result.drop(columns=F), before.drop(columns=F))


def test_nearey_divides_by_the_speakers_geometric_mean(vowels):
    one = vowels[vowels["speaker"] == 2]
    expected = np.log(one[F] / np.exp(np.log(one[F].to_numpy()).mean()))
    assert np.allclose(cl.normalise(one, F, "nearey", speaker=None)[F], expected)
    assert np.allclose(cl.normalise(vowels, F, "nearey").query("speaker == 2")[F], expected)


def test_bark_matches_the_critical_band_edges():
    edges = pd.DataFrame({"F1": [510, 920, 1270, 2320]})
    assert cl.normalise(edges, "F1", "bark")["F1"].tolist() == pytest.approx(
        [5, 8, 10, 14], abs=0.05
    )


@pytest.mark.parametrize("method", ["nearey", "bark"])
def test_z_scores_are_not_mistaken_for_hertz(vowels, method):
    with pytest.raises(ValueError, match="raw Hz"):
        cl.normalise(cl.normalise(vowels, F), F, method)


@pytest.mark.parametrize("method", ["lobanov", "nearey"])
def test_normalising_after_choosing_two_vowels_is_caught(vowels, method):
    pair = vowels[vowels["vowel"].isin(["ɪ", "ɛ"])]
    stressed = pair.assign(vowel=np.tile(["IH1", "IH2", "EH0", "EH1"], 4))
    for table in pair, stressed:
        with pytest.raises(ValueError, match="Normalise all"):
            cl.normalise(table, F, method)


def test_a_formant_cannot_also_be_a_label(vowels):
    with pytest.raises(ValueError, match="'F1' cannot be both"):
        cl.normalise(vowels, F, speaker="F1")


def test_one_poor_speaker_does_not_stop_the_rest(vowels):
    table = vowels[(vowels["speaker"] != 3) | (vowels["vowel"] == "i")]
    with pytest.warns(cl.DataWarning, match=r"\(2 rows\): \['3'\]"):
        result = cl.normalise(table, F)
    assert (result["F1"].isna() == (table["speaker"] == 3)).all()


def test_zero_hertz_does_not_enter_the_mean(vowels):
    marked = pd.concat([vowels, vowels[:1].assign(F1=0)])
    with pytest.warns(cl.DataWarning, match="1 with 0 in 'F1'"):
        result = cl.normalise(marked, F)
    assert np.allclose(result["F1"][:-1], cl.normalise(vowels, F)["F1"])
    assert result[F].iloc[-1].isna().tolist() == [True, False]


@pytest.mark.parametrize("method", ["lobanov", "nearey", "bark"])
def test_a_gross_error_is_blanked_and_moves_nobody_else(vowels, method):
    marked = pd.concat([vowels, vowels[:1].assign(F1=9999)])
    with pytest.warns(cl.DataWarning, match="Set aside 1 of 81"):
        result = cl.normalise(marked, F, method)
    assert np.allclose(result[F][:-1], cl.normalise(vowels, F, method)[F])
    assert result[F].iloc[-1].isna().all()
    assert cl.normalise(marked, F, method, outliers="keep")[F].notna().all(axis=None)


@pytest.mark.parametrize("method", ["lobanov", "nearey"])
@pytest.mark.parametrize(
    "names", [("F1@20%", "F1@80%"), ("f1_20", "f1_80"), ("F1", "glF1"), ("F120", "F180")]
)
def test_movement_keeps_its_direction(vowels, method, names):
    early, late = names
    table = vowels.assign(**{early: vowels["F1"], late: 0.7 * vowels["F1"] + 100})
    listed = cl.normalise(table, [early, "F2", late], method)
    assert (np.sign(listed[late] - listed[early]) == np.sign(table[late] - table[early])).all()
    explicit = cl.normalise(table, {"F1": [early, late], "F2": "F2"}, method)
    pd.testing.assert_frame_equal(listed, explicit)


def test_columns_of_one_formant_are_z_scored_together(vowels):
    one = vowels.query("speaker == 1").assign(late=lambda table: table["F1"] + 40)
    result = cl.normalise(one, {"F1": ["F1", "late"]})[["F1", "late"]]
    assert np.allclose(result, zscore(one[["F1", "late"]].to_numpy(), axis=None, ddof=1))


@pytest.mark.parametrize("name, factor", [("offset", 0.9), ("F1_bandwidth", 0.1)])
def test_a_list_that_can_be_read_two_ways_is_refused(vowels, name, factor):
    with pytest.raises(ValueError, match=f"{name}.*share a scale"):
        cl.normalise(vowels.assign(**{name: vowels["F1"] * factor}), ["F1", name])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", ["lobanov", "nearey", "bark"])
def test_a_blank_glide_does_not_blank_the_nucleus(vowels, method):
    glides = vowels["vowel"].isin(["i", "u"])
    table = vowels.assign(glF1=(vowels["F1"] * 0.95).where(glides), glF2=np.nan)
    result = cl.normalise(table, [*F, "glF1", "glF2"], method)
    assert result[F].notna().all(axis=None)
    assert result["glF1"].notna().tolist() == glides.tolist()
