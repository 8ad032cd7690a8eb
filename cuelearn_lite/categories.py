"""Gaussian categories in cue space."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ._checks import (
    MAX_ROWS,
    as_list,
    refuse_reserved,
    require_columns,
    short,
    usable_rows,
    whole_number,
)
from .outliers import screen

# With fewer tokens than this for each cue, a category's own covariance makes an observer
# sure of its mistakes on new tokens.
TOKENS_PER_CUE = 10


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
    units : dict, optional
        The units of some or all of the cues, such as `{"VOT": "ms"}`, for display.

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
    units: dict[str, str]

    def __init__(
        self,
        means: pd.DataFrame,
        sds: pd.DataFrame,
        priors: ArrayLike | None = None,
        correlations: ArrayLike | pd.DataFrame | None = None,
        units: Mapping[str, str] | None = None,
    ) -> None:
        require_columns(means, means.columns)
        require_columns(sds, means.columns)
        if means.empty or not means.index.is_unique or set(sds.index) != set(means.index):
            raise ValueError("means and sds need one row for each category, with the same names.")
        refuse_reserved(means.columns, ["category"])
        require_columns(means, units or {})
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
        object.__setattr__(self, "units", dict(units or {}))

    @classmethod
    def estimate(
        cls, tokens: pd.DataFrame, cues: Sequence[str], label: str, *, outliers: str = "drop"
    ) -> "Categories":
        """Each category's means, SDs, correlations and prior, from tokens labelled in `label`.

        A few tokens say little about spread. So a category with under ten tokens borrows the
        rest from all the categories together to find its SDs, and one with under ten for each
        cue does so to find its correlations.

        Gross errors are set aside, with a warning, unless `outliers="keep"`.
        """
        cues = as_list(cues)
        if not cues or len({label, *cues}) <= len(cues):
            raise ValueError(f"Name at least one cue, and each column once: {short(cues)}.")
        rows = usable_rows(tokens, cues, [label], cues)[0]
        rows = rows[~screen(rows, cues, [label], outliers)]
        groups = rows.groupby(label, observed=True)[cues]
        means, counts = groups.mean(), groups.size()
        constant = (groups.max() == groups.min())[counts >= TOKENS_PER_CUE].stack()
        if constant.any():
            name, cue = constant.idxmax()
            raise ValueError(f"{short(cue)} never varies in {short(name)}, so is not Gaussian.")
        sds, correlations = _sds_and_correlations([group.to_numpy() for _, group in groups], cues)
        return cls(means, pd.DataFrame(sds, means.index, cues), counts, correlations)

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
        units = {cue: unit for cue, unit in self.units.items() if cue in cues}
        return Categories(self.means[cues], self.sds[cues], self.priors, self.correlations, units)

    def replace(
        self, cue: str, means: ArrayLike | None = None, sds: ArrayLike | None = None
    ) -> "Categories":
        """A copy with new means or SDs for one cue: one value for all, or one per category."""
        require_columns(self.means, [cue])
        new_means, new_sds = self.means.copy(), self.sds.copy()
        for table, values in (new_means, means), (new_sds, sds):
            if values is not None:
                table[cue] = pd.Series(values, index=table.index)
        return Categories(new_means, new_sds, self.priors, self.correlations, self.units)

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
        table = table.rename(columns={cue: f"{cue} ({unit})" for cue, unit in self.units.items()})
        table.insert(0, "prior", self.priors.round(3), allow_duplicates=True)
        text = table.rename_axis(index=None, columns=None).to_string()
        if self.independent:
            return text
        if len(self.cues) > 2:
            return f"{text}\nThe cues are correlated: see .correlations"
        pairs = self.correlations.to_numpy()[::2, 1]
        each = [f"{r:.2f} in {name}" for name, r in zip(self.names, pairs, strict=True)]
        return f"{text}\ncorrelation: {', '.join(each)}"


def split_covariances(covariances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The SDs (category, cue) and correlations in covariance matrices (category, cue, cue)."""
    sds = np.sqrt(covariances.diagonal(axis1=1, axis2=2))
    return sds, covariances / (sds[:, :, None] * sds[:, None, :])


def _sds_and_correlations(
    samples: list[np.ndarray], cues: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """SDs (category, cue) and correlations (category, cue, cue), from arrays (token, cue)."""
    n = np.array([len(x) for x in samples])[:, None, None]
    deviations = [x - x.mean(axis=0) for x in samples]
    scatter = np.array([d.T @ d for d in deviations])  # sums of squares and products
    for cue, ranges in zip(cues, np.transpose([np.ptp(x, axis=0) for x in samples]), strict=True):
        if not ranges.any():
            raise ValueError(f"{short(cue)} needs two different values within some category.")

    # What is borrowed is the pooled covariance, plus one token a cue in which the cues are
    # independent and as wide as the whole table. That keeps it cautious when all are few.
    overall = np.diag(np.concatenate(samples).var(axis=0))
    pooled = (scatter.sum(axis=0) + len(cues) * overall) / ((n - 1).sum() + len(cues))
    # The mean of n tokens is itself unsure on every cue, so widen what is borrowed to match.
    pooled = pooled * (1 + len(cues) / n)
    within = scatter.sum(axis=0).diagonal() / (n - 1).sum()

    def topped_up_to(enough: int) -> tuple[np.ndarray, np.ndarray]:
        borrowed = np.maximum(enough - n, 0)
        covariances = (scatter + borrowed * pooled) / (n - 1 + borrowed)
        # If one cue follows from others, as F2 − F1 does, a sliver of variance that is the same
        # in every category lets the observer ignore the repeat.
        covariances += np.diag(1e-10 * within)
        return split_covariances(covariances)

    return topped_up_to(TOKENS_PER_CUE)[0], topped_up_to(TOKENS_PER_CUE * len(cues))[1]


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
        if np.linalg.eigvalsh(matrix)[0] < 1e-14:
            raise ValueError(
                f"The correlations in {short(name)} are impossible: each must lie between "
                "−1 and 1, and no cue may follow exactly from the others."
            )
    return pd.DataFrame(np.concatenate(matrices), rows, cues)
