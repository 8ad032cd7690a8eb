import numpy as np
import pytest
from scipy import stats

from cuelearn_lite.overlap._sampler.covariance import Covariance, accepted, whiten
from cuelearn_lite.overlap.priors import Priors


def problem(free, chains=3, levels=5):
    """A covariance, and each level's noisy estimate y of its effects, with precision A."""
    rng, k = np.random.default_rng(0), len(free)
    root = rng.normal(size=(chains, levels, k, k + 2))
    A, y = root @ root.mT, rng.normal(size=(chains, levels, k, 1))
    system = np.concatenate([A, A @ y, np.broadcast_to(np.eye(k), A.shape)], axis=3)
    covariance = Covariance(free, 0.3, 1.0, Priors(), (chains, levels), rng)
    return covariance, system.transpose(2, 3, 0, 1), A, y


@pytest.mark.parametrize("k", [1, 2, 5])
def test_whiten_agrees_with_lapack(k):
    covariance, system, A, y = problem(np.ones((k, k)))
    precision = np.linalg.inv(covariance.matrix())
    W = np.linalg.inv(np.linalg.cholesky(A + precision[:, None]))
    expected = np.concatenate([W @ A @ y, W], axis=3).transpose(2, 3, 0, 1)
    np.testing.assert_allclose(whiten(system, precision), expected, atol=1e-12)


@pytest.mark.parametrize("free", [np.ones((1, 1)), np.ones((4, 4)), np.tile(np.eye(2), (2, 2))])
def test_the_gradient_agrees_with_finite_differences(free):
    covariance, system, _, _ = problem(free)
    theta = covariance.theta * np.where(np.arange(len(free)) % 2, -1, 1)  # SDs of either sign
    numeric = np.zeros_like(theta)
    for i, j in zip(*np.nonzero(np.tril(free)), strict=True):
        step = np.zeros_like(theta)
        step[:, i, j] = 1e-6
        up, down = (covariance.evaluate(theta + s, system)[1] for s in (step, -step))
        numeric[:, i, j] = (up - down) / 2e-6
    np.testing.assert_allclose(covariance.evaluate(theta, system)[0], numeric, atol=1e-6)


def test_the_density_holds_the_likelihood_with_the_effects_integrated_out():
    covariance, system, A, y = problem(np.ones((3, 3)))
    no_data = system.copy()
    no_data[:, :4] = 0
    ours = covariance.evaluate(covariance.theta, system)[1]
    ours -= covariance.evaluate(covariance.theta, no_data)[1]
    for chain, omega in enumerate(covariance.matrix()):
        ratios = [
            stats.multivariate_normal.logpdf(estimate, cov=omega + error)
            - stats.multivariate_normal.logpdf(estimate, cov=error)
            for estimate, error in zip(y[chain, ..., 0], np.linalg.inv(A[chain]), strict=True)
        ]
        assert ours[chain] == pytest.approx(sum(ratios))


@pytest.mark.parametrize(("free", "block"), [(np.ones((4, 4)), 4), (np.tile(np.eye(2), (2, 2)), 2)])
def test_with_no_data_the_draws_follow_the_half_t_and_lkj_priors(free, block):
    rng, priors = np.random.default_rng(1), Priors(df=4, correlation=2.5)
    covariance = Covariance(free, 0.3, 0.7, priors, (1000, 1), rng)
    A, b = np.zeros((4, 4, 1000, 1)), np.zeros((4, 1000, 1))
    with np.errstate(all="ignore"):
        for sweep in range(70):
            covariance.update(A, b, rng, 3 / (sweep + 13) if sweep < 40 else 0)
    omega = covariance.matrix()
    sd = np.sqrt(omega.diagonal(0, 1, 2))
    a = priors.correlation - 1 + block / 2
    for i in range(4):
        assert stats.kstest(2 * stats.t.cdf(sd[:, i] / 0.7, 4) - 1, "uniform").pvalue > 1e-4
        for j in range(i):
            r = omega[:, i, j] / (sd[:, i] * sd[:, j])
            if free[i, j]:
                assert stats.kstest((r + 1) / 2, stats.beta(a, a).cdf).pvalue > 1e-4
            else:
                assert not r.any()


def test_metropolis_accepts_at_the_stated_rate_and_never_a_nan():
    gain = np.tile([np.log(0.3), 0.1, -np.inf, np.nan], (20_000, 1))
    rates = accepted(gain, np.random.default_rng(0)).mean(axis=0)
    assert rates.tolist() == [pytest.approx(0.3, abs=0.015), 1, 0, 0]
