import numpy as np
import pytest
from scipy import stats

from cuelearn_lite.overlap._sampler import hamiltonian
from cuelearn_lite.overlap._sampler.covariance import Covariance, covariance_prior
from cuelearn_lite.overlap.priors import Priors

LEVELS = 5
CORRELATED, INDEPENDENT = np.ones((2, 2)), np.eye(2)


def problem(blocks, free):
    """A prior, some θ, and each level's noisy estimate y of its effects, with precision A."""
    rng = np.random.default_rng(0)
    prior = covariance_prior(np.array(blocks), free, 1.0, 0.3, Priors())
    theta = Covariance(prior, 1, LEVELS, rng).theta[0]
    root = rng.normal(size=(LEVELS, len(theta), len(theta) + 2))
    return prior, theta, root @ root.mT, rng.normal(size=(LEVELS, len(theta), 1))


def evaluate(theta, A, y, prior):
    """The log density, its gradient, and W as (level, effect, effect)."""
    A, b = A.transpose(1, 2, 0).copy(), (A @ y)[..., 0].T.copy()
    W = np.empty_like(A)
    slope = hamiltonian.gradient(theta, W, A, b, prior)
    return hamiltonian.log_density(theta, W, b, prior), slope, W.transpose(2, 0, 1)


@pytest.mark.parametrize("k", [1, 2, 5])
def test_the_factors_agree_with_lapack(k):
    prior, theta, A, y = problem(range(k), np.eye(1))
    precision = np.linalg.inv(hamiltonian.covariances(theta[None], prior))
    expected = np.linalg.inv(np.linalg.cholesky(A + precision))
    np.testing.assert_allclose(evaluate(theta, A, y, prior)[2], expected, atol=1e-12)


@pytest.mark.parametrize("free", [np.eye(1), CORRELATED, INDEPENDENT])
@pytest.mark.parametrize("blocks", [[0], [0, 1], [0, 1, 1, 1], [5, 2, 5, 2]])
def test_the_gradient_agrees_with_finite_differences(blocks, free):
    prior, theta, A, y = problem(blocks, free)
    theta *= np.where(np.arange(len(theta)) % 2, -1, 1)  # SDs of either sign
    numeric = np.zeros_like(theta)
    for i, j in zip(*np.nonzero(theta), strict=True):
        step = np.zeros_like(theta)
        step[i, j] = 1e-6
        up, down = (evaluate(theta + s, A, y, prior)[0] for s in (step, -step))
        numeric[i, j] = (up - down) / 2e-6
    np.testing.assert_allclose(evaluate(theta, A, y, prior)[1], numeric, atol=1e-6)


def test_the_density_holds_the_likelihood_with_the_effects_integrated_out():
    prior, theta, A, y = problem([0, 1, 1], CORRELATED)
    ours = evaluate(theta, A, y, prior)[0] - evaluate(theta, 0 * A, y, prior)[0]
    omega = hamiltonian.covariances(theta[None], prior)[0]
    ratios = [
        stats.multivariate_normal.logpdf(estimate, cov=omega + error)
        - stats.multivariate_normal.logpdf(estimate, cov=error)
        for estimate, error in zip(y[..., 0], np.linalg.inv(A), strict=True)
    ]
    assert ours == pytest.approx(sum(ratios))
