"""A fitted model's methods, against known truth and against its own draws worked by hand."""

import numpy as np
import pandas as pd
import pytest

import cuelearn_lite as cl
from cuelearn_lite.overlap._model.predict import clouds

FORMULA = "F1 + F2 ~ vowel + context + gender + duration + (1|word) + (1 + vowel|speaker)"
pytestmark = pytest.mark.filterwarnings("ignore::cuelearn_lite.ConvergenceWarning")


@pytest.fixture(scope="module")
def tokens():
    """Three vowels, the last twice as variable. Speaker s0 never says it before a nasal."""
    rng, n = np.random.default_rng(0), 1500
    speaker, word = rng.integers(8, size=n), rng.integers(300, size=n)
    vowel, nasal, duration = word % 3, word % 2, rng.normal(2, 1, n)
    y = (vowel + 0.5 * duration + speaker % 2)[:, None] + rng.normal(0, 0.3, (8, 2))[speaker]
    y += rng.normal(0, 0.4, (300, 2))[word]
    y += rng.normal(0, 0.5, (n, 2)) * np.where(vowel == 2, 2, 1)[:, None]
    table = pd.DataFrame(y, columns=["F1", "F2"]).assign(
        vowel=pd.Categorical.from_codes(vowel, ["ɪ", "ɛ", "/æ/"]),
        context=pd.Categorical.from_codes(nasal, ["oral", "nasal"]),
        gender=np.where(speaker % 2, "m", "f"),
        speaker=[f"s{s}" for s in speaker],
        age=20 + 5 * speaker,
        word=word,
        duration=duration,
    )
    return table[~((speaker == 0) & (vowel == 2) & (nasal == 1))]


@pytest.fixture(scope="module")
def fit(tokens):
    return cl.fit_mmo(FORMULA, tokens, sigma="vowel + (1|speaker)", chains=2, draws=300, seed=1)


def quick(formula, data, **options):
    return cl.fit_mmo(formula, data, chains=1, draws=20, seed=1, **options)


def test_a_speakers_overlap_is_the_textbook_formula_on_the_named_draws(fit):
    draw = fit.to_arviz().posterior.sel(chain=1, draw=7)
    own = draw["r_speaker"].sel(speaker_level="s3", speaker_term="vowel[ɛ]").values
    delta = own + [float(draw[f"b_{f}_vowel[ɛ]"]) for f in fit.features]
    log_sd = draw["r_sigma_speaker"].sel(speaker_level="s3").values[0]
    log_sd = log_sd + [float(draw[f"b_sigma_{f}_Intercept"]) for f in fit.features]
    step = [float(draw[f"b_sigma_{f}_vowel[ɛ]"]) for f in fit.features]
    rho = float(draw["rescor__F1__F2"])
    a, b = (np.outer(s, s) * [[1, rho], [rho, 1]] for s in np.exp([log_sd, log_sd + step]))
    S, det = (a + b) / 2, np.linalg.det
    expected = np.exp(-delta @ np.linalg.solve(S, delta) / 8) * (det(a @ b) / det(S @ S)) ** 0.25
    row = fit.overlap("vowel", "speaker").query("speaker == 's3' & chain == 1 & draw == 7").iloc[0]
    assert (row.vowel_1, row.vowel_2) == ("ɪ", "ɛ")
    assert row.bhattacharyya == pytest.approx(expected)
    assert row.euclidean == pytest.approx(np.hypot(*delta))


def test_every_pair_recovers_the_truth_at_the_average_and_at_a_new_word(fit):
    for new, extra in [((), 0), ("word", 0.4**2)]:
        found = cl.summarise(fit.overlap("vowel", measures="bhattacharyya", new=new))
        assert list(zip(found.vowel_1, found.vowel_2, strict=True)) == [
            ("ɪ", "ɛ"),
            ("ɪ", "/æ/"),
            ("ɛ", "/æ/"),
        ]
        a, b, gap = 0.25 + extra, np.array([0.25, 1, 1]) + extra, np.array([1, 2, 1])
        truth = np.exp(-(gap**2) / (2 * (a + b))) * 2 * np.sqrt(a * b) / (a + b)
        assert np.allclose(found.estimate, truth, atol=0.07)


def test_held_values_are_reported_and_speakers_keep_their_own(fit, tokens):
    by_speaker = cl.summarise(fit.predict("speaker")).query("measure == 'F1'")
    assert by_speaker.gender.tolist() == ["f", "m"] * 4
    assert np.allclose(by_speaker.duration, tokens.duration.mean())
    assert set(by_speaker.context) == {"averaged"}
    assert len(cl.summarise(fit.predict(["gender", "speaker"]))) == 8 * 2
    assert set(fit.predict("speaker", at={"gender": "m"}).gender) == {"m"}


