"""Name the model's parameters, and tabulate how well their chains have mixed."""

from collections.abc import Sequence
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from .._posterior import Posterior


def parameters(posterior: "Posterior") -> dict[str, np.ndarray]:
    """Every fixed effect, SD and correlation as (chain, draw), named as brms names them.

    Correlations that the model fixes at zero are left out.
    """
    features = posterior.features
    named: dict[str, np.ndarray] = {}
    for prefix, part in posterior.by_prefix().items():
        for f, feature in enumerate(features):
            for t, term in enumerate(part.terms):
                named[f"b_{prefix}{feature}_{term}"] = part.beta[..., t, f]
        for grouping, group in part.groups.items():
            names = [f"{prefix}{feature}_{term}" for feature in features for term in group.terms]
            sd = np.sqrt(group.covariance.diagonal(axis1=2, axis2=3))
            named |= {f"sd_{grouping}__{name}": sd[..., i] for i, name in enumerate(names)}
            correlation = group.covariance / (sd[..., :, None] * sd[..., None, :])
            named |= _correlations(f"cor_{grouping}", names, correlation)
    if not posterior.sigma_modelled:
        sigma = np.exp(posterior.log_sigma.beta[:, :, 0])
        named |= {f"sigma_{feature}": sigma[..., f] for f, feature in enumerate(features)}
    if not posterior.tilts:
        return named | _correlations("rescor", features, posterior.rescor)
    for k, tilt in enumerate(posterior.tilts):
        named |= _correlations(f"rescor_{tilt}", features, posterior.rescor[:, :, k])
    return named


def _correlations(label: str, names: Sequence[str], R: np.ndarray) -> dict[str, np.ndarray]:
    pairs = [(i, j) for i, j in combinations(range(len(names)), 2) if R[..., i, j].any()]
    return {f"{label}__{names[i]}__{names[j]}": R[..., i, j] for i, j in pairs}


def diagnostics(posterior: "Posterior") -> pd.DataFrame:
    """A row for each parameter: its mean, SD, 95% interval, effective sample sizes and R-hat."""
    from arviz_stats.base import array_stats

    named = parameters(posterior)
    values = np.stack(list(named.values()))
    lower, upper = np.quantile(values, [0.025, 0.975], axis=(1, 2))
    summary = {"mean": values.mean(axis=(1, 2)), "sd": values.std(axis=(1, 2), ddof=1)}
    table = pd.DataFrame({"parameter": list(named), **summary, "lower": lower, "upper": upper})
    table = table.join(posterior.mixing)
    table.insert(6, "ess_tail", array_stats.ess(values, method="tail", prob=(0.05, 0.95)))
    return table
