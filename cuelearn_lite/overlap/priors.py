"""The priors of the mixed model."""

from dataclasses import dataclass
from numbers import Real

import numpy as np


@dataclass(frozen=True)
class Priors:
    """The priors of `fit_mmo`, stated relative to the spread of the data.

    Each feature is measured in its own SDs and each predictor in its own root mean square, so
    Hz, kHz and z-scores give the same fit. The fixed effects' priors apply to orthogonalised
    predictors, so they do not depend on the coding. A covariate with a random slope is first
    made orthogonal to the terms before it, which centres it.

    Parameters
    ----------
    fixed
        SD of the normal prior on the fixed effects. The default is all but flat.
    sd, df
        Scale and degrees of freedom of the half-t prior on each grouping factor's SDs. Unless a
        `coding` is given, the contrasts of one factor share one such SD, their root mean square,
        so that the names and order of its levels do not matter.
    correlation
        Shape of the LKJ prior on each grouping factor's correlations: 1 is uniform over
        correlation matrices, and more favours weaker correlations.
    residual_correlation
        Shape of the LKJ prior on the correlations between the features' residuals. With
        `rescor=`, each cell has this prior, independently of the others.
    sigma_fixed, sigma_sd
        As `fixed` and `sd`, for the logarithm of the residual SD.
    centre, scale
        Numbers to use in place of every feature's mean and SD, for priors that do not look at
        the data. For Lobanov-normalised formants, 0 and 1 are natural.

    Examples
    --------
    >>> cl.Priors(sd=1.0, correlation=2.0).sd
    1.0
    """

    fixed: float = 10.0
    sd: float = 2.5
    df: float = 3.0
    correlation: float = 1.5
    residual_correlation: float = 1.0
    sigma_fixed: float = 2.5
    sigma_sd: float = 2.5
    centre: float | None = None
    scale: float | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is None and name in ("centre", "scale"):
                continue
            low, kind = (-np.inf, "finite") if name == "centre" else (0, "positive, finite")
            if not isinstance(value, Real) or not low < float(value) < np.inf:
                raise ValueError(f"The prior's {name} must be a {kind} number, not {value!r}.")
