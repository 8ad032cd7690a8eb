"""Formulas and design matrices, against matrices written out by hand."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cuelearn_lite as cl
from cuelearn_lite.overlap._model.design import Model
from cuelearn_lite.overlap._model.formula import Formula


@pytest.fixture(scope="module")
def tokens():
    rng, n = np.random.default_rng(0), 240
    return pd.DataFrame(
        {
            "F1": rng.normal(size=n),
            "F2": rng.normal(size=n),
            "vowel": pd.Categorical(rng.choice(["ɪ", "ɛ", "æ"], n), ["ɪ", "ɛ", "æ"]),
            "context": pd.Categorical(rng.choice(["oral", "nasal"], n), ["oral", "nasal"]),
            "town": pd.Categorical(np.repeat(["A", "B"], n // 2)),
            "speaker": pd.Categorical(np.tile(["1", "2", "3"], n // 3)),
            "duration": rng.uniform(0.05, 0.3, n),
        }
    )


def model(formula, data, coding="treatment", sigma=None):
    return Model(Formula(formula, sigma, data.columns), data, coding)


@pytest.mark.parametrize(
    "coding, rows",
    [
        ("treatment", [[0, 0], [1, 0], [0, 1]]),
        ("sum", [[1, 0], [0, 1], [-1, -1]]),
        ("helmert", [[-1, -1], [1, -1], [0, 2]]),
    ],
)
def test_codings_are_those_of_r(tokens, coding, rows):
    X = model("F1 ~ vowel*duration", tokens, coding).design().mean.X
    vowel, duration = np.array(rows)[tokens.vowel.cat.codes], tokens[["duration"]].to_numpy()
    assert np.array_equal(X, np.hstack([np.ones((240, 1)), vowel, duration, vowel * duration]))


@pytest.mark.parametrize(
    "terms, names",
    [
        ("context*log(duration)", "context[nasal] log(duration) context[nasal]:log(duration)"),
        ("(context + town)^2", "context[nasal] town[B] context[nasal]:town[B]"),
        ("context*town - context:town", "context[nasal] town[B]"),
        ("town/context", "town[B] town[A]:context[nasal] town[B]:context[nasal]"),
        ("(1|speaker)", ""),
    ],
)
def test_terms_carry_the_users_names(tokens, terms, names):
    assert model(f"F1 ~ {terms}", tokens).design().mean.terms == ("Intercept", *names.split())


@pytest.mark.parametrize("terms", ["0 + context", "-1 + context", "context-1"])
def test_the_intercept_can_be_dropped(tokens, terms):
    design = model(f"F1 ~ {terms} + ({terms}|speaker)", tokens).design()
    assert design.mean.terms == design.mean.groups[0].terms == ("context[oral]", "context[nasal]")


def test_nesting_tells_apart_speakers_who_share_a_label(tokens):
    design = model("F1 ~ (1 + context|town/speaker)", tokens, sigma="~ (1|speaker:town)").design()
    town, speaker = design.mean.groups
    assert (town.name, speaker.name) == ("town", "town:speaker")
    labels = tokens.town.astype(str) + ":" + tokens.speaker.astype(str)
    assert list(np.array(speaker.levels)[speaker.index]) == list(labels)
    assert np.array_equal(speaker.Z[:, 1], tokens.context == "nasal")
    assert len(design.sigma.groups[0].levels) == 6


@pytest.mark.parametrize(
    "term, degree",
    [("ns(duration, 3)", 1), ("bs(duration, df=5)", 3), ("poly(scale(duration), 2)", 2)],
)
def test_curves_span_polynomials_and_keep_their_knots(tokens, term, degree):
    bound = model(f"F1 ~ {term}", tokens)
    X, target = bound.design().mean.X, tokens.duration**degree
    assert np.allclose(X @ np.linalg.lstsq(X, target)[0], target)
    assert np.allclose(bound.matrix(bound.formula.mean.fixed, tokens[5:7]), X[5:7])


@pytest.mark.parametrize(
    "term",
    "ns(x,1) ns(x,2) ns(x,3) ns(x,5) bs(x,3) bs(x,6) poly(x,1) poly(x,3) scale(x)".split(),
)
def test_curves_are_those_of_r_inside_and_outside_the_data(term):
    key = pd.read_csv(Path(__file__).parents[1] / "reference" / "curves.csv")
    fitted = key.query("fitted == 1")[["x"]]
    bound = model(f"y ~ {term}", fitted.assign(y=np.sin(np.arange(30))))
    names = list(bound.design().mean.terms[1:])
    assert np.allclose(bound.matrix(bound.formula.mean.fixed, key)[:, 1:], key[names], atol=1e-8)


@pytest.mark.parametrize("term", ["ns(x, 3)", "bs(x, 5)"])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_spline_survives_many_tokens_at_one_end(tokens, term, sign):
    data = tokens.assign(x=sign * tokens.duration.clip(lower=0.16))
    X = model(f"F1 ~ {term}", data).design().mean.X
    assert np.allclose(X @ np.linalg.lstsq(X, data.x)[0], data.x)


def test_brms_tags_change_nothing_unless_they_ask_for_another_model(tokens):
    tagged = model("F1 + F2 ~ vowel + (1|p|town) + (1 + vowel | q | speaker)", tokens).design()
    assert [(group.name, len(group.terms)) for group in tagged.mean.groups] == [
        ("town", 1),
        ("speaker", 3),
    ]
    for options in ({"sigma": "(1|p|speaker)"}, {"correlated": False}):
        with pytest.raises(ValueError, match=r"Write \(1\|speaker\)"):
            cl.fit_mmo("F1 + F2 ~ (1|p|speaker)", tokens, **options)


@pytest.mark.parametrize(
    "terms",
    ["vowel", "context*vowel", "0 + vowel", "vowel*duration", "context/vowel", "vowel:town"],
)
def test_reordering_levels_only_rotates_each_block_of_the_default_prior(tokens, terms):
    def prior_columns(data):
        design = model(f"F1 ~ ({terms}|speaker)", data, None, f"({terms}|speaker)").design()
        for (group,) in (design.mean.groups, design.sigma.groups):
            yield group.Z @ group.basis, group.blocks

    reordered = tokens.assign(
        vowel=tokens.vowel.cat.reorder_categories(["æ", "ɪ", "ɛ"]),
        context=tokens.context.cat.reorder_categories(["nasal", "oral"]),
    )
    for (A, blocks), (B, _) in zip(prior_columns(tokens), prior_columns(reordered), strict=True):
        for block in set(blocks):
            a, b = A[:, blocks == block], B[:, blocks == block]
            assert np.allclose(a @ a.T, b @ b.T)


@pytest.mark.parametrize(
    "name", ["F1@50%", "F1(Hz)", "plt.vclass", "F1 (Hz)", "F1-mid", "durée", "log", "v1", "class"]
)
@pytest.mark.parametrize("role", ["F2", "context", "speaker", "duration"])
def test_odd_column_names_work_bare_and_in_backticks(tokens, name, role):
    formula = "F1 + F2 ~ context*log(duration) + (1 + context|speaker)"
    expected = model(formula, tokens).design()
    for written in (name, f"`{name}`"):
        found = model(formula.replace(role, written), tokens.rename(columns={role: name})).design()
        assert np.array_equal(found.Y, expected.Y)
        assert np.array_equal(found.mean.X, expected.mean.X)
        assert np.array_equal(found.mean.groups[0].index, expected.mean.groups[0].index)


def test_a_name_that_is_also_a_formula_needs_backticks(tokens):
    data = tokens.assign(**{"context*town": tokens.duration})
    with pytest.raises(ValueError, match="backticks"):
        model("F1 ~ context*town", data)
    assert len(model("F1 ~ `context*town`", data).design().mean.terms) == 2
    assert len(model("F1 ~ `context`*`town`", data).design().mean.terms) == 4


@pytest.mark.parametrize("form", ["{}", "{{{}}}", "I({})", "log({})", "ns(duration, {})", "`{}`"])
def test_python_in_a_formula_is_refused_and_not_run(tokens, form, capsys):
    with pytest.raises(ValueError):
        cl.fit_mmo("F1 ~ " + form.format("print('ran')"), tokens)
    assert capsys.readouterr().out == ""


def test_python_in_a_column_name_or_label_stays_text(tokens, capsys):
    name = "print('ran')"
    data = tokens.assign(**{name: tokens.town.cat.rename_categories(["a]:v0", "{print(1)}"])})
    assert model(f"F1 ~ {name}", data).design().mean.terms[1] == name + "[{print(1)}]"
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    "formula, message",
    [
        ("F1 ~ vowl", "no column 'vowl'.*vowel"),
        ("F1 ~ (1|speakr)", "no column 'speakr'.*speaker"),
        ("F1(Hz) ~ vowel", "Nearest columns.*F1_Hz"),
        ("F1 + F2", "one ~"),
        ("~ vowel", "feature columns"),
        ("log(F1) ~ vowel", "feature columns"),
        ("mvbind(F1, F2) ~ vowel", "mvbind"),
        ("F1 ~ s(duration)", r"s\(duration\).*ns\(x, 3\)"),
        ("F1 ~ ns(duration)", "Cannot read the call"),
        ("F1 ~ duration^2", r"\^2"),
        ("F1 ~ (vowel||speaker)", r"\|\|"),
        ("F1 ~ (1|town|speaker)", "Cannot read"),
        ("F1 ~ bs(duration, degree=4)", "always cubic"),
        ("F1 ~ bs(duration, 2)", "size of 3 or more"),
        ("F1 ~ vowel*(1|speaker)", "Cannot read"),
        ("F1 ~ (1|speaker", "Cannot read"),
        ("F1 ~ vowel +", "Cannot read"),
        ("F1 ~ vowel context", "supported syntax"),
        ("F1 ~ (1|speaker) + (0 + vowel|speaker)", "appears twice"),
        ("F1 ~ F1", "cannot also be a predictor"),
        ("F1 ~ 0", "0 coefficients"),
        ("F1 ~ log(vowel)", "'vowel' must hold numbers"),
        ("F1 ~ log(F2)", "positive numbers"),
        ("vowel ~ context", "'vowel' must hold numbers"),
        ("F1 ~ duration + ms", "rank-deficient: 'ms'"),
        ("F1 ~ town + city", r"rank-deficient: 'city\[B\]'"),
        ("F1 ~ context*coda", "No token has context = 'oral' and coda = 'm'"),
        ("F1 ~ (1|corpus)", "'corpus' has only one level"),
        ("F1 ~ corpus", "'corpus' has only one value"),
        ("F1 ~ (1|id)", "'id' has one token a level"),
        ("F1 ~ factor(id)", "240 coefficients"),
        ("duration + ms ~ vowel", "'ms' is constant, or follows"),
        ("ms ~ duration", "fit 'ms' exactly"),
        ("F1 ~ (1|chain)", "own column 'chain'"),
    ],
)
def test_errors_are_in_the_users_terms(tokens, formula, message):
    coda = np.where(tokens.context == "nasal", "m", "t")
    extra = {"ms": tokens.duration * 1000, "city": tokens.town, "chain": tokens.town}
    with pytest.raises(ValueError, match=message):
        cl.fit_mmo(formula, tokens.assign(**extra, coda=coda, corpus="x", F1_Hz=500, id=range(240)))


def test_any_jumble_of_syntax_gives_a_design_or_a_value_error(tokens):
    rng, built = np.random.default_rng(1), 0
    pieces = "vowel duration speaker vowel town + + * : / - ( ) | 1 0 )^2 log( (1|town)".split()
    for _ in range(600):
        try:
            design = model(
                "F1 ~ " + " ".join(rng.choice(pieces, rng.integers(1, 6))), tokens
            ).design()
        except ValueError:
            continue
        built += 1
        assert np.linalg.matrix_rank(design.mean.X) == len(design.mean.terms)
    assert built > 20
