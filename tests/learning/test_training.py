import _thread
import signal
import threading
import time
import tracemalloc
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest

import cuelearn_lite as cl

TABLE1 = cl.datasets.table1()
TOKENS = TABLE1.sample(2000, seed=1)
CUES = ["VOT", "VL"]
KEY = pd.read_csv(Path(__file__).parents[1] / "reference/learner_population.csv", index_col="trial")


def small(source=TOKENS, cues=CUES, **options):
    return cl.learn(source, cues, **{"learners": 4, "trials": 300, "seed": 1} | options)


@pytest.mark.parametrize(("n", "trials"), [(400, 10_000), (80, 90_000)])
def test_simulation_2_matches_the_population_key(n, trials):
    key = KEY.loc[:trials]
    history = small(
        TABLE1, settings=cl.SIMULATION_2, learners=n, trials=trials, snapshots=key.index
    ).history
    shares = {"one_VL": history["n_VL"] == 1, "converged": history["converged"]}
    shares |= {f"two_{name}": history[f"n_{name}"] == 2 for name in [*CUES, "combined"]}
    shares = pd.DataFrame(shares).groupby(history["trial"]).mean()
    expected, error = key[shares.columns], np.sqrt(1 / n + 1 / 1000)
    allowed = 3.5 * error * np.sqrt(expected * (1 - expected)) + 2.5 / n
    assert ((shares - expected).abs() <= allowed).all(axis=None)
    weights = history.groupby("trial")["weight_VL"].agg(["mean", "std"])
    allowed = 3.5 * error * key["weight_VL_sd"] + 1 / n
    assert ((weights["mean"] - key["weight_VL_mean"]).abs() <= allowed).all()
    np.testing.assert_allclose(
        weights["std"].loc[:20_000], key["weight_VL_sd"].loc[:20_000], rtol=0.3
    )


def test_defaults_keep_two_combined_categories():
    history = small(TABLE1, learners=40, trials=90_000, snapshots=[10_000]).history
    assert (history["n_combined"] == 2).groupby(history["trial"]).mean().min() >= 0.95


def test_defaults_keep_two_combined_categories_when_the_cues_are_poor():
    means = pd.DataFrame({"VOT": [14, 49], "VL": [163, 146]})  # like fast speech
    fast = cl.Categories(means, pd.DataFrame({"VOT": [7, 16], "VL": 40}))
    assert (small(fast, learners=30, trials=30_000).outcomes["n_combined"] == 2).mean() > 0.9


@pytest.mark.parametrize(("scale", "shift"), [(1e-3, 0), (1e6, 0), (1, 1e7), (1e-12, 0)])
def test_defaults_ignore_units(scale, shift):
    moved = TOKENS.assign(VOT=TOKENS["VOT"] * scale + shift)
    np.testing.assert_allclose(small(moved).weights, small().weights, atol=1e-8)


def test_a_seed_gives_the_same_learners_however_they_are_run():
    alone = small(learners=230, trials=2600, workers=1)
    shared = small(learners=250, trials=2700, snapshots=[0, 7, 2600], workers=2)
    np.testing.assert_array_equal(shared.states[2, ..., :230], alone.states[0])
    np.testing.assert_array_equal(small(learners=1, trials=2600).states, alone.states[..., :1])
    assert alone.outcomes["weight_VL"].is_unique
    assert not np.array_equal(small(seed=2).states, small().states)


def test_a_life_of_several_stages_carries_on_where_each_one_ended(monkeypatch):
    monkeypatch.setattr("cuelearn_lite.learning._population.STAGE_SECONDS", 0)  # 2,500 trials
    long = small(TABLE1, trials=7000, snapshots=[2499, 2500, 2501, 5000], workers=2)
    np.testing.assert_array_equal(small(TABLE1, trials=2501).states[0], long.states[2])
    assert 0 < np.abs(long.states[2] - long.states[1]).max() < 0.1
    assert (long.outcomes["n_combined"] == 2).all()


def test_a_seed_may_be_a_generator():
    rng = np.random.default_rng(1)
    np.testing.assert_array_equal(small(seed=rng).states, small(seed=1).states)
    assert not np.array_equal(small(seed=rng).states, small(seed=1).states)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_other_processes_train_the_same_learners():
    here = small(learners=250)
    with joblib.parallel_config(backend="multiprocessing", n_jobs=2):
        np.testing.assert_array_equal(small(learners=250).states, here.states)


