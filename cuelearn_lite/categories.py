"""Gaussian categories in cue space."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ._checks import MAX_ROWS, as_list, require_columns, short, usable_rows, whole_number


@dataclass(frozen=True, init=False, eq=False)
class Categories:
    """Categories whose cues are jointly Gaussian.

    Parameters
    ----------
    means, sds : DataFrame
        A row per category and a column per cue.
    priors : array-like, optional
        How often each category occurs; rescaled to sum to 1. Equal by default.
    correlations : float, array-like or DataFrame, optional
        How the cues go together within a category: one number for every pair, one matrix for
        every category, or a matrix each. By default the cues are independent. The attribute is
        a table like that of `tokens.groupby(label).corr()`, which is accepted too.

    Examples
    --------
    >>> means = pd.DataFrame({"VOT": [0, 50]}, index=["b", "p"])
    >>> sds = pd.DataFrame({"VOT": [5, 10]}, index=["b", "p"])
    >>> cl.Categories(means, sds)
       prior      VOT
    b    0.5    0 (5)
    p    0.5  50 (10)
    """

    means: pd.DataFrame
    sds: pd.DataFrame
    priors: pd.Series
    correlations: pd.DataFrame

    def __init__(
        self,
        means: pd.DataFrame,
        sds: pd.DataFrame,
        priors: ArrayLike | None = None,
        correlations: ArrayLike | pd.DataFrame | None = None,
    ) -> None:
        require_columns(means, means.columns)
        require_columns(sds, means.columns)
        if means.empty or not means.index.is_unique or set(sds.index) != set(means.index):
            raise ValueError("means and sds need one row for each category, with the same names.")
        if "category" in means.columns:
            raise ValueError("A cue cannot be called 'category': that column holds the labels.")
        means, sds = means.astype(float), sds.loc[means.index, means.columns].astype(float)
        for cue in means.columns:
            bad = means.index[~(np.isfinite(means[cue]) & np.isfinite(sds[cue]) & (sds[cue] > 0))]
            if len(bad):
                raise ValueError(f"{cue!r} needs a finite mean and an SD above 0 in {bad[0]!r}.")
        shares = pd.Series(1.0 if priors is None else priors, index=means.index, dtype=float)
        if not (np.isfinite(shares) & (shares > 0)).all():
            raise ValueError(f"Every prior must be above 0, not {shares.to_dict()}.")
        object.__setattr__(self, "means", means)
        object.__setattr__(self, "sds", sds)
        object.__setattr__(self, "priors", shares / shares.sum())
        object.__setattr__(self, "correlations", _correlation_table(correlations, means))

    @classmethod
    def estimate(cls, tokens: pd.DataFrame, cues: Sequence[str], label: str) -> "Categories":
        """Each category's means, SDs and prior, from tokens labelled in column `label`."""
        cues = as_list(cues)
        groups = usable_rows(tokens, cues, [label], cues)[0].groupby(label, observed=True)[cues]
        return cls(groups.mean(), groups.std(), groups.size())

    @property
    def names(self) -> list[str]:
        """The categories' names."""
        return list(self.means.index)

    @property
    def cues(self) -> list[str]:
        """The cues' names."""
        return list(self.means.columns)

    @property
    def covariances(self) -> np.ndarray:
        """Each category's covariance matrix Σ: an array (category, cue, cue)."""
        sds = self.sds.to_numpy()
        correlations = self.correlations.to_numpy().reshape(*sds.shape, -1)
        return correlations * sds[:, :, None] * sds[:, None, :]

    @property
    def independent(self) -> bool:
        """Whether no two cues are correlated within any category."""
        return np.count_nonzero(self.correlations) == self.means.size

    def select(self, cues: Sequence[str]) -> "Categories":
        """The same categories with only these cues."""
        cues = as_list(cues)
        require_columns(self.means, cues)
        return Categories(self.means[cues], self.sds[cues], self.priors, self.correlations)

    def replace(
        self, cue: str, means: ArrayLike | None = None, sds: ArrayLike | None = None
    ) -> "Categories":
        """A copy with new means or SDs for one cue: one value for all, or one per category."""
        require_columns(self.means, [cue])
        new_means, new_sds = self.means.copy(), self.sds.copy()
        for table, values in (new_means, means), (new_sds, sds):
            if values is not None:
                table[cue] = pd.Series(values, index=table.index)
        return Categories(new_means, new_sds, self.priors, self.correlations)

    def sample(self, n: int, seed: int | np.random.Generator | None = None) -> pd.DataFrame:
        """`n` simulated tokens: a `category` column, then a column per cue."""
        n = whole_number("n", n, 1, MAX_ROWS)
        rng = np.random.default_rng(seed)
        which = rng.choice(len(self.names), size=n, p=self.priors.to_numpy())
        values = rng.standard_normal((n, len(self.cues)))
        # If L Lᵀ = Σ, then L turns independent standard normals into ones with covariance Σ.
        factors = np.linalg.cholesky(self.covariances)
        for category, (mean, L) in enumerate(zip(self.means.to_numpy(), factors, strict=True)):
            chosen = which == category
            values[chosen] = mean + values[chosen] @ L.T
        tokens = pd.DataFrame(values, columns=self.cues)
        tokens.insert(0, "category", pd.Categorical.from_codes(which, pd.Index(self.names)))
        return tokens

    def d_prime(self) -> pd.Series:
        """Each cue's d′: the second category's mean minus the first's, in pooled SDs."""
        if len(self.names) != 2:
            raise ValueError(f"d′ compares two categories, but there are {self.names}.")
        gap = self.means.iloc[1] - self.means.iloc[0]
        return (gap / (self.sds**2).mean() ** 0.5).rename("d′")

    def __repr__(self) -> str:
        table = self.means.map("{:.4g}".format) + self.sds.map(" ({:.3g})".format)
        table.insert(0, "prior", self.priors.round(3), allow_duplicates=True)
        text = table.rename_axis(index=None, columns=None).to_string()
        if self.independent:
            return text
        if len(self.cues) > 2:
            return f"{text}\nThe cues are correlated: see .correlations"
        pairs = self.correlations.to_numpy()[::2, 1]
        each = [f"{r:.2f} in {name}" for name, r in zip(self.names, pairs, strict=True)]
        return f"{text}\ncorrelation: {', '.join(each)}"


