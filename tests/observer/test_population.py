"""The sampler's parts, against answers that are known without it."""

import numpy as np
import pytest
from scipy import stats

from cuelearn_lite.observer import curve
from cuelearn_lite.observer._population import chains, moves
from cuelearn_lite.observer._population.likelihood import Responses, log_likelihoods


def responses(curves, n, floor=0.0):
    rng = np.random.default_rng(1)
    x = np.vstack([np.ones(5 * curves), rng.normal(size=5 * curves)])
    k = rng.binomial(n, 0.5, 5 * curves).astype(float)
    starts = 5 * np.arange(curves + 1)
    return Responses(x, k, np.full(5 * curves, float(n)), starts, 0.0, floor, curve.chance(floor))


@pytest.mark.parametrize("floor", [0.0, 0.25])
def test_the_likelihood_is_that_of_fit_psychometric(floor):
    data, theta = responses(4, 10, floor), np.random.default_rng(2).normal(0, 5, (4, 3))
    counts = curve.Counts(
        data.x.reshape(2, 4, 5).swapaxes(0, 1), data.k.reshape(4, 5), data.n.reshape(4, 5)
    )
    rates = np.column_stack([theta[:, :2], curve.lapse_rate(theta[:, 2])])
    expected = curve.log_likelihood(rates, counts, floor).value
    np.testing.assert_allclose(log_likelihoods(data, theta), expected, rtol=1e-10)


def test_with_no_trials_the_chain_draws_from_the_prior_even_if_its_guide_is_wrong():
    rng, data, draws = np.random.default_rng(1), responses(6, 0), 20_000
    sds, scales = np.array([2.0, 3.0, 1.5]), np.array([1.0, 0.5, 0.8])
    chain = chains._start(data, np.repeat([0, 1], 3), np.tile([0, 1, 2], 2), sds, scales, rng)
    chain.guide.H[:] = 0.03 * (np.eye(3) + 0.5)
    chain.guide.h[:] = 0.05
    typical, precisions = np.empty((draws, 2, 3)), np.empty((draws, 2, 3, 3))
    past = rng.normal(size=(10, 6, 3))
    chains._run(data, chain, past, False, 1, typical, precisions, np.empty((1, 6, 3)), rng)

    omega = np.linalg.inv(precisions)
    sd = np.sqrt(omega.diagonal(axis1=2, axis2=3))
    correlation = omega[..., 0, 1] / (sd[..., 0] * sd[..., 1])
    df = [moves.DF, moves.DF, moves.LAPSE_DF]
    for uniform in (
        stats.norm.cdf(typical / sds),
        2 * stats.t.cdf(sd / scales, df) - 1,
        stats.beta.cdf((correlation + 1) / 2, 1.5, 1.5),
    ):
        for share in 0.1, 0.5, 0.9:
            np.testing.assert_allclose((uniform < share).mean(axis=0), share, atol=0.035)
