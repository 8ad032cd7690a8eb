"""The MMO sampler: effective draws a second beside NumPyro.

A rate is the worst bulk ESS over all fixed effects, SDs and correlations, divided by the CPU
seconds of the whole call, warm-up included. NumPyro's compilation is not counted against it.
"""

import json
import time
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

import cuelearn_lite as cl
from cuelearn_lite.overlap._sampler.diagnostics import mixing

from .timing import Row, cpu_seconds

SIGMA = "context*vowel + (1 + context*vowel|speaker)"
MINIMAL = f"F1 + F2 ~ (1|word) + {SIGMA}"
ROWS = Path(__file__).parents[1] / "tests" / "reference" / "raleigh_50_rows.json"


def our_rate(tokens: pd.DataFrame, sigma: str | None, seed: int) -> float:
    start = time.process_time()
    fit = cl.fit_mmo(MINIMAL, tokens, sigma=sigma, seed=seed, workers=1)
    seconds = time.process_time() - start
    return fit.diagnostics()["ess_bulk"].min() / seconds


def peer_rate(tokens: pd.DataFrame, sigma: str | None, chains: int) -> float:
    from .peers.numpyro_mmo import fit

    compiling = cpu_seconds(lambda: fit(tokens, bool(sigma), chains, warm_up=1, draws=1))
    start = time.process_time()
    draws = fit(tokens, bool(sigma), chains)
    seconds = time.process_time() - start - compiling
    return mixing(draws)["ess_bulk"].min() / seconds


def compare(tokens: pd.DataFrame, sigma: str | None, chains: int, target: str) -> Row:
    """Our median over three seeds, beside one run of NumPyro with this many chains."""
    ours = sorted(our_rate(tokens, sigma, seed) for seed in range(3))[1]
    peer = peer_rate(tokens, sigma, chains)
    job = f"`fit_mmo`, {'modelled σ' if sigma else 'minimal'}, {len(tokens):,} Raleigh tokens"
    name = f"NumPyro, {chains} × (1,000 + 1,000)"
    return Row(job, ours, "ESS a CPU s", peer, name, ours / peer, target)


def run() -> Iterator[Row]:
    tokens = cl.datasets.raleigh().iloc[json.loads(ROWS.read_text())]
    yield compare(tokens, None, 4, "≥ 25× (goal 40×)")
    yield compare(tokens, SIGMA, 2, "≥ 15× (goal 25×)")
