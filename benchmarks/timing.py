"""Clocks, and one row of the benchmark table."""

import time
from collections.abc import Callable
from typing import NamedTuple


class Row(NamedTuple):
    """One measurement, beside its peer's where there is one."""

    job: str  # the call and the size of its input
    ours: float
    unit: str = "CPU s"
    peer: float | None = None  # in the same unit
    peer_name: str = ""
    ratio: float | None = None  # as the target states it; peer / ours if left out
    target: str = ""  # such as "≥ 150× (goal 200×)"
    headline: bool = False  # one of the ten rows that open the page


def _best(clock: Callable[[], float], job: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = clock()
        job()
        times.append(clock() - start)
    return min(times)


def cpu_seconds(job: Callable[[], object], repeats: int = 1) -> float:
    """The least CPU time that `job()` takes in this process, over all its threads."""
    return _best(time.process_time, job, repeats)


def wall_seconds(job: Callable[[], object], repeats: int = 1) -> float:
    """The least elapsed time that `job()` takes."""
    return _best(time.perf_counter, job, repeats)
