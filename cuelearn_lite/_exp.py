"""A fast exponential and logarithm for compiled loops."""

import math

import numpy as np

from ._compiled import compiled_loop

LOG_2 = math.log(2)
TAYLOR = tuple(1 / math.factorial(power) for power in range(12, -1, -1))
ODD_RECIPROCALS = tuple(1 / power for power in range(17, 0, -2))
LOWEST_EXPONENT = -400.0  # times the least φ, this still stays clear of slow, subnormal numbers


@compiled_loop
def exp(x: float) -> float:
    """e to the power x, for x ≤ 700, to 13 digits; 0 if x is below `LOWEST_EXPONENT`.

    The C library's `exp` takes one number at a time. This is plain arithmetic, which the processor
    does for four or eight at once. With x = n log 2 + rest, it is 2ⁿ times a short series in rest.
    """
    clipped = max(x, LOWEST_EXPONENT)
    n = np.floor(clipped / LOG_2 + 0.5)
    rest = clipped - n * LOG_2
    series = 0.0
    for coefficient in TAYLOR:
        series = series * rest + coefficient
    # A float's exponent, plus 1023, is stored above the 52 bits of its fraction.
    two_to_the_n = np.int64((np.int32(n) + 1023) << 52).view(np.float64)
    return series * two_to_the_n if x > LOWEST_EXPONENT else 0.0


@compiled_loop
def log(x: float) -> float:
    """The natural logarithm of a finite x ≥ 1e-300, to 13 digits, in plain arithmetic likewise.

    With x = 2ⁿ m and m near 1, it is n log 2 plus a short series in (m − 1) / (m + 1).
    """
    n = (np.float64(x * math.sqrt(2)).view(np.int64) >> 52) - 1023
    m = np.int64(np.float64(x).view(np.int64) - (n << 52)).view(np.float64)
    s = (m - 1) / (m + 1)
    series = 0.0
    for coefficient in ODD_RECIPROCALS:
        series = series * s * s + coefficient
    return np.int32(n) * LOG_2 + 2 * s * series
