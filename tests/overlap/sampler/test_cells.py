from dataclasses import replace

import numpy as np
import pytest

from cuelearn_lite.overlap._sampler.cells import reduce
from cuelearn_lite.overlap._sampler.inputs import Design, Grouping, Predictor
from cuelearn_lite.overlap.priors import Priors


def design(n, seed=0):
    rng = np.random.default_rng(seed)
    X = np.column_stack([np.ones(n), rng.integers(0, 2, n), rng.normal(1990, 10, n)])
    speaker = Grouping("speaker", rng.integers(0, 3, n), X[:, :2], (0, 1, 2), ("1", "v"))
    word = Grouping("word", rng.integers(0, 7, n), X[:, :1], tuple(range(7)), ("1",))
    mean = Predictor(X, ("1", "v", "year"), (speaker, word))
    sigma = Predictor(X[:, :2], ("1", "v"), (speaker,))
    return Design(rng.normal(500, 80, (n, 2)), ("F1", "F2"), mean, sigma)


@pytest.mark.parametrize("n", [30, 100, 3000])
def test_the_rows_give_the_tokens_likelihood_for_any_parameters(n):
    rng, data = np.random.default_rng(n), design(n)
    cells = reduce(data, Priors())
    u = [rng.normal(size=(c.levels, len(c.Z), 2)) for c in cells.mean]
    log_sd = rng.normal(size=(3, 2))

    def log_sigma(Z, index):
        return (Z * log_sd[index]).sum(axis=1, keepdims=True)

    rows = cells.Y[0].T - sum(
        np.einsum("qn,nqd->nd", c.Z, e[c.index]) for c, e in zip(cells.mean, u, strict=True)
    )
    speaker = cells.log_sigma[0]
    rows /= np.exp(log_sigma(speaker.Z.T @ np.linalg.inv(speaker.basis), speaker.index))[
        cells.sigma_cell
    ]
    tokens = data.Y / cells.scale - data.mean.X @ cells.mean[-1].basis @ (u[-1][0] + cells.centre)
    for group, columns, e in zip(data.mean.groups, cells.mean, u, strict=False):
        tokens -= np.einsum("nq,nqd->nd", group.Z @ columns.basis, e[group.index])
    tokens /= np.exp(log_sigma(data.sigma.X, data.sigma.groups[0].index))

    np.testing.assert_allclose(rows.T @ rows, tokens.T @ tokens, rtol=1e-9)
    assert cells.counts.sum() == n
    assert len(rows) <= min(n, 3 * 7 * 2 + 6 * 3)  # a row a cell, and three a sigma cell


def test_sigma_without_an_intercept_is_refused():
    data = design(50)
    with pytest.raises(ValueError, match="needs an intercept"):
        reduce(replace(data, sigma=Predictor(data.mean.X[:, 2:], ("year",))), Priors())


@pytest.mark.parametrize(
    "bad", [{"sd": 0}, {"df": -1}, {"fixed": np.inf}, {"centre": np.nan}, {"correlation": "2"}]
)
def test_an_impossible_prior_is_refused_by_name(bad):
    with pytest.raises(ValueError, match=f"prior's {next(iter(bad))} must"):
        Priors(**bad)