def _correlation_table(given: ArrayLike | pd.DataFrame | None, means: pd.DataFrame) -> pd.DataFrame:
    """Checked correlations, with a row per category and cue, and a column per cue."""
    names, cues = means.index, means.columns
    rows = pd.MultiIndex.from_product([names, cues])
    identity = np.eye(len(cues))
    shape = (len(names), len(cues), len(cues))
    if isinstance(given, pd.DataFrame):  # matched by label, so its order does not matter
        wanted = rows if given.index.nlevels == 2 else rows.get_level_values(1)
        given = given.reindex(index=wanted, columns=cues).to_numpy().reshape(shape)
    matrices = np.asarray(0 if given is None else given, dtype=float)
    if matrices.ndim == 0:
        matrices = np.where(identity, 1, matrices)
    if matrices.shape not in (shape, shape[1:]):
        raise ValueError(f"correlations must be a number, or of shape {shape[1:]} or {shape}.")
    matrices = np.broadcast_to(matrices, shape)
    for name, matrix in zip(names, matrices, strict=True):
        if not (np.allclose(matrix, matrix.T) and np.allclose(matrix.diagonal(), 1)):
            raise ValueError(
                f"The correlations in {short(name)} need a value for every pair of "
                f"{short(list(cues))}, the same both ways round, and 1s on the diagonal."
            )
        if np.linalg.eigvalsh(matrix)[0] < 1e-12:
            raise ValueError(
                f"The correlations in {short(name)} are impossible: each must lie between "
                "−1 and 1, and no cue may follow exactly from the others."
            )
    return pd.DataFrame(np.concatenate(matrices), rows, cues)
