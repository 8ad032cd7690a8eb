"""The learner against a trial-by-trial trace from an independent R implementation."""

import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import cuelearn_lite as cl
from cuelearn_lite.learning._population import Population, as_records

TRACE = json.loads((Path(__file__).parents[1] / "reference/learner_trace.json").read_text())
CUES = ["VOT", "VL"]
PARAMETERS = ["mu", "sigma", "phi"]


@pytest.fixture(scope="module")
def replayed():
    """The trace's start and tokens, through the loop that cl.learn runs."""
    mean, sd = np.array([*(TRACE["standardise"][cue] for cue in CUES), [0, 1]]).T
    start = np.array([[TRACE["start"][m][p] for p in PARAMETERS] for m in [*CUES, "combined"]])
    start[:, 0] -= mean[:, None]
    start[:, :2] /= sd[:, None, None]
    z = (np.column_stack([TRACE["tokens"][cue] for cue in CUES]) - mean[:2]) / sd[:2]
    blocks = iter(np.array_split(z, 7))
    settings = cl.SIMULATION_2
    rules = [settings.cues[cue].in_z_scores(mean[i], sd[i]) for i, cue in enumerate(CUES)]
    directions = np.array([settings.directions[cue] for cue in CUES])
    tokens = SimpleNamespace(draw=lambda n, rng: next(blocks), directions=directions)
    ages = sorted(map(int, TRACE["after"]))
    population = Population(tokens, as_records([*rules, settings.combined]), 20, ages, [])
    states, weights = population.live(start, None, 0, ages)
    states, weights = states.transpose(0, 2, 3, 1)[..., None], weights[..., None]
    scales = cl.learn(cl.datasets.table1(), CUES, learners=1, trials=1).scales
    return cl.Learners(scales.assign(mean=mean[:2], sd=sd[:2]), ages, states, weights)


@pytest.mark.parametrize("trial", TRACE["after"])
def test_every_parameter_and_weight_matches_r(replayed, trial):
    expected = TRACE["after"][trial]
    for (_, name), mixture in replayed.components(int(trial)).groupby(["learner", "mixture"]):
        for parameter in PARAMETERS:
            np.testing.assert_allclose(mixture[parameter], expected[name][parameter], 0, 1e-6)
        if name in CUES:
            raw = cl.cue_weight(*(mixture[parameter] for parameter in PARAMETERS))
            assert raw == pytest.approx(expected["raw_weight"][name], abs=1e-6)
    share = expected["raw_weight"]["VL"] / sum(expected["raw_weight"].values())
    np.testing.assert_allclose(replayed.history.query(f"trial == {trial}")["weight_VL"], share)


@pytest.mark.parametrize("cue", CUES)
def test_single_updates_match_r(cue):
    state = [TRACE["start"][cue][parameter] for parameter in PARAMETERS]
    for x in TRACE["tokens"][cue][:100]:
        state = cl.update_mixture(*state, x, cl.SIMULATION_2.cues[cue])
    expected = [TRACE["after"]["100"][cue][parameter] for parameter in PARAMETERS]
    np.testing.assert_allclose(state, expected, 0, 1e-9)
