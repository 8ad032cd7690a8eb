"""From draws of θ to the tables of a `ListenersFit`. Draws start with the axes (chain, draw)."""

from itertools import combinations

import numpy as np
import pandas as pd

from .._draw_tables import draw_table
from ..categories import split_covariances
from . import _notes
from ._responses import tidy
from ._study import Study
from .curve import LAPSE, lapse_rate
from .psychometric import PsychometricFit
from .terms import intercepts_and_slopes, term_names, term_values


def _with_lapse_rate(study: Study, theta: np.ndarray) -> np.ndarray:
    """θ as `curve.py` has it, with λ itself in the last place."""
    if study.lapse is None:
        return np.concatenate([theta[..., :LAPSE], lapse_rate(theta[..., LAPSE:])], axis=-1)
    return np.insert(theta, theta.shape[-1], study.lapse, axis=-1)


def _term_draws(study: Study, theta: np.ndarray) -> np.ndarray:
    """Every term, (curve, term, draw), with the chains end to end."""
    theta = _with_lapse_rate(study, theta)
    values = term_values(theta.reshape(-1, theta.shape[-1]), study.scales)
    return np.moveaxis(values.reshape(-1, theta.shape[2], values.shape[1]), 0, -1)


def _intervals(draws: np.ndarray, level: float) -> np.ndarray:
    """The median, lower end and upper end, which replace the last axis."""
    tail = (1 - level) / 2
    return np.moveaxis(np.quantile(np.sort(draws), [0.5, tail, 1 - tail], axis=-1), 0, -1)


def curves(
    study: Study,
    labels: pd.DataFrame,
    owner: np.ndarray,
    theta: np.ndarray,
    level: float,
    prior_sd: float,
) -> PsychometricFit:
    """A curve for each row of `labels`. `owner` gives the row that each listener's curve is in."""
    terms = term_names(study.cues)
    ends = _intervals(_term_draws(study, theta), level)
    ends, notes = _notes.annotate(ends, study.cues, study.lapse_held)

    # Where the responses set only a lower limit, a slope stays nearly as uncertain as its prior.
    slopes = slice(1, 1 + len(study.cues))
    unlimited = theta[..., slopes].std(axis=(0, 1)) > prior_sd / 4
    notes[:, : len(study.cues)][unlimited] = (
        "a step fits about as well: the prior limits this slope"
    )
    _, k, n, starts = study.counts
    positives, trials = (np.bincount(owner, np.add.reduceat(a, starts[:-1])) for a in (k, n))
    notes[(positives == 0) | (positives == trials)] = "one response throughout"

    estimates = tidy(labels, terms, ends, notes)
    if study.lapse is not None and not study.lapse_held:
        estimates = estimates[estimates["term"] != "lapse"].reset_index(drop=True)
    middle = _with_lapse_rate(study, np.median(theta, axis=(0, 1)))
    values = np.column_stack([*intercepts_and_slopes(middle, study.scales), middle[:, LAPSE]])
    table = labels.join(pd.DataFrame(values, columns=["intercept", *study.cues, "lapse"]))
    return PsychometricFit(
        estimates, study.cells, table, study.cues, list(labels), study.dropped, study.floor
    )


def parameters(study: Study, beta: np.ndarray) -> pd.DataFrame:
    """A table of draws of the typical listener's terms."""
    values = dict(zip(term_names(study.cues), _term_draws(study, beta).swapaxes(0, 1), strict=True))
    if study.lapse is not None:
        del values["lapse"]
    chain, draw = np.indices(beta.shape[:2]).reshape(2, -1)
    return draw_table(study.conditions, chain, draw, values)


def sds_and_correlations(study: Study, covariances: np.ndarray, level: float) -> pd.DataFrame:
    """The SDs, in the cues' own units, and the correlations, at each level."""
    size = covariances.shape[-1]
    names = ["intercept", *study.cues, "logit_lapse"][:size]
    units = [1, *study.scales.unit[0], 1]
    rows = []
    for source, omega in zip(["between", "within"], np.moveaxis(covariances, 2, 0), strict=False):
        sd, correlation = split_covariances(omega.reshape(-1, size, size))
        for i, name in enumerate(names):
            rows.append([source, f"sd_{name}", *_intervals(sd[:, i] / units[i], level)])
        for i, j in combinations(range(1 + len(study.cues)), 2):
            ends = _intervals(correlation[:, i, j], level)
            rows.append([source, f"cor_{names[i]}_{names[j]}", *ends])
    return pd.DataFrame(rows, columns=["source", "term", "estimate", "lower", "upper"])