def test_a_factor_left_out_is_averaged_with_equal_weights(tokens):
    lopsided = tokens[(tokens.gender == "f") | (tokens.index % 4 == 0)]
    formula = "F1 + F2 ~ vowel*gender + context + (1 + context|speaker) + (1|speaker:context)"
    fit = quick(formula, lopsided, sigma="gender")
    for by, left_out in [("vowel", "gender"), ("speaker", "context"), ("gender", "vowel")]:
        each = fit.predict([by, left_out]).groupby([by, "draw"]).F1.mean()
        assert np.allclose(fit.predict(by).F1, each)
        assert set(fit.predict(by)[left_out]) == {"averaged"}

    # The clouds have the average centres and the average log SDs.
    draw = fit.parameters().iloc[0]
    log_sd = [
        draw[f"b_sigma_{f}_Intercept"] + draw[f"b_sigma_{f}_gender[m]"] / 2 for f in fit.features
    ]
    rho = draw["rescor__F1__F2"]
    cov = np.outer(np.exp(log_sd), np.exp(log_sd)) * [[1, rho], [rho, 1]]
    a, b, _ = fit.predict("vowel", draws=1)[fit.features].to_numpy()
    assert fit.overlap("vowel").bhattacharyya[0] == pytest.approx(cl.bhattacharyya(a, cov, b, cov))


def test_gaps_that_cancel_in_the_average_are_pointed_out(tokens):
    opposite = tokens.assign(F1=tokens.F1 * np.where(tokens.gender == "f", 1, -1))
    with pytest.warns(cl.DataWarning, match="Averaged over.*gender"):
        quick("F1 ~ vowel*gender", opposite).overlap("vowel")


def test_a_new_speaker_from_an_averaged_town_is_still_one_speaker(tokens):
    formula = "F1 ~ gender + (1|gender:speaker)"
    fit = cl.fit_mmo(formula, tokens, chains=1, draws=500, seed=1)
    shift = fit.predict(new="speaker", seed=1).F1 - fit.predict().F1
    sd = fit.parameters()["sd_gender:speaker__F1_Intercept"]
    assert np.std(shift / sd) == pytest.approx(1, abs=0.12)


def test_levels_picks_the_pair(fit):
    found = fit.overlap("vowel", levels=["/æ/", "ɪ"], measures={"gap": "euclidean"})
    assert set(zip(found.vowel_1, found.vowel_2, strict=True)) == {("/æ/", "ɪ")}
    expected = fit.overlap("vowel").query("vowel_1 == 'ɪ' and vowel_2 == '/æ/'").euclidean
    assert np.allclose(found.gap, expected)


def test_values_just_outside_the_data_are_marked(fit, tokens):
    top = tokens.duration.max()
    with pytest.warns(cl.DataWarning, match="outside the range"):
        draws = fit.overlap("vowel", at={"duration": [top, top + 0.3]}, levels=["ɪ", "ɛ"])
    assert cl.summarise(draws, measures="euclidean").extrapolated.tolist() == [False, True]
    assert cl.difference(draws, "duration", top, top + 0.3).extrapolated.all()


def test_a_value_far_outside_its_own_cell_is_marked_and_a_wrong_unit_refused(tokens):
    data = tokens.assign(town=tokens.age > 35, ms=30 + 30 * (tokens.duration - 2) ** 2)
    fit = quick("F1 ~ town + age + ms", data)
    with pytest.warns(cl.DataWarning, match="outside the range"):
        assert fit.predict("town", at={"age": 20}, draws=1).extrapolated.tolist() == [False, True]
    with pytest.raises(ValueError, match="same units"):
        fit.predict(at={"ms": 0.1})


def test_numeric_codes_give_the_factors_answer_or_are_refused(tokens):
    data = tokens.assign(code=tokens.vowel.cat.codes.map({0: 1, 1: 3, 2: 2}), male=tokens.age % 2)
    slope = quick("F1 ~ code + context", data)
    for ask in (
        lambda: slope.overlap("code"),
        lambda: slope.overlap("code", levels=[1, 2]),
        lambda: slope.overlap("context", "code"),
        lambda: slope.overlap("context", at={"code": 2}),
        lambda: slope.predict("code"),
        lambda: slope.predict(pd.DataFrame({"code": [1, 2, 3]})),
    ):
        with pytest.raises(ValueError, match=r"factor\(code\)"):
            ask()
    steps = quick("F1 ~ step", data.assign(step=tokens.vowel.cat.codes))  # a true slope
    assert np.allclose(np.diff(steps.predict(at={"step": [0, 2]}, draws=1).F1), 2, atol=0.3)

    numbers, labels = (quick(f"F1 ~ vowel*{x} + (1|speaker)", data) for x in ("male", "gender"))
    assert np.allclose(numbers.overlap("vowel").euclidean, labels.overlap("vowel").euclidean)
    assert np.allclose(numbers.overlap("male").euclidean, labels.overlap("gender").euclidean)


