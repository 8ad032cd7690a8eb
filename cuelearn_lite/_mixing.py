"""Whether Markov chains have converged."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

# The limits that Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021) recommend for four chains.
MAX_R_HAT = 1.01
MIN_ESS = 400


class ConvergenceWarning(UserWarning):
    """A fit's chains have not converged, so its results cannot be trusted."""


def mixing(named: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """Each parameter's bulk effective sample size and rank-normalised split R-hat."""
    from arviz_stats.base import array_stats

    values = np.stack(list(named.values()))
    # R-hat compares chains, so a lone chain is compared with itself, half against half.
    half = values.shape[2] // 2
    several = values if values.shape[1] > 1 else values[..., : 2 * half].reshape(-1, 2, half)
    ess = array_stats.ess(values, method="bulk")
    return pd.DataFrame({"ess_bulk": ess, "r_hat": array_stats.rhat(several)})


def converged(table: pd.DataFrame) -> bool:
    """Whether every parameter has R-hat ≤ 1.01 and bulk ESS ≥ 400. A missing value fails."""
    return bool(((table["r_hat"] <= MAX_R_HAT) & (table["ess_bulk"] >= MIN_ESS)).all())
