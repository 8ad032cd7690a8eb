"""Calls that have no peer: sounds, a class's files, other file formats, and a ribbon."""

import tempfile
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import rdata

import cuelearn_lite as cl

from .tables import formants
from .timing import Row, cpu_seconds


def sounds() -> Iterator[Row]:
    for length in 50, 1000:
        syllable = partial(cl.sound.syllable, vot=20, vowel_length=length)
        yield Row(f"`sound.syllable`, {length:,} ms", cpu_seconds(syllable, 3))
        chart = partial(cl.charts.spectrogram, syllable())
        seconds = cpu_seconds(lambda chart=chart: chart().to_json(), 3)
        yield Row(f"its spectrogram, {length:,} ms, to JSON", seconds)


def files(folder: Path) -> Iterator[Row]:
    for listeners in 5, 500:
        for seed in range(listeners):
            run = cl.experiment.simulate(seed=seed).assign(name=f"s{seed}")
            run.to_csv(folder / f"{seed}.csv", index=False)
        seconds = cpu_seconds(partial(cl.experiment.read_folder, folder), 2)
        yield Row(f"`experiment.read_folder`, {listeners} simulated listeners", seconds)
    for n in 1_000, 100_000:
        table = formants(n).astype(dict.fromkeys(["speaker", "vowel", "word"], object))
        table.to_excel(folder / "a.xlsx", index=False)
        table.to_csv(folder / "a.txt", index=False, sep=" ")
        with warnings.catch_warnings(action="ignore"):
            rdata.write_rda(folder / "a.rda", {"vowels": table})
        for name, kind in [("a.txt", "spaces"), ("a.xlsx", "a workbook"), ("a.rda", "`.rda`")]:
            seconds = cpu_seconds(partial(cl.read_table, folder / name), 2)
            yield Row(f"`read_table`, {n:,} rows × 6, {kind}", seconds)


def ribbon_json(points: pd.DataFrame) -> str:
    line = pd.DataFrame({"born": range(1860, 1990), "estimate": 0.6, "lower": 0.5, "upper": 0.7})
    return cl.charts.ribbon(line.assign(measure="BA"), "born", points=points).to_json()


def run() -> Iterator[Row]:
    yield from sounds()
    with tempfile.TemporaryDirectory() as folder:
        yield from files(Path(folder))
    for n in 1_000, 10**6:
        job = partial(cl.find_outliers, formants(n), ["F1", "F2"], ["speaker", "vowel"])
        yield Row(f"`find_outliers`, {n:,} tokens", cpu_seconds(job, 2))
    rng = np.random.default_rng(1)
    for n in 50, 4_000:
        points = {"speaker": range(n), "born": rng.integers(1860, 1990, n), "BA": rng.random(n)}
        seconds = cpu_seconds(partial(ribbon_json, pd.DataFrame(points)), 2)
        yield Row(f"`charts.ribbon` over {n:,} speakers, to JSON", seconds)
