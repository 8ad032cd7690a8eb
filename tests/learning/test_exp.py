import numpy as np

from cuelearn_lite.learning._exp import exp


def test_exp_matches_numpy_and_underflows_to_zero():
    x = -np.geomspace(1e-12, 399.9, 5000)
    np.testing.assert_allclose([exp(value) for value in x], np.exp(x), rtol=1e-13)
    assert [exp(0.0), exp(-401.0), exp(-np.inf)] == [1, 0, 0]
