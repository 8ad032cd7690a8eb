"""Put a design on a standard scale, and reduce its tokens to fewer rows."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..._checks import cell_numbers
from ..priors import Priors
from .inputs import Design, Grouping, Predictor, Tilts, orthonormal_basis

INDEX = np.uint32  # unsigned, so that compiled loops need not check for a negative index
NEGLIGIBLE = 1e-10  # on the standard scale, a singular value this small is rounding error


@dataclass(frozen=True, eq=False)
class Columns:
    """The standardised predictors of one set of effects. Fixed effects have a single level."""

    name: str
    terms: tuple[str, ...]
    Z: np.ndarray  # (term, row)
    index: np.ndarray  # (row,): each row's level
    levels: int
    basis: np.ndarray  # (term, term): basis @ standardised effects = effects of the user's terms
    blocks: np.ndarray  # (term,): as in `Grouping`

    def take(self, token: np.ndarray, weight: np.ndarray | float = 1.0) -> "Columns":
        """The same columns, with a weighted row for each of these tokens."""
        Z = np.ascontiguousarray(self.Z[:, token] * weight)
        return replace(self, Z=Z, index=self.index[token])


@dataclass(frozen=True, eq=False)
class Cells:
    """A few rows with the same likelihood as all the tokens.

    A sigma cell is a set of tokens that share a residual covariance. Each row lies in one.
    """

    features: tuple[str, ...]
    Y: np.ndarray  # (data set, feature, row)
    mean: list[Columns]  # the groupings, then the fixed effects
    log_sigma: list[Columns]  # likewise, with a row for each sigma cell
    sigma_cell: np.ndarray  # (row,)
    counts: np.ndarray  # (cell,): the tokens in each sigma cell, with the imaginary ones
    imaginary: np.ndarray  # (cell,): tokens of the prior, each with the identity as its scatter
    scale: np.ndarray  # (feature,): what each feature was divided by
    centre: np.ndarray  # (term, feature): the prior mean of the standardised fixed effects
    intercept: np.ndarray  # (term,): the standardised fixed effects that add 1 to every log sigma
    sigma_modelled: bool
    tilt: np.ndarray  # (cell,): which residual correlations each sigma cell has
    tilt_names: tuple[str, ...]  # empty if they are all the same


def reduce(design: Design, priors: Priors) -> Cells:
    """`design.Y` may have a last axis of data sets, one for each chain, as calibration needs."""
    tokens, features = design.Y.shape[:2]
    Y = design.Y.reshape(tokens, features, -1).mT.astype(float)  # (token, data set, feature)
    *groups, fixed = _standardise(design.mean)
    log_sigma = _standardise(design.log_sigma)
    intercept = log_sigma[-1].Z.mean(axis=1)
    if not np.allclose(intercept @ log_sigma[-1].Z, 1):
        raise ValueError("The formula for sigma needs an intercept, to carry the features' units.")

    X = fixed.Z.T  # (token, term)
    scale = Y.std(axis=(0, 1)) if priors.scale is None else np.full(features, priors.scale)
    middle = Y.mean(axis=(0, 1)) if priors.centre is None else np.full(features, priors.centre)
    centre = np.outer(X.mean(axis=0), middle / scale)
    Y = Y / scale - (X @ centre)[:, None]

    tilts = design.tilts or Tilts(np.zeros(tokens, int), ())
    sigma_cell = _number_combinations([design.log_sigma.X, tilts.index], design.log_sigma.groups)
    pool = _number_combinations([sigma_cell], design.mean.groups)
    rows, token, weight = _compress(np.hstack([X, Y.reshape(tokens, -1)]), pool, sigma_cell)
    X_rows, Y_rows = np.vsplit(np.ascontiguousarray(rows.T), [X.shape[1]])
    groups = [columns.take(token, weight) for columns in groups]
    fixed = replace(fixed, Z=X_rows, index=fixed.index[token])
    first_tokens = _first_tokens(sigma_cell)
    log_sigma = [columns.take(first_tokens) for columns in log_sigma]
    # A lone token cannot give both a mean and an SD of its own, and the slice sampler would follow
    # that SD down to zero. One imaginary token, as spread out as all the data, holds it up.
    leverage = (log_sigma[-1].Z ** 2).sum(axis=0) / tokens
    imaginary = np.isclose(leverage, 1) & bool(design.tilts)
    return Cells(
        features=design.features,
        Y=Y_rows.reshape(-1, features, len(rows)),
        mean=[*groups, fixed],
        log_sigma=log_sigma,
        sigma_cell=sigma_cell[token].astype(INDEX),
        counts=np.bincount(sigma_cell) + imaginary,
        imaginary=imaginary,
        scale=scale,
        centre=centre,
        intercept=intercept,
        sigma_modelled=design.sigma is not None,
        tilt=tilts.index[first_tokens].astype(INDEX),
        tilt_names=tilts.names,
    )


def _standardise(predictor: Predictor) -> list[Columns]:
    """Each grouping's columns and then the fixed effects', in the basis that the priors are on."""
    X = predictor.X
    one_level = np.zeros(len(X), int)
    orthonormal = orthonormal_basis(X / np.sqrt(len(X)))
    fixed = Grouping("", one_level, X, ("",), predictor.terms, basis=orthonormal)
    standardised = []
    for group in *predictor.groups, fixed:
        basis = _contrast_basis(group.Z) if group.basis is None else group.basis
        blocks = np.arange(len(group.terms)) if group.blocks is None else group.blocks
        Z, index = (group.Z @ basis).T, group.index.astype(INDEX)
        columns = Columns(group.name, group.terms, Z, index, len(group.levels), basis, blocks)
        standardised.append(columns)
    return standardised


def _contrast_basis(Z: np.ndarray) -> np.ndarray:
    """Orthonormal, but a factor's codes are only rescaled, to keep the prior on its contrasts."""
    basis = orthonormal_basis(Z / np.sqrt(len(Z)))
    for term, z in enumerate(Z.T):
        # Treatment, sum and Helmert codes take at most three values, on both sides of 0 or at it.
        if len(pd.unique(z)) <= 3 and z.min() <= 0 <= z.max():
            basis[:, term] = 0
            basis[term, term] = 1 / np.sqrt(np.mean(z**2))
    return basis


