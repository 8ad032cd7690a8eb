import numpy as np
import pytest
from scipy import stats

import cuelearn_lite as cl
from cuelearn_lite.overlap._sampler.chains import TUNING_RATES
from cuelearn_lite.overlap._sampler.covariance import Covariance, accepted, covariance_prior
from cuelearn_lite.overlap.priors import Priors

PRIORS, SCALE, CHAINS = Priors(df=4, correlation=2.5), 0.7, 1500


def draws_without_data(blocks, free):
    """Ω at the end of each of many chains."""
    rng, k = np.random.default_rng(1), len(blocks) * len(free)
    prior = covariance_prior(np.array(blocks), free, SCALE, 0.3, PRIORS)
    covariance = Covariance(prior, CHAINS, 1, rng)
    for rate in [*TUNING_RATES[:30], *[0] * 20]:
        covariance.update(np.zeros((CHAINS, k, k, 1)), np.zeros((CHAINS, k, 1)), rng, rate)
    return covariance.matrix()


def is_half_t(sd):
    return stats.kstest(2 * stats.t.cdf(sd / SCALE, PRIORS.df) - 1, "uniform").pvalue > 1e-4


@pytest.mark.parametrize(("free", "size"), [(np.ones((2, 2)), 4), (np.eye(2), 2)])
def test_with_no_data_the_draws_follow_the_half_t_and_lkj_priors(free, size):
    omega = draws_without_data([0, 1], free)
    sd = np.sqrt(omega.diagonal(0, 1, 2))
    a = PRIORS.correlation - 1 + size / 2
    for i in range(4):
        assert is_half_t(sd[:, i])
        for j in range(i):
            r = omega[:, i, j] / (sd[:, i] * sd[:, j])
            if free[i % 2, j % 2]:
                assert stats.kstest((r + 1) / 2, stats.beta(a, a).cdf).pvalue > 1e-4
            else:
                assert not r.any()


@pytest.mark.parametrize(("free", "size"), [(np.ones((2, 2)), 6), (np.eye(2), 3)])
def test_a_block_has_one_half_t_scale_and_no_favoured_direction(free, size):
    block = draws_without_data([0, 1, 1], free)[:, 2::2, 2::2]  # the first feature's
    total = np.trace(block, axis1=1, axis2=2)
    assert is_half_t(np.sqrt(total / 2))
    a = (size + 2 * PRIORS.correlation - 1) / 2
    for angle in np.radians([0, 45, 90, 120]):
        direction = np.array([np.cos(angle), np.sin(angle)])
        share = direction @ block @ direction / total
        assert stats.kstest(share, stats.beta(a, a).cdf).pvalue > 1e-4


def test_the_warm_up_leaves_no_chain_with_short_trajectories():
    vowels = cl.datasets.simulated_pin_pen(speakers=30, tokens=60, seed=1).tokens
    pin = vowels.query("vowel == 'ɪ' and context == 'nasal'")
    fit = cl.fit_mmo("F1 ~ 1 + (1|speaker)", pin, draws=1000, seed=16)
    assert fit.diagnostics()["ess_bulk"].min() > 1500


def test_metropolis_accepts_at_the_stated_rate_and_never_a_nan():
    gain = np.tile([np.log(0.3), 0.1, -np.inf, np.nan], (20_000, 1))
    rates = accepted(gain, np.random.default_rng(0)).mean(axis=0)
    assert rates.tolist() == [pytest.approx(0.3, abs=0.015), 1, 0, 0]
