import numpy as np
import pytest
from scipy.linalg import block_diag

from cuelearn_lite.overlap._sampler.calibration import PRIORS, small_design
from cuelearn_lite.overlap._sampler.cells import reduce
from cuelearn_lite.overlap._sampler.chains import Chains
from cuelearn_lite.overlap._sampler.update import PathUpdate

CHAINS = 2000


def start(chains):
    design = small_design(modelled_sigma=False)
    design.Y[:] = np.random.default_rng(0).normal(size=design.Y.shape)
    return design, Chains(reduce(design, PRIORS), PRIORS, True, chains, np.random.default_rng(1))


def test_nested_groups_share_a_path_and_crossed_ones_do_not():
    paths = [[m.effects.columns.name for m in path.members] for path in start(1)[1].mean_paths]
    assert sorted(paths) == [["speaker", ""], ["word", "cons", ""]]


@pytest.mark.parametrize("corrected", [False, True])
def test_given_the_covariances_the_effects_follow_the_dense_posterior(corrected):
    design, chains = start(CHAINS)
    path = max(chains.mean_paths, key=lambda path: len(path.members))
    priors = []
    members = [member.effects for member in path.members]
    for group in members[:-1]:
        group.covariance.theta[:] = group.covariance.theta[0]
        group.covariance.step_size[:] = 1e-12  # Ω stays where it is
        priors += [np.linalg.inv(group.covariance.matrix()[0])] * group.columns.levels

    precision = np.array([[2.0, 0.7], [0.7, 1.0]])
    W = np.hstack([np.eye(g.index.max() + 1)[g.index] for g in design.mean.groups[1:]])
    W = np.hstack([W, design.mean.X])
    cov = np.linalg.inv(np.kron(W.T @ W, precision) + block_diag(*priors, np.eye(6)))
    mean = cov @ (W.T @ design.Y @ precision).ravel()

    # To test the correction, propose from a likelihood with only 70% of the true weight.
    Y, share = chains.cells.Y, 0.7 if corrected else 1
    P = np.tile(share * precision[..., None], (CHAINS, 1, 1, 1))
    h = (share * precision @ Y).repeat(CHAINS, axis=0)

    def log_weight(m):
        return -(1 - share) * ((Y - m) * (precision @ (Y - m))).sum(axis=1) / 2

    if corrected:
        for _ in range(12):
            PathUpdate(path, P, h, 1.0).propose(log_weight, chains.rng, 0)
    else:
        PathUpdate(path, P, h, 1.0).draw(chains.rng, 0)
    draws = np.hstack([member.values.mT.reshape(CHAINS, -1) for member in members])
    z = np.linalg.solve(np.linalg.cholesky(cov), (draws - mean).T)
    assert np.abs(z.mean(axis=1)).max() < 4.5 / np.sqrt(CHAINS)
    assert np.abs(np.cov(z) - np.eye(len(z))).max() < 6 / np.sqrt(CHAINS)
    assert z.var() == pytest.approx(1, abs=0.025)
