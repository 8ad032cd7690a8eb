"""The MMO sampler: effective draws a second beside NumPyro.

A rate is the worst bulk ESS over all fixed effects, SDs and correlations, divided by the CPU
seconds of the whole call, warm-up included. NumPyro's sampling is timed directly, and its
compilation is counted only in a row of its own. Ours is compiled once an install, and not counted.
"""

import time
from collections.abc import Iterator
from importlib.resources import files
from statistics import median

import pandas as pd

import cuelearn_lite as cl
from cuelearn_lite._mixing import mixing

from .timing import Row

SIGMA = "context*vowel + (1 + context*vowel|speaker)"
MINIMAL = f"F1 + F2 ~ (1|word) + {SIGMA}"
SEEDS = 3


def subset() -> pd.DataFrame:
    """The 2,000 Raleigh tokens of the brms answer key."""
    rows = pd.read_csv(str(files("cuelearn_lite.data") / "peers" / "raleigh_rows.csv"))["row"]
    return cl.datasets.raleigh().iloc[rows]


def our_rate(tokens: pd.DataFrame, sigma: str | None, coding: str | None) -> float:
    """The median over seeds, the first of which may also pay for imports and compilation."""
    rates = []
    for seed in range(SEEDS):
        start = time.process_time()
        fit = cl.fit_mmo(
            MINIMAL, tokens, sigma=sigma, coding=coding, outliers="keep", seed=seed, workers=1
        )
        seconds = time.process_time() - start
        rates.append(fit.diagnostics()["ess_bulk"].min() / seconds)
    return median(rates)


def compare(
    tokens: pd.DataFrame, sigma: str | None, chains: int, seeds: int, target: str
) -> Iterator[Row]:
    """Our rate beside NumPyro's median over `seeds` runs. Treatment coding has its priors."""
    from .peers.numpyro_mmo import runs

    same_priors, default_priors = (our_rate(tokens, sigma, c) for c in ("treatment", None))
    direct, with_compiling = [], []
    for result in runs(tokens, bool(sigma), chains, seeds):
        ess = mixing(result.draws)["ess_bulk"].min()
        direct.append(ess / result.sampling)
        with_compiling.append(ess / (result.sampling + result.compiling))

    job = f"`fit_mmo`, {'modelled σ' if sigma else 'minimal'}, {len(tokens):,} Raleigh tokens"
    name = f"NumPyro, {chains} × (1,000 + 1,000)"
    for note, ours, peer, own_target in [
        ("", same_priors, median(direct), target),
        (", counting NumPyro's compilation", same_priors, median(with_compiling), ""),
        (", our default priors", default_priors, median(direct), ""),
    ]:
        yield Row(job + note, ours, "ESS a CPU s", peer, name, ours / peer, own_target, not note)


def run() -> Iterator[Row]:
    yield from compare(subset(), None, chains=4, seeds=SEEDS, target="≥ 40× (goal 60×)")
