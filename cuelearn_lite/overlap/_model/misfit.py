"""Whether cells that the model gives one residual correlation in fact differ in tilt."""

import math
import warnings
from itertools import combinations

import numpy as np
import pandas as pd

from ..._checks import DataWarning, cell_numbers, short
from .._posterior import LAST, Posterior
from .design import Model
from .predict import clouds, evenly_spaced

FALSE_ALARMS = 0.01  # the share of fits that may warn although the tilts are equal
TRIFLE = 0.1  # an error this small in a correlation's Fisher z moves BA by under 0.04
MIN_TOKENS = 5  # in a cell, for its correlation to be judged
DRAWS = 4  # whose residuals are averaged over


def warn_if_tilts_differ(model: Model, posterior: Posterior, correlated: bool) -> None:
    """Warn if cells that have their own spread share a correlation that does not suit them."""
    formula = model.formula
    shared_on_purpose = not correlated or (formula.rescor_given and not formula.rescor)
    factors = list(dict.fromkeys([*formula.rescor, *_spread_factors(model)]))
    if shared_on_purpose or factors == formula.rescor:
        return
    if misfit := _misfit(model, posterior, factors):
        warnings.warn(
            f"A shared residual correlation misfits these tokens, so overlaps may be wrong: "
            f"{misfit}. Refit with rescor={'*'.join(factors)!r} to give each cell its own tilt, "
            "or with rescor='1' to share one on purpose.",
            DataWarning,
            stacklevel=3,
        )


def _misfit(model: Model, posterior: Posterior, factors: list[str]) -> str | None:
    """Describe a cell that is further from its shared correlation than chance or `TRIFLE` allow."""
    from scipy.special import ndtri

    features = model.formula.features
    pairs = list(combinations(range(len(features)), 2))
    cell = cell_numbers(model.data, factors)
    rows = model.data[np.bincount(cell)[cell] >= MIN_TOKENS]
    if rows.empty or not pairs:
        return None
    cell = cell_numbers(rows, factors, sort=False)
    cells = rows[factors].drop_duplicates()
    scores = _normal_scores(_residuals(model, posterior, rows), cell)

    sharing = cell_numbers(cells, model.formula.rescor)  # which correlation each cell has
    weight = np.bincount(cell) - 3  # the precision of Fisher's z, for Gaussian tokens
    total_weight = np.bincount(sharing, weight)[sharing]
    critical = -ndtri(FALSE_ALARMS / (2 * len(cells) * len(pairs)))
    for f, g in pairs:
        z, inflation = _fisher_z(scores[..., f], scores[..., g], cell)
        shared_z = np.bincount(sharing, weight * z)[sharing] / total_weight
        standard_error = np.sqrt(inflation * (1 / weight - 1 / total_weight))
        excess = abs(z - shared_z) - np.maximum(critical * standard_error, TRIFLE)
        worst = excess.argmax()
        if excess[worst] > 0:
            labels = cells.to_dict("records")[worst]
            where = " and ".join(f"{name} = {short(label)}" for name, label in labels.items())
            return (
                f"where {where}, {features[f]} and {features[g]} correlate at about "
                f"{np.tanh(z[worst]):.2f}, against {np.tanh(shared_z[worst]):z.2f} overall"
            )
    return None


def _spread_factors(model: Model) -> list[str]:
    """The predictors with levels that sigma's formula mentions anywhere."""
    formula = model.formula
    if formula.sigma is None:
        return []
    names = formula.names(" ".join([formula.sigma.fixed, *formula.sigma.groups.values()]))
    names += [name for group in formula.sigma.groups for name in group]
    return [name for name in names if name in formula.predictors and model.has_levels(name)]


def _residuals(model: Model, posterior: Posterior, rows: pd.DataFrame) -> np.ndarray:
    """Each token's residuals in its own SDs, under a few draws: (token, draw, feature)."""
    count = min(DRAWS, math.prod(posterior.shape))
    draws = posterior.select(*evenly_spaced(posterior, count, rows=1, last=LAST), last=True)
    features = model.formula.features
    fitted = clouds(model, draws, rows.drop(columns=features), np.random.default_rng(0))
    sd = np.sqrt(fitted.cov.diagonal(axis1=2, axis2=3))
    return (rows[features].to_numpy()[:, None] - fitted.mean) / sd


def _normal_scores(residuals: np.ndarray, cell: np.ndarray) -> np.ndarray:
    """The Gaussian values with the same ranks in each cell, so that no far token sets a tilt."""
    from scipy.special import ndtri

    ranks = pd.DataFrame(residuals.reshape(len(cell), -1)).groupby(cell).rank().to_numpy()
    return ndtri(ranks / (np.bincount(cell)[cell, None] + 1)).reshape(residuals.shape)


def _fisher_z(x: np.ndarray, y: np.ndarray, cell: np.ndarray) -> tuple[np.ndarray, float]:
    """Each cell's artanh(r) for scores (token, draw), and how heavy tails inflate its variance.

    Since x and y have equal variances, artanh(r) is the log ratio of the SDs of x + y and x - y.
    """
    along, across = ((x + y) ** 2).mean(axis=1), ((x - y) ** 2).mean(axis=1)
    n = np.bincount(cell)
    # Ranks can agree perfectly in a small cell, so each sum starts from half a token's worth.
    along_variance = (np.bincount(cell, along) + 0.5) / n
    across_variance = (np.bincount(cell, across) + 0.5) / n
    influence = (along / along_variance[cell] - across / across_variance[cell]) / 2
    return np.log(along_variance / across_variance) / 2, max(np.mean(influence**2), 1)
