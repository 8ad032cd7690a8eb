from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logsumexp, softmax
from scipy.stats import norm

import cuelearn_lite as cl
from cuelearn_lite.learning._population import as_records, room_for
from cuelearn_lite.learning.rules import update

RULES = cl.Rules(eta_mu=0.02, eta_sigma=0.01, eta_phi=0.05, sigma_floor=1e-3)


def random_mixture(seed):
    rng = np.random.default_rng(seed)
    K = rng.integers(1, 12)
    return rng.normal(0, 2, K), rng.uniform(0.5, 2, K), rng.dirichlet(np.ones(K)), rng.normal()


def log_G(x, mu, sigma, phi):
    return np.log(phi) + norm.logpdf(x, mu, sigma)


@pytest.mark.parametrize("seed", range(10))
def test_a3_and_a4_climb_the_gradient(seed):
    mu, sigma, phi, x = random_mixture(seed)
    new_mu, new_sigma, _ = cl.update_mixture(mu, sigma, phi, x, RULES)

    def slope(d_mu, d_sigma):
        up, down = (logsumexp(log_G(x, mu + s * d_mu, sigma + s * d_sigma, phi)) for s in (1, -1))
        return (up - down) / 2e-6

    nudges = 1e-6 * np.eye(len(mu))
    np.testing.assert_allclose((new_mu - mu) / 0.02, [slope(h, 0) for h in nudges], atol=1e-7)
    np.testing.assert_allclose((new_sigma - sigma) / 0.01, [slope(0, h) for h in nudges], atol=1e-7)


@pytest.mark.parametrize("competition", [True, False])
@pytest.mark.parametrize("distance", [0, 25, 60, 1e6])
def test_a2_however_far_the_token(competition, distance):
    for seed in range(10):
        mu, sigma, phi, x = random_mixture(seed)
        r = softmax(log_G(x + distance, mu, sigma, phi))
        expected = phi + 0.05 * r * ((r == r.max()) | (not competition))
        rules = replace(RULES, winner_take_all=competition)
        after = cl.update_mixture(mu, sigma, phi, x + distance, rules)
        np.testing.assert_allclose(after[2], expected / expected.sum())
        assert np.isfinite(after).all()


def test_a_tie_has_one_winner_and_inputs_are_untouched():
    phi = np.array([0.5, 0.5])
    after = cl.update_mixture([0, 0], [1, 1], phi, 0.3, RULES)[2]
    np.testing.assert_allclose(after, np.array([0.525, 0.5]) / 1.025)
    assert phi.tolist() == [0.5, 0.5]


def test_no_neighbour_in_memory_is_near_enough_to_change_the_last_digit():
    rng = np.random.default_rng(1)
    start = np.array([rng.normal(size=20), np.full(20, 0.3), np.full(20, 0.05)])
    margin = (room_for(20).base.size - 20) // 2

    def trained(gap):
        memory = np.zeros(2000)
        mixture = memory[1000:1060].reshape(3, 20)
        mixture[:] = start
        for x in np.linspace(-2, 2, 50):
            update(mixture, x, as_records([RULES])[0], memory[1060 + gap :][:20])
        return mixture

    np.testing.assert_array_equal(trained(margin), trained(800))


def test_sigma_stays_between_floor_and_ceiling():
    rules = cl.Rules(eta_sigma=1, sigma_floor=0.1, sigma_ceiling=2)
    assert cl.update_mixture([0], [0.5], [1], 0, rules)[1] == 0.1
    assert cl.update_mixture([0], [0.5], [1], 9, rules)[1] == 2


@pytest.mark.parametrize("seed", range(10))
def test_cue_weight_is_the_double_sum_even_far_from_zero(seed):
    mu, sigma, phi, _ = random_mixture(seed)
    pairs = np.outer(phi, phi) * np.subtract.outer(mu, mu) ** 2 / np.outer(sigma, sigma)
    assert cl.cue_weight(mu + 1e8, sigma, phi) == pytest.approx(pairs.sum() / 2, rel=1e-5, abs=1e-9)


def test_cue_weight_on_table_1():
    assert cl.cue_weight([188, 170], [45, 44], [0.5, 0.5]) == pytest.approx(0.0409, abs=5e-5)


@pytest.mark.parametrize(
    ("sigma", "x", "message"),
    [([1], 0, "equally long"), ([1, 0], 0, "sigma"), ([1, 1], np.nan, "x")],
)
def test_bad_mixtures_are_refused(sigma, x, message):
    with pytest.raises(ValueError, match=message):
        cl.update_mixture([0, 1], sigma, [0.5, 0.5], x, RULES)
