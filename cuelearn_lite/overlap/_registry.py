"""The measures that `measures=` can name, and users' own functions made to work like them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .._checks import short
from .measures import (
    Array,
    bhattacharyya,
    bhattacharyya_kde,
    distance_of_gaussians,
    euclidean,
    moments,
    pillai,
)

UserMeasure: TypeAlias = Callable[[Array, Array], Any]
Measures: TypeAlias = (
    str | UserMeasure | Sequence[str | UserMeasure] | Mapping[str, str | UserMeasure]
)


class Measure(NamedTuple):
    """A measure of two arrays of tokens and, if it has a closed form, of (μ₁, Σ₁, μ₂, Σ₂)."""

    of_tokens: Callable[[Array, Array], Array]
    of_gaussians: Callable[[Array, Array, Array, Array], Array] | None = None


MEASURES = {
    "bhattacharyya": Measure(lambda a, b: bhattacharyya(*moments(a), *moments(b)), bhattacharyya),
    "bhattacharyya_kde": Measure(bhattacharyya_kde),
    "euclidean": Measure(euclidean, distance_of_gaussians),
    "pillai": Measure(pillai),
}


def named_measures(measures: Measures) -> dict[str, Measure]:
    """The measures that a user asked for, each under the name of its column."""
    if isinstance(measures, str) or callable(measures):
        measures = [measures]
    if not isinstance(measures, Mapping):
        asked = list(dict.fromkeys(measures))
        names = [m if isinstance(m, str) else getattr(m, "__name__", "custom") for m in asked]
        if len(set(names)) < len(names):
            raise ValueError(f"The measures {names} share a name. Pass a dict of name: function.")
        measures = dict(zip(names, asked, strict=True))
    for measure in measures.values() or [None]:
        if not callable(measure) and measure not in MEASURES:
            raise ValueError(
                f"A measure is one of {list(MEASURES)} or a function of two arrays of tokens, "
                f"not {short(measure)}."
            )
    return {
        name: _pair_by_pair(name, measure) if callable(measure) else MEASURES[measure]
        for name, measure in measures.items()
    }


def _pair_by_pair(name: str, function: UserMeasure) -> Measure:
    """A user's function of two (n, d) arrays, applied across a batch."""

    def checked(a: Array, b: Array) -> float:
        value = function(a, b)
        if np.ndim(value) or np.asarray(value).dtype.kind not in "fiub" or not np.isfinite(value):
            problem = f"must return one finite number, not {short(value)}"
            raise ValueError(f"The measure {name!r} {problem}.")
        return float(value)

    return Measure(np.vectorize(checked, signature="(n,d),(m,d)->()"))
