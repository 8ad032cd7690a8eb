import numpy as np
import pytest
from scipy import stats

from cuelearn_lite.observer import curve


@pytest.mark.parametrize("floor", [0, 0.25, 0.5])
def test_the_likelihood_is_binomial_and_derivatives_match_differences(floor):
    rng = np.random.default_rng(1)
    x = np.insert(rng.normal(size=(3, 2, 8)), 0, 1, axis=1)
    counts = curve.Counts(x, rng.integers(0, 10, (3, 8)), np.full((3, 8), 9))
    theta = np.column_stack([rng.normal(size=(3, 3)), [0.02, 0.1, 0.4]])
    p = curve.response_probability(np.einsum("ij,ijk->ik", theta[:, :3], x), theta[:, 3:], floor)
    expected = stats.binom.logpmf(counts.k, 9, p) - stats.binom.logpmf(counts.k, 9, 0.5)
    value = curve.log_likelihood(theta, counts, floor).value
    np.testing.assert_allclose(value, (expected + 9 * np.log(0.5)).sum(1))
    for function in curve.log_prior, lambda theta: curve.log_likelihood(theta, counts, floor):
        here = function(theta)
        for j, step in enumerate(1e-6 * np.eye(4)):
            up, down = function(theta + step), function(theta - step)
            slope, bend = (up.value - down.value) / 2e-6, (down.gradient - up.gradient) / 2e-6
            np.testing.assert_allclose(here.gradient[:, j], slope, rtol=1e-5, atol=1e-6)
            np.testing.assert_allclose(here.information[:, j], bend, rtol=1e-5, atol=1e-6)