def _number_combinations(keys: list[np.ndarray], groups: tuple[Grouping, ...]) -> np.ndarray:
    """Give one number to the tokens that share `keys`, and each grouping's level and slopes."""
    columns = [*keys, *(group.index for group in groups), *(group.Z for group in groups)]
    table = pd.DataFrame(np.column_stack(columns))
    return cell_numbers(table, list(table), sort=False)


def _first_tokens(numbers: np.ndarray) -> np.ndarray:
    return np.unique(numbers, return_index=True)[1]


def _compress(
    values: np.ndarray, pool: np.ndarray, sigma_cell: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows with the cross-products of `values` (token, column), a token for each, and its weight.

    A pool of n tokens becomes its mean times √n. The deviations from these means involve no
    group effects (weight 0), so within a sigma cell a few rows from their SVD can replace them.
    """
    counts = np.bincount(pool)
    means = pd.DataFrame(values).groupby(pool).mean().to_numpy()
    rows, tokens = [means * np.sqrt(counts)[:, None]], [_first_tokens(pool)]
    pooled = np.flatnonzero(counts[pool] > 1)
    for members in pd.Series(pooled).groupby(sigma_cell[pooled]).indices.values():
        token = pooled[members]
        deviations = values[token] - means[pool[token]]
        _, lengths, axes = np.linalg.svd(deviations, full_matrices=False)
        rows.append((lengths[:, None] * axes)[lengths > NEGLIGIBLE])
        tokens.append(token[: len(rows[-1])])
    token = np.concatenate(tokens)
    weight = np.pad(np.sqrt(counts), (0, len(token) - len(counts)))
    return np.vstack(rows), token, weight
