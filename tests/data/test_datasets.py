import pytest

import cuelearn_lite as cl

pytestmark = pytest.mark.filterwarnings("error")


def test_peterson_barney_is_balanced():
    vowels = cl.datasets.peterson_barney()
    assert set(vowels.groupby(["speaker", "vowel"], observed=False).size()) == {2}
    speakers = vowels.groupby("group", observed=True)["speaker"].nunique()
    assert speakers.to_dict() == {"men": 33, "women": 28, "children": 15}


@pytest.mark.corpus("raleigh")
def test_raleigh():
    tokens = cl.datasets.raleigh()
    assert (len(tokens), tokens["speaker"].nunique(), tokens["word"].nunique()) == (6422, 10, 750)
    assert tokens.notna().all(axis=None)
    assert tokens.loc[tokens["word"] == "BET", "vowel"].unique().tolist() == ["ɛ"]


@pytest.mark.corpus("us_south")
def test_a_dialect_has_normalised_and_raw_formants():
    tokens = cl.datasets.dialect("US South")
    assert len(tokens) == 4144
    assert abs(tokens["F1"].mean()) < 2 < 300 < tokens["F1_Hz"].mean()


@pytest.mark.corpus("onze")
def test_onzes_speakers_each_have_one_gender_and_birth_year():
    tokens = cl.datasets.onze()
    assert " ".join(tokens) == "speaker gender birth_year vowel word speech_rate F1 F2"
    assert len(tokens) == 414_679 and tokens.notna().all(axis=None)
    speakers = tokens[["speaker", "gender", "birth_year"]].drop_duplicates()
    assert speakers["gender"].value_counts().to_dict() == {"women": 225, "men": 256}
    assert (speakers["birth_year"].min(), speakers["birth_year"].max()) == (1864, 1982)
    f2 = tokens.pivot_table("F2", "vowel", "gender", observed=True)
    assert (f2["women"] > f2["men"]).all()
    assert (f2.idxmax() == "FLEECE").all() and (f2.idxmin() == "THOUGHT").all()


def test_an_unknown_dialect_or_corpus_lists_the_known():
    with pytest.raises(ValueError, match="Scotland"):
        cl.datasets.dialect("Wales")
    with pytest.raises(ValueError, match="raleigh"):
        cl.datasets.locate("wales")


@pytest.mark.corpus("allen_miller")
def test_allen_and_millers_vowel_lengths_are_table_1s():
    stops = cl.datasets.allen_miller()
    means = stops[stops["experiment"] == 1].groupby("category", observed=True)["VL"].mean()
    assert means.tolist() == pytest.approx([188.0, 169.8], abs=0.05)
    assert (len(stops), stops["VOT"].isna().sum(), stops["speaker"].nunique()) == (1080, 42, 8)


@pytest.mark.corpus("clayards")
def test_clayards_listeners_call_long_vots_voiceless():
    trials = cl.datasets.clayards()
    assert (len(trials), trials["listener"].nunique()) == (5923, 26)
    assert (trials.loc[trials["VOT"] >= 50, "response"] == "voiceless").mean() > 0.9


@pytest.mark.corpus("kleinschmidt_jaeger")
def test_kleinschmidt_and_jaegers_listeners_heard_five_talkers_without_labels():
    trials = cl.datasets.kleinschmidt_jaeger()
    assert " ".join(trials) == "listener condition trial item VOT category labelled response"
    assert trials["trial"].tolist() == list(range(222)) * 138
    assert trials.notna().all(axis=None) and not trials["labelled"].any()
    means = trials.pivot_table("VOT", "condition", "category", observed=True)
    assert means["voiced"].tolist() == means.index.tolist() == [-10, 0, 10, 20, 30]
    assert (means["voiceless"] == means["voiced"] + 40).all()
    assert (trials.loc[trials["VOT"] >= 60, "response"] == "voiceless").mean() > 0.9


@pytest.mark.corpus("kleinschmidt_jaeger")
def test_their_supervised_listeners_heard_some_labels():
    trials = cl.datasets.kleinschmidt_jaeger("supervised")
    assert (trials["listener"].nunique(), trials["labelled"].sum()) == (117, 13338)
    with pytest.raises(ValueError, match="mixed"):
        cl.datasets.kleinschmidt_jaeger("labelled")


@pytest.mark.corpus("helms")
def test_helms():
    trials = cl.datasets.helms()
    assert (len(trials), trials["listener"].nunique()) == (15613, 70)
