import numpy as np
import pandas as pd
import pytest

import cuelearn_lite as cl

TABLE1 = cl.datasets.table1()
CUES = ["VOT", "VL"]


def directions(source, cues=CUES, **options):
    return cl.learn(source, cues, learners=1, trials=1, **options).scales["direction"].tolist()


def test_negating_a_cue_flips_its_direction():
    tokens = TABLE1.sample(2000, seed=1)
    assert directions(tokens) == [1, -1]
    assert directions(tokens.assign(VL=-tokens["VL"])) == [1, 1]


@pytest.mark.parametrize("seed", range(5))
def test_directions_are_found_without_labels(seed):
    rng = np.random.default_rng(seed)
    gaps = rng.choice([-1, 1], 6) * rng.uniform(0.7, 5, 6)
    means = pd.DataFrame([0 * gaps, gaps], columns=list("abcdef"))
    world = cl.Categories(means, means * 0 + 1)
    assert directions(world.sample(3000, seed), world.cues) == list(np.sign(gaps * gaps[0]))
    assert directions(world, world.cues) == list(np.sign(gaps))


@pytest.mark.parametrize("d_prime", [2.5, 4, 6])
def test_a_correlation_within_categories_does_not_reverse_a_cue(d_prime):
    means = pd.DataFrame({"VOT": [0, d_prime], "VL": [0.4, 0]})
    world = cl.Categories(means, means * 0 + 1, correlations=0.8)
    tokens = world.sample(2000, seed=1)
    assert tokens["VOT"].corr(tokens["VL"]) > 0
    assert directions(tokens) == directions(world) == [1, -1]


@pytest.mark.corpus("allen_miller")
@pytest.mark.parametrize("seed", range(3))
def test_speaking_rate_does_not_reverse_real_vowel_length(seed):
    speech = cl.datasets.allen_miller().dropna(subset=CUES).query("experiment == 2")[CUES]
    uneven = speech.mul(np.random.default_rng(seed).uniform(0.5, 1.5, len(speech)), axis=0)
    assert uneven["VOT"].corr(uneven["VL"]) > 0
    assert directions(uneven) == [1, -1]


@pytest.mark.parametrize("seed", range(5))
def test_cues_too_weak_to_cluster_follow_their_correlation(seed):
    means = pd.DataFrame({"VOT": [0, 1], "VL": [1, 0]})
    assert directions(cl.Categories(means, means * 0 + 1).sample(1000, seed)) == [1, -1]


def test_a_cue_that_the_settings_do_not_name_follows_those_they_do():
    tokens = TABLE1.sample(2000, seed=1)
    assert directions(tokens, ["VL", "Third"], settings=cl.SIMULATION_2) == [-1, 1]
