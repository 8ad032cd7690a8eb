"""Summing the overlap of two kernel density estimates over a grid, for many pairs at once."""

import numpy as np

REACH = 5.0  # bandwidths from the outermost token to the grid's edge
STEP = 0.6  # bandwidths between grid points, at most
BLOCK = 2**17  # numbers in a working array: few enough to stay in the processor's cache


def _density(tokens: np.ndarray, h: np.ndarray, axes: list[np.ndarray]) -> np.ndarray:
    """Kernel densities of a batch of clouds (batch, n, d), on the grids that `axes` span."""
    batch, n, d = tokens.shape
    face = int(np.prod([axis.shape[1] for axis in axes[:-1]]))
    total = np.zeros((batch, face, axes[-1].shape[1]))
    rows = max(BLOCK // max(total.shape[1:]), 64)
    for start in range(0, n, rows):
        # A round Gaussian is a product of one Gaussian per axis, so the sum over tokens at
        # every grid point is a matrix product.
        bumps = []
        for k, axis in enumerate(axes):
            z = (axis[:, None, :] - tokens[:, start : start + rows, k, None]) / h[:, None, None]
            bumps.append(np.exp(np.maximum(-0.5 * z * z, -200)))  # underflow is slow
        left = np.ones((batch, z.shape[1], 1))
        for bump in bumps[:-1]:
            left = (left[..., None] * bump[..., None, :]).reshape(batch, z.shape[1], -1)
        total += left.swapaxes(1, 2) @ bumps[-1]
    return total.reshape(batch, -1) / (n * (np.sqrt(2 * np.pi) * h[:, None]) ** d)


def shared_volume(a: np.ndarray, h_a: np.ndarray, b: np.ndarray, h_b: np.ndarray) -> np.ndarray:
    """The integral of √(f₁f₂) for clouds (..., n, d) with bandwidths (...); NaN if one is 0."""
    batch, d = a.shape[:-2], a.shape[-1]
    a, b = (cloud.reshape(-1, *cloud.shape[-2:]) for cloud in (a, b))
    h_a, h_b = np.ravel(h_a), np.ravel(h_b)

    # √(f₁f₂) vanishes wherever either density does, so the grid covers only the box the clouds
    # share, in steps set by the narrower kernel. A tight cluster is never stepped over.
    low = np.maximum(a.min(1) - REACH * h_a[:, None], b.min(1) - REACH * h_b[:, None])
    high = np.minimum(a.max(1) + REACH * h_a[:, None], b.max(1) + REACH * h_b[:, None])
    h = np.minimum(h_a, h_b)
    affinity = np.where(h > 0, 0.0, np.nan)
    meeting = np.flatnonzero((h > 0) & (high > low).all(axis=1))
    steps = (high - low)[meeting] / (STEP * h[meeting, None])
    # Grids are rounded up to a few sizes, so that pairs can be summed in batches.
    shapes = 8 * np.ceil((steps + 1) / 8).astype(int)
    for shape in set(map(tuple, shapes.tolist())):
        alike = meeting[(shapes == shape).all(axis=1)]
        size = max(BLOCK // int(np.prod(shape[:-1]) * max(a.shape[1], b.shape[1], shape[-1])), 1)
        for start in range(0, len(alike), size):
            i = alike[start : start + size]
            step = (high[i] - low[i]) / (np.array(shape) - 1)
            axes = [low[i, k, None] + step[:, k, None] * np.arange(shape[k]) for k in range(d)]
            product = _density(a[i], h_a[i], axes) * _density(b[i], h_b[i], axes)
            affinity[i] = np.sqrt(product).sum(axis=1) * step.prod(axis=1)
    return affinity.reshape(batch)
