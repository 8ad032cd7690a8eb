"""The sign with which each cue enters the combined cue, so that all point the same way.

The cues' correlation is a poor guide. Slow speech lengthens both VOT and the vowel, which can
outweigh the way that voicing moves them apart. So directions come from the line between the
categories' centres. A table has no labels, and there the centres are those of its two clusters.
"""

from collections.abc import Mapping

import numpy as np

MAX_TOKENS = 4000  # enough to settle the sign of a d′ of 0.1
STARTS = 3  # EM is started from a split on each of this many cues
EM_STEPS = 50
LEAST_VARIANCE = 0.01  # in z-scores; keeps a cluster from shrinking onto a line


def signs(axis: np.ndarray, cues: list[str], given: Mapping[str, int]) -> np.ndarray:
    """1 or −1 for each cue: as `given`, or else along `axis`, turned to agree with those given."""
    fixed = np.array([given.get(cue, 0) for cue in cues])
    if fixed @ axis < 0:
        axis = -axis
    found = np.where(axis < -1e-12, -1, 1)
    return np.where(fixed, fixed, found).astype(np.int64)


def direction_of_means(centres: np.ndarray, priors: np.ndarray) -> np.ndarray:
    """The main axis of z-scored means (category, cue), pointing toward the last category."""
    axis = _principal_axis((centres.T * priors) @ centres)
    return -axis if centres[-1] @ axis < 0 else axis


def direction_of_tokens(z: np.ndarray, blurs: np.ndarray) -> np.ndarray:
    """The line through the two clusters of `z` (token, cue), pointing up the first cue.

    If there are no clear clusters, it is the axis along which the cues rise and fall together.
    """
    axis = _principal_axis(z.T @ z)
    if z.shape[1] > 1:
        sample = np.random.default_rng(0).permutation(len(z))[:MAX_TOKENS]
        extra = np.diag(LEAST_VARIANCE + np.median(blurs[sample], axis=0) ** 2)
        between = _between_clusters(z[sample], extra)
        axis = axis if between is None else between
    return axis * np.sign(axis[np.flatnonzero(axis)[0]])


def _principal_axis(covariance: np.ndarray) -> np.ndarray:
    return np.linalg.eigh(covariance)[1][:, -1]


def _between_clusters(z: np.ndarray, extra: np.ndarray) -> np.ndarray | None:
    """The difference between the means of two Gaussians, if they fit `z` better than one does."""
    n, n_cues = z.shape
    splits = sorted((_best_split(values) for values in z.T), key=lambda split: -split[0])
    fits = [_fit_gaussians(z, [upper, ~upper], extra) for _, upper in splits[:STARTS]]
    log_likelihood, means = max(fits, key=lambda fit: fit[0])

    one_gaussian, _ = _fit_gaussians(z, [np.ones(n)], extra, steps=1)
    added_parameters = 1 + n_cues + n_cues * (n_cues + 1) / 2
    if log_likelihood - one_gaussian < added_parameters:  # Akaike's criterion
        return None
    between = means[0] - means[1]
    # Two Gaussians also suit one cluster with long tails, but then their means are close.
    return between if np.abs(between).max() > 1 else None


def _best_split(values: np.ndarray) -> tuple[float, np.ndarray]:
    """The most variance that a cut in `values` can explain, and which values lie above that cut."""
    ordered = np.sort(values - values.mean())
    below = np.arange(1, len(values))
    explained = np.cumsum(ordered)[:-1] ** 2 / (below * (len(values) - below))
    return explained.max(), values - values.mean() > ordered[explained.argmax()]


def _fit_gaussians(
    z: np.ndarray, members: list[np.ndarray], extra: np.ndarray, steps: int = EM_STEPS
) -> tuple[float, np.ndarray]:
    """The log-likelihood and means (cluster, cue) of Gaussians fitted by EM, starting at `members`.

    `extra` is added to every covariance, so that no cluster forms on one step of a rounded cue.
    """
    r = np.array(members, dtype=float)  # (cluster, token)
    means, log_G = np.empty((len(r), z.shape[1])), np.empty_like(r)
    for _ in range(steps):
        for cluster, share in enumerate(r + 1e-12):
            means[cluster] = share @ z / share.sum()
            deviation = z - means[cluster]
            covariance = (deviation.T * share) @ deviation / share.sum() + extra
            distance = np.einsum("tc,tc->t", deviation @ np.linalg.inv(covariance), deviation)
            log_G[cluster] = (
                np.log(share.mean()) - (np.linalg.slogdet(covariance)[1] + distance) / 2
            )
        log_M = np.logaddexp.reduce(log_G)
        r = np.exp(log_G - log_M)
    return log_M.sum(), means
