"""Newton's method on a quadratic, whose contours are ellipses with known extremes."""

import numpy as np
import pytest

from cuelearn_lite.observer._optimise.newton import push
from cuelearn_lite.observer.curve import Quadratic

PRECISION = np.array([[2.0, 1.2], [1.2, 1.0]])
CENTRE = np.array([3.0, 10.0])


def objective(rows, theta):
    gradient = (CENTRE - theta) @ PRECISION
    value = np.vecdot(gradient, theta - CENTRE) / 2
    return Quadratic(value, gradient, np.tile(PRECISION, (len(theta), 1, 1)))


def furthest(term, upper=np.inf):
    bounds = np.array([[[-np.inf, -np.inf], [np.inf, upper]]])
    return push(objective, lambda _, theta: term(*theta.T), CENTRE[None], bounds, np.array([-2.0]))


@pytest.mark.parametrize("upper", [np.inf, 11.0])
@pytest.mark.parametrize(
    "term", [lambda a, b: -a, lambda a, b: a + b, lambda a, b: a / b, lambda a, b: -a / b]
)
def test_a_push_reaches_the_furthest_point_of_the_contour(term, upper):
    angle = np.linspace(0, 2 * np.pi, 100_000)
    circle = 2 * np.column_stack([np.cos(angle), np.sin(angle)])
    contour = CENTRE + circle @ np.linalg.inv(np.linalg.cholesky(PRECISION))
    expected = term(*contour[contour[:, 1] <= upper].T).max()
    assert term(*furthest(term, upper)[0]) == pytest.approx(expected, abs=5e-3)
