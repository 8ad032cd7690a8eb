"""The ideal adapter, on one token and on many."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

import cuelearn_lite as cl

from .timing import Row, cpu_seconds


def token_by_token(adapter: cl.IdealAdapter, tokens: pd.DataFrame) -> None:
    """What `posterior_by_trial` does, as a loop of public calls."""
    for row in range(len(tokens)):
        token = tokens.iloc[[row]]
        adapter.posterior(token)
        adapter = adapter.update(token, "category")


def run() -> Iterator[Row]:
    table1 = cl.datasets.table1()
    adapter = cl.IdealAdapter(table1, ["VOT", "VL"], kappa=100, nu=300)
    observer = cl.IdealObserver(table1, ["VOT", "VL"])
    many = table1.sample(1_000_000, seed=1)
    many["listener"] = many.index // 222

    for n in 1, 1_000_000:
        job = partial(adapter.update, many.head(n), "category")
        yield Row(f"IdealAdapter.update, 2 cues, n = {n:,}", cpu_seconds(job, 3))
    yield Row(
        "IdealAdapter.posterior, 1,000,000 stimuli",
        cpu_seconds(partial(adapter.posterior, many), 2),
        peer=cpu_seconds(partial(observer.posterior, many), 2),
        peer_name="IdealObserver",
    )

    by_trial = partial(adapter.posterior_by_trial, label="category", by="listener")
    yield Row(
        "posterior_by_trial, 1 × 222 trials",
        cpu_seconds(partial(by_trial, many.head(222)), 3),
        peer=cpu_seconds(partial(token_by_token, adapter, many.head(222))),
        peer_name="a loop of posterior and update",
    )
    for listeners in 138, 4500:
        job = partial(by_trial, many.head(222 * listeners))
        yield Row(f"posterior_by_trial, {listeners:,} × 222 trials", cpu_seconds(job, 2))
    for n in 1, 10_000:
        job = partial(adapter.boundary, "VOT", at={"VL": np.linspace(100, 250, n)})
        yield Row(f"IdealAdapter.boundary, n = {n:,}", cpu_seconds(job, 2))