def test_printing_shows_the_chains_and_the_worst_diagnostics(fit):
    table = fit.diagnostics()
    assert "2 chains of 300 draws" in repr(fit)
    assert f"R-hat {table.r_hat.max():.3f}" in repr(fit)
    assert f"ESS {table.ess_bulk.min():.0f}" in repr(fit)


def test_a_numeric_speaker_level_predictor_takes_each_speakers_value(tokens):
    found = quick("F1 ~ age + (1|speaker)", tokens).predict(["speaker", "age"], draws=1)
    assert found.age.tolist() == list(range(20, 60, 5))


def test_a_grid_of_values_moves_predictions_by_the_slope(fit):
    crossed = fit.predict(at={"duration": [0, 3]})
    step = cl.difference(crossed, "duration", 3, 0)
    assert np.allclose(step.F2, 3 * fit.parameters()["b_F2_duration"])
    pd.testing.assert_frame_equal(fit.predict(pd.DataFrame({"duration": [0, 3]}, [5, 5])), crossed)


def test_a_speaker_who_lacks_a_cell_is_estimated_and_marked(fit):
    found = cl.summarise(fit.overlap("vowel", ["speaker", "context"]))
    lacking = (found.speaker == "s0") & (found.context == "nasal") & (found.vowel_2 == "/æ/")
    assert lacking.any() and (lacking == (found.min_tokens == 0)).all()
    assert (found.lower < found.estimate).all()


def test_a_new_speaker_varies_as_speakers_do_and_says_every_vowel(fit):
    shift = fit.predict("vowel", new="speaker", seed=1).F2 - fit.predict("vowel").F2
    first, second, _ = shift.to_numpy().reshape(3, -1)
    sd = fit.parameters().filter(like="sd_speaker__F2").to_numpy().T
    assert np.std(first / sd[0]) == pytest.approx(1, abs=0.1)
    assert np.std((second - first) / sd[1]) == pytest.approx(1, abs=0.1)


def test_pooling_over_new_words_matches_drawing_a_word_for_every_token(tokens):
    slopes = quick("F1 + F2 ~ vowel + (1 + duration|word)", tokens, sigma="(1|word)")
    slopes.posterior.log_sigma.groups["word"].covariance[0, -1] = [[0.1, 0.05], [0.05, 0.2]]
    chain, draw = np.zeros(100_000, int), np.full(100_000, slopes.posterior.shape[1] - 1)
    draws = slopes.posterior.select(chain[:1], draw[:1])
    row, rng = slopes.data[["vowel", "duration"]][:1], np.random.default_rng(0)
    pooled = clouds(slopes.model, draws, row, rng, ["word"], "vowel")
    repeated = slopes.posterior.select(chain, draw)
    y = clouds(slopes.model, repeated, row, rng, ["word"]).tokens(1, rng).squeeze()
    assert np.allclose(np.cov(y.T), pooled.cov[0, 0], atol=0.015, rtol=0.02)


def test_tokens_and_a_users_measure_agree_with_the_closed_form(fit):
    def moments(a, b):
        return cl.bhattacharyya(a.mean(0), np.cov(a.T), b.mean(0), np.cov(b.T))

    options = {"measures": ["bhattacharyya", moments], "tokens": 20_000, "draws": 12, "seed": 1}
    found = fit.overlap("vowel", new="word", **options)
    assert np.allclose(found.moments, found.bhattacharyya, atol=0.015)
    simulated = fit.predict("vowel", tokens=5000, draws=1, seed=1).groupby("vowel").F1
    assert np.allclose(simulated.mean(), fit.predict("vowel", draws=1).F1, atol=0.05)
    assert np.allclose(simulated.std(), [0.5, 0.5, 1], rtol=0.2)


def test_replicates_use_the_observed_words_even_when_their_effects_were_not_kept(fit):
    assert "effects/word" not in fit.draws
    copies = fit.replicate(30, seed=1)
    assert copies.query("replicate == 29").word.tolist() == fit.data.word.tolist()
    residual = fit.data.F1 - copies.F1.to_numpy().reshape(30, -1).mean(axis=0)
    assert residual[fit.data.vowel == "ɪ"].std() < 0.53  # 0.64 without the words' effects


