"""What the sampler is given: design matrices."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Grouping:
    """A grouping factor: token i belongs to `levels[index[i]]`, whose effects multiply `Z[i]`."""

    name: str
    index: np.ndarray  # (n,)
    Z: np.ndarray  # (n, q)
    levels: tuple
    terms: tuple[str, ...]
    basis: np.ndarray | None = None  # (q, q): if given, the prior is on the columns Z @ basis
    blocks: np.ndarray | None = None  # (q,): those with one number share one scale in the prior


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
    def log_sigma(self) -> Predictor:
        """The predictor of the log SD, which is only an intercept if `sigma` is None."""
        return self.sigma or Predictor(np.ones((len(self.Y), 1)), ("Intercept",))
