"""Compiling loops with Numba. Numba is slow to load, so import this only when it is needed."""

from collections.abc import Callable
from typing import Any

import numba

OPTIONS: dict[str, Any] = {
    "nogil": True,  # so that threads run side by side
    # These two let a loop work on several numbers at once: no test for division by 0, and sums
    # in any order. Infinity and NaN keep their meanings.
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
}


def compiled(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """`function` as machine code, which is compiled at its first call and then kept on disk.

    Numba renews that copy when the function's own file changes. After editing something that it
    calls in another file, delete the `__pycache__` folder beside it.
    """
    try:
        return numba.njit(function, cache=True, **OPTIONS | options)
    except RuntimeError:  # neither the package's folder nor the user's cache can be written to
        return numba.njit(function, **OPTIONS | options)


def compiled_in_order(function: Callable[..., Any]) -> Callable[..., Any]:
    """As `compiled`, with the arithmetic done exactly as written.

    A function that others call is optimised again inside each of them, and a process that compiled
    it runs another copy than one that loaded it from disk. If their sums could differ in order, a
    seed would give other draws on the first run after an install.
    """
    return compiled(function, fastmath=False)


def compiled_loop(function: Callable[..., Any]) -> Callable[..., Any]:
    """As `compiled`, for a short loop that runs millions of times.

    It is copied into its callers, and counts no references to the rows of arrays, which would
    take a third of its time. The price is that it cannot make an array: hand it one to fill.
    """
    return compiled(function, forceinline=True, _nrt=False)
