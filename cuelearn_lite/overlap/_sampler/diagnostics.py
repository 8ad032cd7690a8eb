"""Name the model's parameters, and judge whether their chains have converged."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

MAX_R_HAT = 1.01
MIN_ESS = 400


def parameters(
    draws: Mapping[str, np.ndarray], features: Sequence[str], terms: Mapping[str, Sequence[str]]
) -> dict[str, np.ndarray]:
    """Every fixed effect, SD and correlation as (chain, draw), named as brms names them.

    `terms` is `Design.terms`. Correlations that the model fixes at zero are left out.
    """
    named: dict[str, np.ndarray] = {}
    for key, own in terms.items():
        prefix = "sigma_" if key.startswith("sigma_") else ""
        names = [f"{prefix}{feature}_{term}" for feature in features for term in own]
        if key.endswith("beta") and "/" not in key:
            values = draws[key].mT.reshape(*draws[key].shape[:2], -1)
            named |= {f"b_{name}": values[..., i] for i, name in enumerate(names)}
        else:
            group, sd = key.split("/", 1)[1], np.sqrt(draws[key].diagonal(0, 2, 3))
            named |= {f"sd_{group}__{name}": sd[..., i] for i, name in enumerate(names)}
            R = draws[key] / (sd[..., None] * sd[..., None, :])
            named |= _correlations(f"cor_{group}", names, R)
    if "sigma_beta" not in terms:
        sigma = np.exp(draws["sigma_beta"][:, :, 0])
        named |= {f"sigma_{feature}": sigma[..., i] for i, feature in enumerate(features)}
    return named | _correlations("rescor", features, draws["rescor"])


def _correlations(label: str, names: Sequence[str], R: np.ndarray) -> dict[str, np.ndarray]:
    pairs = [(i, j) for i, j in combinations(range(len(names)), 2) if R[..., i, j].any()]
    return {f"{label}__{names[i]}__{names[j]}": R[..., i, j] for i, j in pairs}


def mixing(named: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """Each parameter's bulk effective sample size and rank-normalised split R-hat."""
    from arviz_stats.base import array_stats

    values = np.stack(list(named.values()))
    # R-hat compares chains, so a lone chain is compared with itself, half against half.
    half = values.shape[2] // 2
    several = values if values.shape[1] > 1 else values[..., : 2 * half].reshape(-1, 2, half)
    ess = array_stats.ess(values, method="bulk")
    return pd.DataFrame({"ess_bulk": ess, "r_hat": array_stats.rhat(several)})


def diagnostics(named: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """A row for each parameter: its mean, SD, 95% interval, effective sample sizes and R-hat."""
    from arviz_stats.base import array_stats

    values = np.stack(list(named.values()))
    lower, upper = np.quantile(values, [0.025, 0.975], axis=(1, 2))
    summary = {"mean": values.mean(axis=(1, 2)), "sd": values.std(axis=(1, 2), ddof=1)}
    table = pd.DataFrame({"parameter": list(named), **summary, "lower": lower, "upper": upper})
    table = table.join(mixing(named))
    table.insert(6, "ess_tail", array_stats.ess(values, method="tail", prob=(0.05, 0.95)))
    return table


def converged(table: pd.DataFrame) -> bool:
    """Whether every parameter has R-hat ≤ 1.01 and bulk ESS ≥ 400. A missing value fails."""
    return bool(((table["r_hat"] <= MAX_R_HAT) & (table["ess_bulk"] >= MIN_ESS)).all())
