"""What the sampler is given: design matrices."""

from dataclasses import dataclass

import numpy as np


def orthonormal_basis(Z: np.ndarray) -> np.ndarray:
    """What makes each column of Z (token, term) orthogonal to those before, with length 1."""
    R = np.linalg.qr(Z, mode="r")
    return np.linalg.inv(R * np.sign(np.diag(R))[:, None])


@dataclass(frozen=True, eq=False)
class Grouping:
    """A grouping factor: token i belongs to `levels[index[i]]`, whose effects multiply `Z[i]`.

    The prior is on the effects of `Z @ basis`. Those of its columns that have the same number in
    `blocks` share one half-t scale for each feature, and rotating them leaves the prior unchanged.
    By default, Z's columns are standardised and each is a block of its own.
    """

    name: str
    index: np.ndarray  # (token,)
    Z: np.ndarray  # (token, term)
    levels: tuple
    terms: tuple[str, ...]
    basis: np.ndarray | None = None  # (term, term)
    blocks: np.ndarray | None = None  # (term,)


@dataclass(frozen=True, eq=False)
class Predictor:
    """A linear predictor: fixed effects, plus the effects of each grouping factor."""

    X: np.ndarray  # (token, term)
    terms: tuple[str, ...]
    groups: tuple[Grouping, ...] = ()


@dataclass(frozen=True, eq=False)
class Tilts:
    """Cells that each have their own residual correlations: token i is in `names[index[i]]`."""

    index: np.ndarray  # (token,)
    names: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Design:
    """The tokens' features, with models for their mean and (optionally) their spread and tilt."""

    Y: np.ndarray  # (token, feature)
    features: tuple[str, ...]
    mean: Predictor
    sigma: Predictor | None = None
    tilts: Tilts | None = None

    @property
    def log_sigma(self) -> Predictor:
        """The predictor of the log SD, which is only an intercept if `sigma` is None."""
        return self.sigma or Predictor(np.ones((len(self.Y), 1)), ("Intercept",))
