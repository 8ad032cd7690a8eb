"""Draws from small Gaussian and Wishart distributions.

The matrices have a few rows each, where a call to LAPACK would cost more than the arithmetic.
"""

import numpy as np

from ..._compiled import compiled, compiled_loop


@compiled_loop
def factorise(Q: np.ndarray) -> None:
    """Overwrite the lower triangle of Q with L, where Q = L Lᵀ."""
    for i in range(len(Q)):
        for j in range(i + 1):
            rest = Q[i, j]
            for m in range(j):
                rest -= Q[i, m] * Q[j, m]
            Q[i, j] = np.sqrt(rest) if i == j else rest / Q[j, j]


@compiled_loop
def solve_lower(L: np.ndarray, v: np.ndarray) -> None:
    """Overwrite v with L⁻¹ v."""
    for i in range(len(v)):
        for j in range(i):
            v[i] -= L[i, j] * v[j]
        v[i] /= L[i, i]


@compiled_loop
def solve_upper(L: np.ndarray, v: np.ndarray) -> None:
    """Overwrite v with L⁻ᵀ v."""
    for i in range(len(v) - 1, -1, -1):
        for j in range(i + 1, len(v)):
            v[i] -= L[j, i] * v[j]
        v[i] /= L[i, i]


@compiled
def gaussian_steps(Q: np.ndarray, h: np.ndarray, stride: float, rng: np.random.Generator) -> None:
    """Overwrite each gradient h (row, θ) with a step that is reversible for its Gaussian.

    The Gaussian has precision Q (row, θ, θ), and its log density has gradient h where the step
    starts. A stride of 1 lands on an independent draw; a smaller one goes part of the way.
    """
    noise = np.sqrt(stride * (2 - stride))
    for row in range(len(h)):
        factorise(Q[row])
        solve_lower(Q[row], h[row])
        for i in range(h.shape[1]):
            h[row, i] = stride * h[row, i] + noise * rng.standard_normal()
        solve_upper(Q[row], h[row])


@compiled
def draw_wishart(S: np.ndarray, df: float, rng: np.random.Generator, out: np.ndarray) -> None:
    """Fill `out` with a draw from Wishart(df, S⁻¹), by Bartlett's method. S is overwritten."""
    size = len(S)
    factorise(S)
    out[:] = 0.0
    column = np.empty(size)
    for c in range(size):
        column[:c] = 0.0
        column[c] = np.sqrt(2 * rng.standard_gamma((df - c) / 2))
        for i in range(c + 1, size):
            column[i] = rng.standard_normal()
        solve_upper(S, column)
        for i in range(size):
            for j in range(size):
                out[i, j] += column[i] * column[j]
