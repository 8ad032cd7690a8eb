"""Pairs of categories on a grid, and the overlap of their clouds."""

import math
import warnings
from itertools import combinations

import numpy as np
import pandas as pd

from ..._checks import DataWarning, compared_levels, refuse_reserved
from ..._parallel import progress
from .._posterior import Posterior
from .._registry import Measure
from ..measures import bhattacharyya
from .design import Model
from .grid import Grid, with_every_level
from .predict import Clouds, clouds, evenly_spaced

BATCH = 200_000  # simulated tokens held at once


def pair_up(grid: Grid, contrast: str) -> tuple[np.ndarray, np.ndarray, pd.DataFrame]:
    """The grid's row for the first and for the second category of each pair, and their labels."""
    levels = len(compared_levels(grid.rows[contrast], None))
    sides = [f"{contrast}_1", f"{contrast}_2"]
    refuse_reserved(grid.labels, sides)
    starts = np.arange(0, len(grid.rows), levels)
    pairs = starts[:, None, None] + list(combinations(range(levels), 2))
    first, second = pairs.reshape(-1, 2).T

    a, b = (grid.labels.iloc[rows].reset_index(drop=True) for rows in (first, second))
    labels = a.drop(columns=[contrast, "min_tokens", "extrapolated"], errors="ignore")
    labels[sides[0]], labels[sides[1]] = a[contrast], b[contrast]
    labels["min_tokens"] = np.minimum(a["min_tokens"], b["min_tokens"])
    if "extrapolated" in a:
        labels["extrapolated"] = a["extrapolated"] | b["extrapolated"]
    return first, second, labels


def measure_pairs(
    a: Clouds, b: Clouds, wanted: dict[str, Measure], tokens: int, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """Each measure between clouds `a` and `b`, (pair, draw): in closed form, or from tokens."""
    pairs, count = a.mean.shape[:2]
    values, simulated = {}, []
    for name, measure in wanted.items():
        if measure.of_gaussians:
            values[name] = measure.of_gaussians(a.mean, a.cov, b.mean, b.cov)
        else:
            values[name] = np.empty((pairs, count))
            simulated.append(name)
    if not simulated:
        return values

    step = max(1, BATCH // tokens)
    with progress(pairs * count, "Measuring") as bar:
        for pair in range(pairs):
            for start in range(0, count, step):
                draws = slice(start, start + step)
                x = _simulate(a[[pair]], draws, tokens, rng)
                y = _simulate(b[[pair]], draws, tokens, rng)
                for name in simulated:
                    values[name][pair, draws] = wanted[name].of_tokens(x, y)
                bar.update(len(x))
    return values


def _simulate(cloud: Clouds, draws: slice, tokens: int, rng: np.random.Generator) -> np.ndarray:
    """Tokens for some draws of a single row: (draw, token, feature)."""
    return Clouds(cloud.mean[:, draws], cloud.cov[:, draws]).tokens(tokens, rng)[0]


def warn_if_gaps_cancel(
    model: Model, posterior: Posterior, rows: pd.DataFrame, first: np.ndarray, second: np.ndarray
) -> None:
    """Warn if averaged clouds overlap more than they do at any of the levels averaged over.

    That happens when, say, women and men keep two vowels apart in opposite directions.
    """
    cells = with_every_level(model, rows)
    if len(cells) == len(rows):
        return
    count = min(10, math.prod(posterior.shape))  # enough for a rough posterior mean
    draws = posterior.select(*evenly_spaced(posterior, count, len(cells)))

    def largest_affinity(table: pd.DataFrame) -> np.ndarray:
        each = len(table) // len(rows)
        gaussians = clouds(model, draws, table, np.random.default_rng(0))
        a, b = (gaussians[(i[:, None] * each + range(each)).ravel()] for i in (first, second))
        affinity = bhattacharyya(a.mean, a.cov, b.mean, b.cov).mean(axis=1)
        return affinity.reshape(len(first), each).max(axis=1)

    if (largest_affinity(rows) > largest_affinity(cells) + 0.05).any():
        averaged = [name for name in cells if name not in rows]
        warnings.warn(
            f"Averaged over {averaged}, the categories overlap more than at any one level, because "
            f"their differences run in different directions. Put {averaged} in `by`.",
            DataWarning,
            stacklevel=3,
        )
