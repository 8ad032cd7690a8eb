"""The learner, beside a token-at-a-time loop in R."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import cuelearn_lite as cl

from .timing import Row, cpu_seconds, wall_seconds

PEER = "R loop"
FIRST_CALL = """
import time
import cuelearn_lite as cl
table1 = cl.datasets.table1()
start = time.process_time()
cl.learn(table1, ["VOT", "VL"], learners=1, seed=1)
print(time.process_time() - start)
"""


def output(*command: object, **variables: str) -> float:
    """The first number that a command prints, with these environment variables."""
    words = [str(part) for part in command]
    return float(subprocess.check_output(words, text=True, env=os.environ | variables).split()[0])


def run() -> Iterator[Row]:
    table1 = cl.datasets.table1()

    def simulate(learners: int, workers: int = 1) -> cl.Learners:
        size = {"learners": learners, "trials": 10_000, "workers": workers}
        return cl.learn(table1, ["VOT", "VL"], settings=cl.SIMULATION_2, seed=1, **size)

    population = simulate(100)
    r_each = output("Rscript", Path(__file__).parent / "peers/learner.R", 20, 10_000) / 20
    for n, target in [(1, "≥ 60× (goal 100×)"), (100, "≥ 120× (goal 200×)"), (1000, "")]:
        ours = cpu_seconds(lambda n=n: simulate(n), repeats=5 if n < 1000 else 1)
        job = f"`learn`, Simulation 2, {n:,} × 10,000 trials"
        yield Row(job, ours, peer=n * r_each, peer_name=PEER, target=target, headline=n <= 100)
    yield Row(
        "`learn`, Simulation 2, 100 × 10,000 trials, two threads",
        wall_seconds(lambda: simulate(100, workers=2), repeats=5),
        "wall s",
        100 * r_each,
        PEER,
        target="≥ 220× (goal 400×)",
    )

    with tempfile.TemporaryDirectory() as empty_cache:
        for job, target in [("a new install", "≤ 5 s"), ("each later process", "")]:
            seconds = output(sys.executable, "-c", FIRST_CALL, NUMBA_CACHE_DIR=empty_cache)
            yield Row(f"first call in {job}", seconds, target=target)

    tokens = table1.sample(1_000_000, seed=1)
    yield Row(
        "learn from a 1,000,000-row table, 100 × 10,000 trials",
        cpu_seconds(lambda: cl.learn(tokens, ["VOT", "VL"], seed=1)),
    )
    for n in (18, 1800, 18_000):
        stimuli = tokens.head(n)
        job = f"predict, 100 learners × {n:,} stimuli"
        yield Row(job, cpu_seconds(lambda stimuli=stimuli: population.predict(stimuli), repeats=2))
