"""Empirical overlap, beside adehabitatHR, and the vowel plot.

RSCRIPT names an Rscript that has adehabitatHR. It measures one group at a time, so it is timed on
the first 200 groups and its time is scaled up. Its answers must agree with ours.
"""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import cuelearn_lite as cl

from .timing import Row, cpu_seconds

FEATURES = ["F1", "F2"]
PEER_GROUPS = 200


def speakers(count: int, n: int = 25) -> pd.DataFrame:
    """Simulated speakers with n tokens of each of two vowels."""
    y = np.random.default_rng(1).normal(size=(count, 2, n, 2))
    y[:, 1] += 1
    return pd.DataFrame(y.reshape(-1, 2), columns=FEATURES).assign(
        speaker=np.arange(count).repeat(2 * n), vowel=np.tile(np.repeat(["i", "e"], n), count)
    )


def overlap(tokens: pd.DataFrame, **options: object) -> pd.DataFrame:
    return cl.empirical_overlap(tokens, FEATURES, "vowel", "speaker", workers=1, **options)


def peer_seconds_per_group() -> float:
    tokens = speakers(PEER_GROUPS)
    script = Path(__file__).parent / "peers" / "kernel_overlap.R"
    with tempfile.TemporaryDirectory() as folder:
        tokens.to_csv(path := Path(folder, "tokens.csv"), index=False)
        command = [os.environ.get("RSCRIPT", "Rscript"), script, path]
        seconds, *found = map(float, subprocess.check_output(command, text=True).split())
    ours = overlap(tokens, measures="bhattacharyya_kde")["bhattacharyya_kde"]
    np.testing.assert_allclose(ours, found, rtol=0, atol=0.002)
    return seconds / PEER_GROUPS


def run() -> Iterator[Row]:
    peer = peer_seconds_per_group()
    for count in 20, 2_000, 20_000:
        ours = cpu_seconds(partial(overlap, speakers(count), measures="bhattacharyya_kde"), 3)
        yield Row(
            f"kernel BA, {count:,} groups of 25 + 25 tokens",
            ours,
            peer=peer * count,
            peer_name=f"adehabitatHR, scaled from {PEER_GROUPS} groups",
            target="≥ 200×" if count == 2_000 else "",
            headline=count == 2_000,
        )
    for count in 20, 2_000, 20_000:
        job = f"closed-form BA, distance and Pillai, {count:,} groups of 25 + 25"
        yield Row(job, cpu_seconds(partial(overlap, speakers(count)), 3))
    uneven = speakers(2_000, 100).sample(frac=0.3, random_state=1)
    job = "kernel BA, 2,000 groups of uneven size, 30 + 30 on average"
    yield Row(job, cpu_seconds(partial(overlap, uneven, measures="bhattacharyya_kde"), 2))
    job = "three measures with 2,000 bootstrap resamples, 20 groups of 100 + 100"
    yield Row(job, cpu_seconds(partial(overlap, speakers(20, 100), bootstrap=2_000, seed=1)))
    for n in 50, 5_000, 50_000:
        plot = partial(cl.charts.vowel_plot, speakers(10, n // 10), by="speaker")
        job = f"vowel plot of {2 * n:,} tokens, to its JSON"
        yield Row(job, cpu_seconds(lambda plot=plot: plot().to_json(), 2))
