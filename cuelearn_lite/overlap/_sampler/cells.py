"""Put a design on a standard scale, and reduce its tokens to cells."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..priors import Priors
from .inputs import Design, Grouping, Predictor


@dataclass(frozen=True, eq=False)
class Columns:
    """The standardised predictors of one set of effects. Fixed effects have a single level."""

    name: str
    terms: tuple[str, ...]
    Z: np.ndarray  # (rows, q)
    index: np.ndarray  # (rows,)
    levels: int
    basis: np.ndarray  # (q, q): basis @ standardised effects = effects of the user's predictors


@dataclass(frozen=True, eq=False)
class Cells:
    """A few rows with the same likelihood as all the tokens.

    A sigma cell is a set of tokens that share a residual covariance. Each row lies in one.
    """

    features: tuple[str, ...]
    Y: np.ndarray  # (d, data sets, rows)
    mean: list[Columns]  # the groups, then the fixed effects
    sigma: list[Columns]  # likewise, with a row for each sigma cell
    sigma_cell: np.ndarray  # (rows,)
    counts: np.ndarray  # tokens in each sigma cell
    scale: np.ndarray  # (d,)
    centre: np.ndarray  # (p, d): the prior mean of the standardised fixed effects
    intercept: np.ndarray  # the standardised effects that add 1 to every log sigma
    sigma_modelled: bool


def reduce(design: Design, priors: Priors) -> Cells:
    """`design.Y` may have a last axis of data sets, one for each chain, as calibration needs."""
    n, d = design.Y.shape[:2]
    Y = design.Y.reshape(n, d, -1).astype(float)
    spread = design.log_sigma
    mean, sigma = _standardise(design.mean), _standardise(spread)
    X, intercept = mean[-1].Z, sigma[-1].Z.mean(axis=0)
    if not np.allclose(sigma[-1].Z @ intercept, 1):
        raise ValueError("The formula for sigma needs an intercept, to carry the features' units.")
    _require_residuals(Y[..., 0], X, design.features)

    scale = Y.std(axis=(0, 2)) if priors.scale is None else np.full(d, priors.scale)
    middle = Y.mean(axis=(0, 2)) if priors.centre is None else np.full(d, priors.centre)
    centre = np.outer(X.mean(axis=0), middle / scale)
    Y = Y / scale[:, None] - (X @ centre)[..., None]

    sigma_cell, sigma_first = _distinct([spread.X], spread.groups)
    cell, first = _distinct([sigma_cell], design.mean.groups)
    rows, token, weight = _compress(np.hstack([X, Y.reshape(n, -1)]), cell, first, sigma_cell)
    fixed, values = np.hsplit(rows, [X.shape[1]])
    predictors = [c.Z[token] * weight[:, None] for c in mean[:-1]] + [fixed]
    return Cells(
        design.features,
        np.ascontiguousarray(values.T).reshape(d, -1, len(rows)),
        [_select(c, token, Z) for c, Z in zip(mean, predictors, strict=True)],
        [_select(c, sigma_first, c.Z[sigma_first]) for c in sigma],
        sigma_cell[token],
        np.bincount(sigma_cell),
        scale,
        centre,
        intercept,
        design.sigma is not None,
    )


def _select(columns: Columns, token: np.ndarray, Z: np.ndarray) -> Columns:
    return replace(columns, Z=Z.copy(), index=columns.index[token])


def _standardise(predictor: Predictor) -> list[Columns]:
    n = len(predictor.X)
    fixed = Grouping("", np.zeros(n, int), predictor.X, ("",), predictor.terms)
    result = []
    for group in *predictor.groups, fixed:
        R = np.linalg.qr(group.Z / np.sqrt(n), mode="r")
        basis = np.linalg.inv(R * np.sign(np.diag(R))[:, None])
        for t, z in enumerate(group.Z.T):
            # A factor's codes are only rescaled, so that the prior is on the user's own contrasts.
            if group is not fixed and len(pd.unique(z)) <= 3 and z.min() <= 0 <= z.max():
                basis[:, t] = np.eye(len(R))[t] / np.sqrt(np.mean(z**2))
        basis = basis if group.basis is None else group.basis
        result.append(
            Columns(group.name, group.terms, group.Z @ basis, group.index, len(group.levels), basis)
        )
    return result


def _require_residuals(Y: np.ndarray, X: np.ndarray, features: tuple[str, ...]) -> None:
    left = np.abs(np.diag(np.linalg.qr(np.hstack([X, Y]), mode="r")))[X.shape[1] :]
    for i, feature in enumerate(features):
        size = max(1e-6 * np.linalg.norm(Y[:, i] - Y[:, i].mean()), 1e-12 * np.linalg.norm(Y[:, i]))
        if i >= len(left) or left[i] <= size:
            raise ValueError(
                f"{feature!r} leaves nothing to model: it is constant, or follows exactly "
                "from the predictors and the other features."
            )


def _distinct(keys: list[np.ndarray], groups: tuple[Grouping, ...]) -> tuple[np.ndarray, ...]:
    """Number the distinct combinations of keys, levels and slopes; find each one's first token."""
    table = pd.DataFrame(np.column_stack(keys + [a for g in groups for a in (g.index, g.Z)]))
    cell = table.groupby(list(table), sort=False).ngroup().to_numpy()
    return cell, np.unique(cell, return_index=True)[1]


def _compress(
    values: np.ndarray, cell: np.ndarray, first: np.ndarray, sigma_cell: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Rows with the tokens' cross-products, a token that stands for each, and its weight.

    A cell of n tokens becomes its mean times √n. The deviations from these means involve no
    group effects (weight 0), so within a sigma cell a few rows from their SVD can replace them.
    """
    counts = np.bincount(cell)
    means = pd.DataFrame(values).groupby(cell).mean().to_numpy()
    rows, tokens = [means * np.sqrt(counts)[:, None]], [first]
    shared = np.flatnonzero(counts[cell] > 1)
    for members in pd.Series(shared).groupby(sigma_cell[shared]).indices.values():
        token = shared[members]
        _, size, axes = np.linalg.svd(values[token] - means[cell[token]], full_matrices=False)
        rows.append((size[:, None] * axes)[size > 1e-10])
        tokens.append(token[: len(rows[-1])])
    token = np.concatenate(tokens)
    return np.vstack(rows), token, np.pad(np.sqrt(counts), (0, len(token) - len(first)))
