import numpy as np

from cuelearn_lite._exp import exp, log


def test_exp_matches_numpy_and_underflows_to_zero():
    x = -np.geomspace(1e-12, 399.9, 5000)
    np.testing.assert_allclose([exp(value) for value in x], np.exp(x), rtol=1e-13)
    assert [exp(0.0), exp(-401.0), exp(-np.inf)] == [1, 0, 0]


def test_exp_of_positive_numbers_and_log_match_numpy():
    x = np.linspace(0, 700, 500)
    np.testing.assert_allclose([exp(value) for value in x], np.exp(x), rtol=1e-12)
    x = np.concatenate([np.geomspace(1e-300, 1e300, 1000), np.linspace(0.5, 2, 1000), [1]])
    np.testing.assert_allclose([log(value) for value in x], np.log(x), rtol=1e-13)
