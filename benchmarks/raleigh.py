"""The comparison of `mmo` on larger models, where each NumPyro chain takes minutes."""

from collections.abc import Iterator

import cuelearn_lite as cl

from .mmo import SIGMA, compare, subset
from .timing import Row


def run() -> Iterator[Row]:
    target = "≥ 15× (goal 25×)"
    yield from compare(subset(), SIGMA, chains=2, seeds=1, target=target)
    for sigma in None, SIGMA:
        yield from compare(cl.datasets.raleigh(), sigma, chains=1, seeds=1, target=target)
