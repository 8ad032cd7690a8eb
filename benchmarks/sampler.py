"""How the MMO sampler scales, and how it fares on the four dialects."""

import os
import re
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import cuelearn_lite as cl

from .mmo import MINIMAL, SIGMA
from .timing import Row, cpu_seconds, wall_seconds

EXPANDED = (
    "F1 + F2 ~ context*vowel*log_duration + (1|word:following_cons) + (1|following_cons)"
    " + (1 + context*vowel|speaker)"
)
FIRST_FIT = """
import cuelearn_lite as cl
tokens = cl.datasets.simulated_pin_pen(6, 60).tokens
cl.fit_mmo("F1 + F2 ~ vowel + (1|speaker)", tokens, sigma="vowel", seed=1, workers=1)
"""


def compilation() -> Row:
    """What the first fit of a new install costs, over the same fit in a later process."""
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"NUMBA_CACHE_DIR": cache}
        fit = partial(
            subprocess.run, [sys.executable, "-c", FIRST_FIT], env=environment, check=True
        )
        first, later = wall_seconds(fit), wall_seconds(fit)
    return Row("compiling the sampler, once an install", first - later, "wall s", target="≤ 10 s")


def scaling() -> Iterator[Row]:
    """Time a sweep as the difference between a long fit and a short one."""
    for sigma in None, SIGMA:
        before = None
        for speakers, draws in (10, 400), (100, 100), (1000, 50):
            tokens = cl.datasets.simulated_pin_pen(speakers, 200).tokens
            fit = partial(cl.fit_mmo, MINIMAL, tokens, sigma=sigma, chains=1, seed=1, workers=1)
            with warnings.catch_warnings(action="ignore"):  # these runs are too short to converge
                fit(draws=10)  # so that no import or compilation is timed
                short, long = (cpu_seconds(partial(fit, draws=n)) for n in (10, 10 + 2 * draws))
            sweep = 1000 * (long - short) / (2 * draws)
            model = "modelled σ" if sigma else "minimal"
            job = f"a sweep, {model}, {speakers:,} speakers and {len(tokens):,} simulated tokens"
            ratio, target = (sweep / before, "≤ 12× the row above") if before else (None, "")
            yield Row(job, sweep, "CPU ms", ratio=ratio, target=target)
            before = sweep


def fit_dialect(name: str, expanded: bool) -> Row:
    tokens = cl.datasets.dialect(name).dropna(subset=["F1", "F2"])
    formula, sigma = (EXPANDED, SIGMA) if expanded else (MINIMAL, None)
    start = time.process_time()
    fit = cl.fit_mmo(formula, tokens, sigma=sigma, coding="helmert", seed=1, workers=1)
    seconds, table = time.process_time() - start, fit.diagnostics()
    peak = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    job = (
        f"`fit_mmo`, {'expanded' if expanded else 'minimal'}, {name}, {len(tokens):,} tokens: "
        f"R-hat {table['r_hat'].max():.3f}, ESS {table['ess_bulk'].min():,.0f}, "
        f"{int(peak) / 1024:,.0f} MB"
    )
    return Row(job, seconds, target="R-hat ≤ 1.01, ESS ≥ 400, < 2 GB")


def dialects() -> Iterator[Row]:
    """Each fit has a fresh process, so that its peak memory is its own."""
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for name in cl.datasets.DIALECTS:
            for expanded in False, True:
                yield pool.submit(fit_dialect, name, expanded).result()


def run() -> Iterator[Row]:
    yield compilation()
    yield from scaling()
    yield from dialects()
