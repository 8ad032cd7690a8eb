"""What the sampler is given: design matrices and priors."""

from dataclasses import dataclass
from numbers import Real

import numpy as np


@dataclass(frozen=True, eq=False)
class Grouping:
    """A grouping factor: token i belongs to `levels[index[i]]`, whose effects multiply `Z[i]`."""

    name: str
    index: np.ndarray  # (n,)
    Z: np.ndarray  # (n, q)
    levels: tuple
    terms: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Predictor:
    """A linear predictor: fixed effects, plus the effects of each grouping factor."""

    X: np.ndarray  # (n, p)
    terms: tuple[str, ...]
    groups: tuple[Grouping, ...] = ()


@dataclass(frozen=True, eq=False)
class Design:
    """The tokens' features, with predictors for their mean and (optionally) their log SD."""

    Y: np.ndarray  # (n, d)
    features: tuple[str, ...]
    mean: Predictor
    sigma: Predictor | None = None

    @property
    def terms(self) -> dict[str, tuple[str, ...]]:
        """The names of the terms behind each array of fixed effects or covariances."""
        terms = {}
        for prefix, predictor in ("", self.mean), ("sigma_", self.sigma):
            if predictor is not None:
                terms[f"{prefix}beta"] = predictor.terms
                terms |= {f"{prefix}cov/{group.name}": group.terms for group in predictor.groups}
        return terms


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
        Scale and degrees of freedom of the half-t prior on each grouping factor's SDs.
    correlation
        Shape of the LKJ prior on each grouping factor's correlations: 1 is uniform over
        correlation matrices, and more favours weaker correlations.
    residual_correlation
        Shape of the LKJ prior on the correlations between the features' residuals.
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