@pytest.fixture
def ctrl_c():
    """Python's usual response to Ctrl-C, which a process started in the background lacks."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize("workers", [1, 2])
def test_ctrl_c_stops_a_long_run_and_its_threads(workers, ctrl_c):
    small()  # compiled before the alarm is set
    threads = threading.active_count()
    threading.Timer(0.2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        small(learners=100, trials=5_000_000, workers=workers)  # minutes of work
    for _ in range(300):
        if threading.active_count() <= threads + 1:  # tqdm may have started its monitor
            break
        time.sleep(0.1)
    else:
        pytest.fail("The threads are still working.")


def test_memory_does_not_grow_with_trials():
    def peak(trials):
        tracemalloc.start()
        small(TABLE1, learners=2, trials=trials, workers=1)
        return tracemalloc.get_traced_memory()[1], tracemalloc.stop()

    peak(1)
    # To hold one learner's extra tokens would take 6 MB. Uncollected garbage varies by 0.1 MB.
    assert peak(400_000)[0] < peak(20_000)[0] + 500_000


@pytest.mark.parametrize(
    ("tokens", "message"),
    [
        (TOKENS.assign(VL=[1, 2] * 1000), "'VL' has only two values"),
        (TOKENS.assign(VL=0.1), "'VL' is constant"),
        (TOKENS.head(1), "constant"),
        (TOKENS.assign(VL="long"), "'VL'.*'long'"),
        (TOKENS.assign(VL=np.inf), "'VL'.*infinite"),
        (TOKENS.assign(VL=np.nan), "No row is complete"),
        (TOKENS.head(0), "0 rows"),
        (TOKENS.rename(columns={"VL": "vl"}), "Nearest.*'vl'"),
        (TOKENS.to_numpy(), "DataFrame"),
    ],
)
def test_bad_tables_are_refused_by_name(tokens, message):
    with pytest.raises(ValueError, match=message):
        small(tokens)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"outliers": "no"}, "outliers"),
        ({"learners": 0}, "learners"),
        ({"trials": 2.5}, "trials"),
        ({"snapshots": [301]}, "snapshot"),
        ({"cues": []}, "cues"),
        ({"cues": ["VOT", "VOT"]}, "once"),
        ({"cues": ["combined"]}, "combined"),
        ({"learners": 10_000, "snapshots": range(300)}, "limit"),
        ({"settings": "SIMULATION_2"}, "settings"),
        ({"settings": cl.Settings(directions={"vl": -1})}, "'vl'"),
        (
            {
                "source": TOKENS.rename(columns=str.lower),
                "cues": "vot",
                "settings": cl.SIMULATION_2,
            },
            "VOT",
        ),
    ],
)
def test_bad_options_are_refused_by_name(options, message):
    with pytest.raises(ValueError, match=message):
        small(**options)


@pytest.mark.parametrize(
    "changes", [{"sigma_floor": 0}, {"eta_mu": np.nan}, {"eta_sigma": -1}, {"eta_phi": 2}]
)
def test_bad_rules_are_refused_by_name(changes):
    with pytest.raises(ValueError, match=next(iter(changes))):
        cl.SIMULATION_2.replace("VOT", **changes)


def test_missing_values_are_left_out_and_reported():
    gappy = TOKENS.assign(VL=TOKENS["VL"].astype("Float64").mask(TOKENS.index < 3))
    before = gappy.copy()
    with pytest.warns(cl.DataWarning, match="3 of 2,000"):
        learners = small(gappy)
    np.testing.assert_array_equal(learners.states, small(TOKENS[3:]).states)
    pd.testing.assert_frame_equal(gappy, before)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("eta_phi", [0.001, 1])
def test_awkward_cues_stay_finite(eta_phi):
    tokens = pd.DataFrame({"F1@50%": [1, 2, 2, 3] * 5, "a.b": [1, 1, 2, 9] * 5}, index=[0] * 20)
    settings = cl.DEFAULT_SETTINGS.replace("other_cues", eta_phi=eta_phi)
    learners = small(tokens, list(tokens), settings=settings, trials=3000)
    assert np.isfinite(learners.states).all()
    np.testing.assert_allclose(learners.weights.sum(axis=1), 1)
    assert learners.predict(tokens * 1e6)["p"].between(0, 1).all()
