import numpy as np
import pandas as pd
import pytest

import cuelearn_lite as cl
from cuelearn_lite.learning._tokens import Tokens, blur

TABLE1 = cl.datasets.table1()
TOKENS = TABLE1.sample(2000, seed=1)
CUES = ["VOT", "VL"]


def learn(source, cues=CUES, **options):
    return cl.learn(source, cues, **{"learners": 10, "seed": 1} | options)


def test_tokens_have_each_categorys_own_correlations():
    means = pd.DataFrame({"a": [0, 100], "b": [0, 5], "c": [1, 2]})
    matrices = [[[1, 0, r], [0, 1, 0], [r, 0, 1]] for r in (0.8, -0.5)]
    world = cl.Categories(means, means * 0 + [2, 3, 4], [0.7, 0.3], matrices)
    tokens = Tokens.from_categories(world, ["c", "a"], cl.DEFAULT_SETTINGS)
    z = tokens.draw(100_000, np.random.default_rng(1))
    np.testing.assert_allclose([z.mean(axis=0), z.std(axis=0)], [[0, 0], [1, 1]], atol=0.02)
    x = tokens.mean + tokens.sd * z
    for own, r in [(x[:, 1] < 50, 0.8), (x[:, 1] > 50, -0.5)]:
        np.testing.assert_allclose(np.cov(x[own].T), [[16, 8 * r], [8 * r, 4]], rtol=0.05)


@pytest.mark.parametrize("n", [8, 30, 400])
def test_blur_is_the_distance_to_the_kth_neighbour(n):
    z = np.random.default_rng(n).normal(size=n)
    distances = np.sort(np.abs(np.subtract.outer(z, z)))
    expected = distances[:, min(int(1.5 * n**0.5), n // 4)].clip(max=1)
    assert (blur(z) > expected - 1e-5).all()
    assert np.median(blur(z) / expected) == pytest.approx(1, abs=1e-3)


def test_a_small_table_is_not_learned_by_heart():
    tokens, exact = TABLE1.sample(150, seed=2), cl.Settings(smoothing=0)
    assert learn(tokens, trials=25_000).outcomes["weight_VL"].median() < 0.12
    assert learn(tokens, trials=25_000, settings=exact).outcomes["weight_VL"].mean() > 0.12


NOISE = {
    **{f"{k} points": lambda rng, n, k=k: rng.integers(k, size=n) for k in (3, 4, 5, 6, 7)},
    "rounded": lambda rng, n: rng.normal(0, 0.6, n).round(),
    "skewed": lambda rng, n: rng.choice(5, n, p=[0.03, 0.07, 0.1, 0.3, 0.5]),
    "counts": lambda rng, n: rng.poisson(0.7, n),
    "with strays": lambda rng, n: np.where(rng.random(n) < 0.02, 2.02, rng.integers(5, size=n)),
    "float error": lambda rng, n: rng.integers(4, size=n) + rng.normal(0, 1e-12, n),
    "two and a stray": lambda rng, n: np.append(rng.integers(2, size=n - 1), 0.5),
    "half rounded": lambda rng, n: np.append(rng.integers(5, size=n // 2), 4 * rng.random(n // 2)),
}


@pytest.mark.parametrize("kind", NOISE)
def test_a_noise_cue_with_few_values_does_not_take_the_weight(kind):
    tokens = TOKENS.assign(VL=NOISE[kind](np.random.default_rng(7), len(TOKENS)))
    learners = learn(tokens)
    answers = learners.predict(tokens)
    assert learners.outcomes["weight_VL"].mean() < 0.45  # Gaussian noise gets 0.2 at this age
    assert ((answers["p"] > 0.5) == (answers["category"] == "voiceless")).mean() > 0.85


def test_a_real_cue_is_still_learned_when_it_is_coarsely_rounded():
    outcomes = learn(TOKENS.assign(VOT=TOKENS["VOT"].round(-1)), trials=30_000).outcomes
    assert (outcomes["n_VOT"] == 2).all() and outcomes["weight_VOT"].mean() > 0.9


@pytest.mark.parametrize(("count", "value"), [(1, 1e6), (40, 1500), (80, -800)])
def test_gross_errors_are_set_aside_and_listed(count, value):
    dirty = TOKENS.assign(VOT=TOKENS["VOT"].mask(TOKENS.index < count, value)).rename(index=str)
    with pytest.warns(cl.DataWarning, match=f"{count} of 2,000 tokens as gross"):
        learners = learn(dirty, trials=100)
    pd.testing.assert_frame_equal(learners.outliers, dirty[:count])
    np.testing.assert_array_equal(learners.states, learn(TOKENS[count:], trials=100).states)
    kept = learn(dirty, trials=1, outliers="keep")
    assert kept.outliers.empty and kept.scales.at["VOT", "mean"] == pytest.approx(dirty.VOT.mean())


def test_a_gross_error_in_a_small_table_is_set_aside():
    with pytest.warns(cl.DataWarning, match="1 of 5"):
        learn(pd.DataFrame({"VOT": [0, 5, 45, 50, 1e6], "VL": range(5)}), trials=1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("share", [0.07, 0.1, 0.2, 0.3, 0.5, 0.9])
def test_a_rare_category_is_not_taken_for_errors(share):
    tokens = cl.Categories(TABLE1.means, TABLE1.sds, [1 - share, share]).sample(3000, seed=1)
    assert learn(tokens, trials=1).outliers.empty
