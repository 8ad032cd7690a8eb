"""The Gaussian that each posterior draw implies for each row of a grid."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..._checks import MAX_ROWS, cell_numbers, whole_number
from .._posterior import GroupDraws, Part, Posterior
from .design import Model
from .formula import Terms
from .grid import with_every_level


@dataclass(frozen=True)
class Clouds:
    """Gaussians for some rows and draws. A covariance that all rows share has only one row."""

    mean: np.ndarray  # (row, draw, feature)
    cov: np.ndarray  # (row, draw, feature, feature)

    def __getitem__(self, rows: Any) -> "Clouds":
        return Clouds(self.mean[rows], self.cov if len(self.cov) == 1 else self.cov[rows])

    def tokens(self, n: int, rng: np.random.Generator) -> np.ndarray:
        """Simulated tokens: (row, draw, token, feature)."""
        rows, draws, features = self.mean.shape
        z = rng.standard_normal((rows, draws, n, features))
        return self.mean[:, :, None] + z @ np.linalg.cholesky(self.cov).swapaxes(-1, -2)


def evenly_spaced(
    posterior: Posterior, count: int | None, rows: int, last: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The chain and draw numbers of `count` draws, or all, from among each chain's `last`.

    `rows` is how many rows of a table each draw will make.
    """
    chains, length = posterior.shape
    last = min(last or length, length)
    available = chains * last
    count = available if count is None else whole_number("draws", count, 1, available)
    if rows * count > MAX_ROWS:
        raise ValueError(
            f"The result would have {rows * count:,} rows, over the limit of {MAX_ROWS:,}. "
            "Ask for fewer with draws=, or use a smaller grid."
        )
    chain, draw = np.divmod(np.arange(count) * available // count, last)
    return chain, draw + length - last


def clouds(
    model: Model,
    draws: Posterior,
    rows: pd.DataFrame,
    rng: np.random.Generator,
    new: Sequence[str] = (),
    contrast: str | None = None,
) -> Clouds:
    """Each row's distribution of tokens, under draws that `Posterior.select` has picked."""
    predictor = _LinearPredictor(model, rows, rng, new, contrast)
    mean, between_words = predictor.evaluate(model.formula.mean, draws.mean)
    if model.formula.sigma is None:
        log_sigma, log_sigma_cov = draws.log_sigma.beta.swapaxes(0, 1), None
    else:
        log_sigma, log_sigma_cov = predictor.evaluate(model.formula.sigma, draws.log_sigma)
    sigma = np.exp(log_sigma)
    rescor = _rescor_by_row(model, draws.rescor, rows, rng, new) if draws.tilts else draws.rescor
    cov = sigma[..., :, None] * sigma[..., None, :] * rescor
    if log_sigma_cov is not None:  # the mean of a product of two log-normal SDs
        half_variance = np.diagonal(log_sigma_cov, axis1=-2, axis2=-1) / 2
        exponent = half_variance[..., :, None] + half_variance[..., None, :] + log_sigma_cov
        cov = cov * np.exp(exponent)
    return Clouds(mean, cov if between_words is None else cov + between_words)


def _rescor_by_row(
    model: Model,
    rescor: np.ndarray,
    rows: pd.DataFrame,
    rng: np.random.Generator,
    new: Sequence[str],
) -> np.ndarray:
    """From (draw, tilt, feature, feature) to (row, draw, feature, feature).

    A row takes the mean of the cells that it covers. A new speaker, or a cell that had no tokens,
    borrows in each draw from one of the cells most like it, so their differences count as doubt.
    """
    cells, factors = model.tilt_cells(), model.formula.rescor
    named = [name for name in factors if name in rows]
    if named != factors:  # an average over speakers, say, is over those of the row's gender
        others = [name for name in rows if name not in factors and model.has_levels(name)]
        most_values = model.data.groupby(factors, observed=True)[others].nunique().max()
        named += [name for name in others if most_values[name] == 1]
    _, first, kind = np.unique(cell_numbers(rows, named), return_index=True, return_inverse=True)
    agreements = np.zeros((len(first), len(cells)), int)
    for name in named:
        agreements += rows[name].to_numpy()[first, None] == cells[name].to_numpy()
    is_new = bool(set(new) & set(factors))
    choice = rng.random(len(rescor))  # one for all rows, so that a new speaker is one speaker
    by_kind = []
    for agreement in agreements:
        nearest = np.flatnonzero(agreement == agreement.max())
        if is_new or agreement.max() < len(named):
            borrowed = nearest[(choice * len(nearest)).astype(int)]
            by_kind.append(rescor[np.arange(len(rescor)), borrowed])
        else:
            by_kind.append(rescor[:, nearest].mean(axis=1))
    return np.stack(by_kind)[kind]


class _LinearPredictor:
    """Xβ + ΣZu for some rows, each averaged over the levels of any predictors that it lacks."""

    def __init__(
        self,
        model: Model,
        rows: pd.DataFrame,
        rng: np.random.Generator,
        new: Sequence[str],
        contrast: str | None,
    ) -> None:
        self.model, self.rows, self.rng, self.new, self.contrast = model, rows, rng, new, contrast
        self.cells = with_every_level(model, rows)  # equally many for each row, and together

    def evaluate(self, terms: Terms, draws: Part) -> tuple[np.ndarray, np.ndarray | None]:
        """Its value (row, draw, feature), and its covariance over new words if there are any."""
        X = self._averaged(self.model.matrix(terms.fixed, self.cells))
        value = np.tensordot(X, draws.beta, axes=(1, 1))
        count, features = value.shape[1:]
        pooled = []
        for group, code in terms.groups.items():
            is_new = bool(set(group) & set(self.new))
            settled = set(group) <= {*self.cells, *self.new}
            if not settled and not self.model.innermost(group) & set(self.new):
                continue  # the average level, whose effects are zero
            Z, own = self.model.matrix(code, self.cells), draws.groups[":".join(group)]
            if is_new and self._one_sided(group):
                Z = self._averaged(Z)
                omega = own.covariance.reshape(count, features, Z.shape[1], features, Z.shape[1])
                pooled.append(np.einsum("rs,nfsgt,rt->rnfg", Z, omega, Z, optimize=True))
            else:
                value += self._sum_effects(Z, *self._effects(group, own, is_new))
        return value, sum(pooled[1:], pooled[0]) if pooled else None

    def _averaged(self, matrix: np.ndarray) -> np.ndarray:
        return matrix.reshape(len(self.rows), -1, matrix.shape[1]).mean(axis=1)

    def _one_sided(self, group: tuple[str, ...]) -> bool:
        """Whether most levels lie on one side of the contrast, as a word has one vowel.

        One new speaker says both vowels, but no one word holds both. So the tokens of a vowel are
        pooled over new words, and the variance between words widens its cloud.
        """
        if self.contrast is None or self.contrast in group:
            return False
        sides = self.model.data.groupby(list(group), observed=True)[self.contrast].nunique()
        return bool(sides.median() < 2)

    def _effects(
        self, group: tuple[str, ...], draws: GroupDraws, is_new: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's level of a grouping, and those levels' effects (level, term, draw, feature).

        A level that the data did not have is drawn from the population.
        """
        count, size = draws.covariance.shape[:2]
        terms = len(draws.terms)
        if is_new:
            level = np.full(len(self.cells), -1)
            effects = np.empty((0, terms, count, size // terms))
        elif draws.effects is None:
            name = ":".join(group)
            raise ValueError(f"The effects of {name!r} were not kept. Refit with keep={name!r}.")
        else:
            level = self.model.index(group, self.cells)
            effects = draws.effects.transpose(1, 2, 0, 3)
        unseen = level < 0
        if unseen.any():
            number = cell_numbers(self.cells[unseen], self._distinguishing(group))
            z = self.rng.standard_normal((number.max() + 1, count, size, 1))
            fresh = (np.linalg.cholesky(draws.covariance) @ z).reshape(len(z), count, -1, terms)
            level[unseen] = len(effects) + number
            effects = np.concatenate([effects, fresh.transpose(0, 3, 1, 2)])
        return level, effects

    def _distinguishing(self, group: tuple[str, ...]) -> list[str]:
        """The columns that tell a grouping's invented levels apart.

        Averaged over towns, a new town:speaker is still one speaker. But if speaker is itself a
        grouping, then speaker:context is one speaker's several effects, a level for each context.
        """
        crossed = any(
            set(other) < set(group) and set(other) - set(self.model.formula.predictors)
            for other in self.model.levels
        )
        return [name for name in group if name in (self.cells if crossed else self.rows)]

    def _sum_effects(self, Z: np.ndarray, level: np.ndarray, effects: np.ndarray) -> np.ndarray:
        """Zu for each cell's own level, averaged within rows: (row, draw, feature)."""
        from scipy.sparse import csr_array

        levels, terms, count, features = effects.shape
        cells_a_row = len(self.cells) // len(self.rows)
        row = np.arange(len(self.rows)).repeat(cells_a_row * terms)
        column = (level[:, None] * terms + np.arange(terms)).ravel()
        shape = (len(self.rows), levels * terms)
        weights = csr_array((Z.ravel() / cells_a_row, (row, column)), shape=shape)
        return (weights @ effects.reshape(levels * terms, -1)).reshape(-1, count, features)
