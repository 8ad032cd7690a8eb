"""The Gaussian that each posterior draw implies for each row of a grid."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..._parallel import progress
from .._posterior import Part, Posterior
from .design import Model
from .formula import Terms
from .grid import innermost

Measure = Callable[[np.ndarray, np.ndarray], Any]
Measures = str | Measure | Sequence[str | Measure] | Mapping[str, str | Measure]
CLOSED_FORM = ("bhattacharyya", "euclidean")
FROM_TOKENS = ("bhattacharyya_kde", "pillai")


@dataclass(frozen=True)
class Clouds:
    """Means (rows, draws, d) and covariances (rows, draws, d, d); a shared one has one row."""

    mean: np.ndarray
    cov: np.ndarray

    def __getitem__(self, rows: Any) -> "Clouds":
        return Clouds(self.mean[rows], self.cov if len(self.cov) == 1 else self.cov[rows])

    def tokens(self, n: int, rng: np.random.Generator) -> np.ndarray:
        """Simulated tokens, (rows, draws, n, d)."""
        z = rng.standard_normal((*self.mean.shape[:2], n, self.mean.shape[2]))
        return self.mean[:, :, None] + z @ np.linalg.cholesky(self.cov).swapaxes(-1, -2)


def clouds(
    model: Model,
    draws: Posterior,
    rows: pd.DataFrame,
    rng: np.random.Generator,
    new: Sequence[str] = (),
    contrast: str | None = None,
) -> Clouds:
    """Each row's distribution of tokens. Every array in `draws` has one leading axis of draws."""
    mean, spread = _linear(model, model.formula.mean, draws.mean, rows, rng, new, contrast)
    if model.formula.sigma is not None:
        log_sd, wobble = _linear(
            model, model.formula.sigma, draws.log_sigma, rows, rng, new, contrast
        )
    else:
        log_sd, wobble = draws.log_sigma.beta.swapaxes(0, 1), None
    sd = np.exp(log_sd)
    cov = sd[..., :, None] * sd[..., None, :] * draws.rescor
    if wobble is not None:  # the mean of a product of two log-normal SDs
        half = np.diagonal(wobble, axis1=-2, axis2=-1) / 2
        cov = cov * np.exp(half[..., :, None] + half[..., None, :] + wobble)
    return Clouds(mean, cov if spread is None else cov + spread)


def _linear(
    model: Model,
    terms: Terms,
    draws: Part,
    rows: pd.DataFrame,
    rng: np.random.Generator,
    new: Sequence[str],
    contrast: str | None,
) -> tuple[np.ndarray, np.ndarray | None]:
    """A linear predictor, (rows, draws, d), and its covariance over any pooled new levels."""
    from scipy.sparse import csr_array

    value = np.tensordot(model.matrix(terms.fixed, rows), draws.beta, axes=(1, 1))
    (n, count, d), spread = value.shape, None
    for group, code in terms.groups.items():
        name, known = ":".join(group), [column for column in group if column in rows]
        if not (set(group) <= {*rows, *new} or innermost(model, group) & set(new)):
            continue  # the average level, whose effects are zero
        Z, omega = model.matrix(code, rows), draws.groups[name].covariance
        q = Z.shape[1]
        if len(known) < len(group) and _one_sided(model, group, contrast):
            blocks = omega.reshape(count, d, q, d, q)
            between = np.einsum("ra,siajb,rb->rsij", Z, blocks, Z, optimize=True)
            spread = between if spread is None else spread + between
            continue
        index, effects = np.full(n, -1), np.empty((0, q, count, d))
        if len(known) == len(group):
            kept = draws.groups[name].effects
            if kept is None:
                raise ValueError(
                    f"The effects of {name!r} were not kept. Refit with keep={name!r}."
                )
            index = model.index(group, rows)
            effects = kept.transpose(1, 2, 0, 3)
        if (unseen := index < 0).any():  # one draw from the population for each unseen level
            level = np.zeros(unseen.sum(), int)
            if known:
                level = rows[unseen].groupby(known, observed=True).ngroup().to_numpy()
            z = rng.standard_normal((level.max() + 1, count, d * q, 1))
            fresh = (np.linalg.cholesky(omega) @ z).reshape(-1, count, d, q).transpose(0, 3, 1, 2)
            index[unseen] = len(effects) + level
            effects = np.concatenate([effects, fresh])
        columns = (index[:, None] * q + np.arange(q)).ravel()
        pick = csr_array((Z.ravel(), columns, np.arange(n + 1) * q), shape=(n, len(effects) * q))
        value += (pick @ effects.reshape(-1, count * d)).reshape(value.shape)
    return value, spread


def _one_sided(model: Model, group: tuple[str, ...], contrast: str | None) -> bool:
    """Whether most levels lie on one side of the contrast, as a word has one vowel.

    One new speaker says both vowels, but no one word holds both. So the tokens of a vowel are
    pooled over new words, and the variance between words widens its cloud.
    """
    if contrast is None or contrast in group:
        return False
    return bool(model.data.groupby(list(group), observed=True)[contrast].nunique().median() < 2)


def named_measures(measures: Measures) -> dict[str, str | Measure]:
    """Each measure under the name of its column."""
    if isinstance(measures, str) or callable(measures):
        measures = [measures]
    if not isinstance(measures, Mapping):
        names = [m if isinstance(m, str) else getattr(m, "__name__", "custom") for m in measures]
        if len(set(names)) < len(names):
            raise ValueError(f"The measures {names} share a name. Pass a dict of name: function.")
        measures = dict(zip(names, measures, strict=True))
    for measure in measures.values() or [None]:
        if not callable(measure) and measure not in CLOSED_FORM + FROM_TOKENS:
            raise ValueError(
                f"A measure is one of {CLOSED_FORM + FROM_TOKENS} or a function of two arrays of "
                f"tokens, not {measure!r}."
            )
    return dict(measures)


def measure_pairs(
    a: Clouds, b: Clouds, wanted: dict[str, str | Measure], tokens: int, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """Each measure between clouds `a` and `b`, (rows, draws)."""
    from .. import measures

    values = {name: np.empty(a.mean.shape[:2]) for name in wanted}
    simulated = {name: how for name, how in wanted.items() if how not in CLOSED_FORM}
    for name, how in wanted.items():
        if how == "bhattacharyya":
            values[name] = measures.bhattacharyya(a.mean, a.cov, b.mean, b.cov)
        elif how == "euclidean":
            values[name] = np.sqrt(np.einsum("...i,...i", *[a.mean - b.mean] * 2))
    if not simulated:
        return values
    rows, count = a.mean.shape[:2]
    step = max(1, 200_000 // tokens)  # draws at a time, to bound the memory
    with progress(rows * count, "Measuring") as bar:
        for row in range(rows):
            for start in range(0, count, step):
                part = np.s_[:, start : start + step]
                x, y = (
                    Clouds(c.mean[part], c.cov[part]).tokens(tokens, rng)[0]
                    for c in (a[[row]], b[[row]])
                )
                for name, how in simulated.items():
                    values[name][row, part[1]] = (
                        getattr(measures, how)(x, y)
                        if isinstance(how, str)
                        else [_number(name, how(*pair)) for pair in zip(x, y, strict=True)]
                    )
                bar.update(len(x))
    return values


def _number(name: str, value: Any) -> float:
    if np.ndim(value) or np.asarray(value).dtype.kind not in "fiub" or not np.isfinite(value):
        raise ValueError(f"The measure {name!r} must return one finite number, not {value!r}.")
    return float(value)