def test_words_can_be_kept_and_bring_their_own_vowel(tokens):
    found = quick("F1 ~ vowel + (1|word)", tokens, keep="word").predict("word", draws=1)
    assert (found.vowel.cat.codes == found.word.astype(int) % 3).all()


def test_nested_speakers_are_not_crossed_with_other_towns(tokens):
    data = tokens.assign(town=tokens.age // 30, number=tokens.age % 30)
    nested = quick("F1 ~ vowel + (1|town/number)", data)
    assert len(nested.predict(["town", "number"], draws=1)) == 8
    with pytest.raises(ValueError, match="'number' alone"):
        nested.predict("number")
    unique = quick("F1 ~ vowel + (1|town/speaker)", data).predict("speaker", draws=1)
    assert unique.town.tolist() == [0, 0, 1, 1, 1, 1, 1, 1]


@pytest.mark.parametrize(
    "options, message",
    [
        ({"by": "speakr"}, "Nearest matches.*speaker"),
        ({"by": "vowel"}, "is the contrast"),
        ({"by": "duration"}, "give its values"),
        ({"by": "word"}, "only one vowel"),
        ({"at": {"speaker": "nobody"}}, "nobody"),
        ({"at": {"duration": np.nan}}, "finite number"),
        ({"at": {"vowel": "ɪ"}}, "2 to 100 levels"),
        ({"levels": ["ɪ", "u"]}, "fitted levels.*'u'"),
        ({"levels": ["ɪ", "ɛ"], "at": {"vowel": ["ɪ", "ɛ"]}}, "not both"),
        ({"at": {"duration": 25}}, "far outside"),
        ({"at": {"duration": [1, -9]}}, "-9 is far outside"),
        ({"by": pd.DataFrame({"duration": [1, 25]})}, "far outside"),
        ({"by": "speaker", "new": "speaker"}, "cannot be new"),
        ({"measures": "hellinger"}, "hellinger"),
        ({"measures": {"odd": lambda a, b: a}}, "one finite number"),
        ({"measures": {"context": "euclidean"}}, "own column 'context'"),
        ({"at": ["duration"]}, "must be a dict"),
        ({"draws": 601}, "1 to 600"),
        ({"at": {"duration": np.linspace(0, 3, 20_000)}}, "over the limit"),
    ],
)
def test_bad_requests_are_refused(fit, options, message):
    with pytest.raises(ValueError, match=message):
        fit.overlap("vowel", **options)


def test_naming_a_grouping_that_was_not_kept_says_how_to_keep_it(fit):
    with pytest.raises(ValueError, match="keep='word'"):
        fit.predict("word")


def test_a_fit_that_has_not_converged_says_so_everywhere(tokens, tmp_path):
    with pytest.warns(cl.ConvergenceWarning):
        short = cl.fit_mmo("F1 ~ vowel", tokens, max_draws=20, seed=1)
    assert not short.converged and "NOT CONVERGED" in repr(short)
    short.save(tmp_path / "fit")
    with pytest.warns(cl.ConvergenceWarning):
        short = cl.load_mmo(tmp_path / "fit")
    for method in (
        short.predict,
        short.parameters,
        short.replicate,
        lambda: short.overlap("vowel"),
    ):
        with pytest.warns(cl.ConvergenceWarning):
            assert not cl.summarise(method()).converged.any()
    with pytest.warns(cl.ConvergenceWarning):
        assert not short.to_arviz().posterior.attrs["converged"]


def test_awkward_tables_give_the_same_fit_and_are_left_unchanged(tokens):
    plain = quick("F1 ~ vowel + gender + (1|speaker)", tokens)
    unmeasured = tokens[:2].assign(F1=np.nan, speaker="gone")
    data = pd.concat([tokens, unmeasured]).astype({"F1": "Float64", "speaker": "category"})
    data = data.assign(gender=data.gender == "m").rename(columns={"F1": "F1@50%", "vowel": "p.v"})
    before = data.copy()
    with pytest.warns(cl.DataWarning, match="Left out 2"), pytest.warns(match="speaker.*gone"):
        odd = quick("F1@50% ~ p.v + gender + (1|speaker)", data)
    pd.testing.assert_frame_equal(data, before)
    assert odd.dropped == 2
    assert np.allclose(
        odd.predict(["speaker", "p.v"])["F1@50%"], plain.predict(["speaker", "vowel"]).F1
    )
