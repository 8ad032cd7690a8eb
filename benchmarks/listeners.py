"""The ideal observer and the listener fits, beside psignifit and lme4."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psignifit

import cuelearn_lite as cl

from .learner import output
from .recovery import Design, simulate
from .timing import Row, cpu_seconds

CUES = ["formant", "duration", "tilt"]


def simulated_trials(listeners: int, trials: int, continuous: bool = False) -> pd.DataFrame:
    """Three cues on five steps (or on none), with slopes that differ between listeners."""
    rng = np.random.default_rng(1)
    who = np.repeat(np.arange(listeners), trials)
    x = rng.uniform(-2.5, 2.5, (len(who), 3))
    x = x if continuous else x.round()
    slopes = rng.normal([0.6, 1.2, 0.2], 0.2, (listeners, 3))
    y = (x * slopes[who]).sum(1) > rng.logistic(size=len(who))
    return pd.DataFrame(x, columns=CUES).assign(listener=who, y=y)


def psignifit_each(cells: pd.DataFrame) -> None:
    """The same curve as ours, with intervals, for each listener in turn. It takes one cue."""
    for _, rows in cells.groupby("listener"):
        counts = rows[["VOT", "k", "n"]].to_numpy(float)
        psignifit.psignifit(
            counts,
            sigmoid="logistic",
            experiment_type="equal asymptote",
            fixed_parameters={"eta": 0},
        )


def glmer_seconds(table: pd.DataFrame) -> float:
    """lme4's CPU time for rows of `k` positive responses in `n` trials."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "responses.csv"
        table[["listener", "condition", "VOT", "k", "n"]].to_csv(path, index=False)
        return output("Rscript", Path(__file__).parent / "peers/listeners.R", path)


def populations() -> Iterator[Row]:
    trials = cl.datasets.kleinschmidt_jaeger()
    fit = partial(cl.fit_listeners, trials, "VOT", "response", "voiceless", by="condition", seed=1)
    cells = fit(lapse=0).cells  # this also loads the compiled code
    ours = cpu_seconds(partial(fit, lapse=0), 3)
    job = "`fit_listeners`, Kleinschmidt and Jaeger's 30,636 trials"
    on_trials = glmer_seconds(trials.assign(k=(trials["response"] == "voiceless") * 1, n=1))
    yield Row(
        f"{job}, no lapses",
        ours,
        peer=on_trials,
        peer_name="glmer on trials",
        target="≥ 5× (goal 20×)",
        headline=True,
    )
    yield Row(f"{job}, no lapses", ours, peer=glmer_seconds(cells), peer_name="glmer on counts")
    yield Row(f"{job}, with lapses", cpu_seconds(fit))
    for listeners, lapse in (8, 0), (1000, 0), (1000, 0.04):
        cells = simulate(Design(listeners, lapse), np.random.default_rng(1))
        options = {"by": "condition", "trials": "n", "lapse": "fit" if lapse else 0, "seed": 1}
        ours = cpu_seconds(partial(cl.fit_listeners, cells, "VOT", "k", **options))
        yield Row(
            f"`fit_listeners`, {listeners:,} listeners, {'with' if lapse else 'no'} lapses", ours
        )


def single_listeners() -> Iterator[Row]:
    study = simulate(Design(26, lapse=0.04), np.random.default_rng(1))
    for listeners in 1, 26:
        cells = study[study["listener"] < listeners]
        ours = partial(cl.fit_psychometric, cells, "VOT", "k", by="listener", trials="n")
        yield Row(
            f"`fit_psychometric`, one cue, {listeners} × 10 counts",
            cpu_seconds(ours, 2),
            peer=cpu_seconds(partial(psignifit_each, cells)),
            peer_name="psignifit",
            headline=listeners > 1,
        )

    jobs = [
        (1, 225, False),
        (70, 225, False),
        (700, 225, False),
        (1, 10**6, False),
        (1, 10**5, True),
    ]
    for listeners, n, continuous in jobs:
        kind = ", all different" * continuous
        trials = simulated_trials(listeners, n, continuous)
        ours = partial(cl.fit_psychometric, trials, CUES, "y", by="listener")
        yield Row(
            f"`fit_psychometric`, three cues, {listeners} × {n:,} trials{kind}",
            cpu_seconds(ours, 2),
        )


def run() -> Iterator[Row]:
    yield from populations()
    yield from single_listeners()

    table1 = cl.datasets.table1()
    observer = cl.IdealObserver(table1, ["VOT", "VL"])
    grid = pd.DataFrame({"VOT": range(0, 45, 5)}).merge(pd.DataFrame({"VL": [125, 225]}), "cross")
    for listeners in 1, 400, 4000:
        cells = cl.simulate_listener(observer, grid, listeners=listeners, seed=1)
        job = partial(cl.fit_beliefs, observer, "VL", cells, "listener")
        yield Row(
            f"fit_beliefs, {listeners:,} × 900 trials", cpu_seconds(job, 2 if listeners == 1 else 1)
        )
    for n in 18, 100_000, 1_000_000:
        posterior = partial(observer.posterior, table1.sample(n, seed=1))
        yield Row(f"IdealObserver.posterior, {n:,} stimuli", cpu_seconds(posterior, 2))
