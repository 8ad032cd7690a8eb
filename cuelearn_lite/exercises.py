"""Checking a reader's answer to an exercise."""

from typing import Any

import numpy as np


def check(what: str, given: Any, expected: Any, within: float = 1e-6) -> None:
    """Say whether an exercise's answer is right. A wrong one raises an AssertionError.

    Parameters
    ----------
    what : str
        What is being checked, such as "the VOT weight".
    given, expected : number, array, text or bool
        The reader's answer, and the right one.
    within : float
        How far a number may be from the right one.

    Examples
    --------
    >>> cl.check("the mean", np.mean([1, 2]), 1.5)
    Right: the mean.
    >>> cl.check("the mean", np.sum([1, 2]), 1.5)
    Traceback (most recent call last):
    AssertionError: For the mean, expected 1.5 but your code gave 3.
    """
    if not _agree(np.asarray(given), np.asarray(expected), within):
        margin = f" (to within {within:g})" if within > 1e-6 else ""
        gave = "None: does it return a value?" if given is None else f"{_shown(given)}."
        raise AssertionError(
            f"For {what}, expected {_shown(expected)}{margin} but your code gave {gave}"
        )
    print(f"Right: {what}.")


def _agree(given: np.ndarray, expected: np.ndarray, within: float) -> bool:
    if given.shape != expected.shape:
        return False
    if given.dtype.kind in "fiu" and expected.dtype.kind in "fiu":
        return np.allclose(given, expected, rtol=0, atol=within)
    return given.tolist() == expected.tolist()


def _shown(value: Any) -> str:
    as_text: Any = {"float_kind": "{:.6g}".format}
    return np.array2string(np.asarray(value), formatter=as_text, separator=", ", threshold=12)
