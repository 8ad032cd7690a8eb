"""Simulation-based calibration: does the sampler draw from the posterior it claims to?

Draw parameters from the prior and tokens from the model, then fit. The true value is then one
more draw from the posterior, so its rank among the sampler's draws must be uniform.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from .._posterior import GroupDraws, Part, Posterior
from ..priors import Priors
from .cells import reduce
from .chains import Chains
from .diagnostics import parameters
from .inputs import Design, Grouping, Predictor, Tilts

# These priors cannot follow the data's scale, because the data are drawn from them.
PRIORS = Priors(fixed=1, sd=0.5, sigma_fixed=0.5, sigma_sd=0.2, centre=0, scale=1)
DRAWS = 39  # so that there are 40 ranks
BINS = 8  # of five ranks each, so that 100 fits put enough in every bin for a χ² test
FALSE_ALARMS = 0.01  # the share of runs in which a correct sampler fails


def small_design(
    modelled_sigma: bool, shared_scale: bool = False, tilt_by: str | None = None
) -> Design:
    """80 tokens, spread unevenly over 6 speakers and 12 words, nested in 4 following consonants.

    The predictors are orthonormal, so the priors apply to their coefficients as they stand. With
    `shared_scale`, the speakers' two terms are one block of the prior. With `tilt_by` there are
    three features, whose residual correlations vary by "vowel" or by five "sets" of 1 to 42 tokens.
    """
    rng = np.random.default_rng(0)
    word = np.repeat(range(12), [20, 14, 8, 10, 5, 7, 3, 5, 3, 3, 1, 1])
    speaker = rng.permutation(np.repeat(range(6), [30, 20, 14, 9, 5, 2]))
    Q, R = np.linalg.qr(np.column_stack([np.ones(80), word % 2, rng.normal(size=80)]))
    X = Q * np.sign(np.diag(R)) * np.sqrt(80)
    terms = ("Intercept", "vowel", "duration")
    X[:, :2] = X[:, :2].round()
    speakers, words, consonants = (
        Grouping(name, index, X[:, :q], tuple(range(index.max() + 1)), terms[:q])
        for name, index, q in [("speaker", speaker, 2), ("word", word, 1), ("cons", word // 3, 1)]
    )
    if shared_scale:
        speakers = replace(speakers, blocks=np.zeros(2, int))
    sigma = Predictor(X[:, :2], terms[:2], (speakers,)) if modelled_sigma else None
    mean = Predictor(X, terms, (speakers, words, consonants))
    if tilt_by is None:
        return Design(np.zeros((80, 2)), ("F1", "F2"), mean, sigma)
    tilt = {"vowel": word % 2, "sets": np.digitize(word, [3, 6, 9, 11])}[tilt_by]
    tilts = Tilts(tilt, tuple(map(str, np.unique(tilt))))
    return Design(np.zeros((80, 3)), ("F1", "F2", "F3"), mean, sigma, tilts)


def ranks(
    modelled_sigma: bool,
    *,
    fits: int = 200,
    thin: int = 10,
    correlated: bool = True,
    shared_scale: bool = False,
    tilt_by: str | None = None,
    assumed: Priors = PRIORS,
    seed: int | np.random.Generator | None = None,
) -> pd.DataFrame:
    """The rank of the truth among 39 draws: a row for each fit, a column for each quantity.

    The sampler uses the priors `assumed`; any but `PRIORS` should fail the calibration.
    """
    rng, design = np.random.default_rng(seed), small_design(modelled_sigma, shared_scale, tilt_by)
    truth = _from_prior(design, correlated, fits, rng)
    mean, log_sigma = _fitted(truth, design)
    noise = rng.standard_normal(mean.shape)[..., None]
    noise = (np.linalg.cholesky(_rescor(truth, design)) @ noise)[..., 0]
    Y = mean + np.exp(log_sigma) * noise

    cells = reduce(replace(design, Y=Y[:, 0].transpose(1, 2, 0)), assumed)
    keep = frozenset(group.name for group in design.mean.groups)
    chains = Chains(cells, assumed, correlated, fits, rng)
    _, posterior = chains.advance(DRAWS, keep, thin)

    true, drawn = _quantities(truth, design, Y), _quantities(posterior, design, Y)
    return pd.DataFrame({name: (x < true[name]).sum(axis=1) for name, x in drawn.items()})


def uniformity(table: pd.DataFrame) -> pd.Series:
    """For each column of `ranks`, the p-value of a χ² test that its ranks are uniform."""
    from scipy.stats import chisquare

    bins = table * BINS // (DRAWS + 1)
    return bins.apply(lambda column: chisquare(np.bincount(column, minlength=BINS)).pvalue)


def calibrated(table: pd.DataFrame) -> bool:
    """Whether every column passes, at a level that a correct sampler fails once in 100 runs."""
    return bool(uniformity(table).min() > FALSE_ALARMS / table.shape[1])


def _quantities(posterior: Posterior, design: Design, Y: np.ndarray) -> dict[str, np.ndarray]:
    """What is ranked, each (fit, draw): the parameters, some effects and the log-likelihood."""
    named = parameters(posterior)
    for prefix, part in posterior.by_prefix().items():
        for name, group in part.groups.items():
            assert group.effects is not None
            named[f"r_{prefix}{name}"] = group.effects[:, :, -1, -1, 0]
    # A sampler that ignored the data would rank every parameter uniformly, but not this.
    mean, log_sigma = _fitted(posterior, design)
    z = (Y - mean) / np.exp(log_sigma)
    rescor = _rescor(posterior, design)
    squares = (z * (np.linalg.inv(rescor) @ z[..., None])[..., 0]).sum(axis=3)
    by_token = log_sigma.sum(axis=3) + (squares + np.log(np.linalg.det(rescor))) / 2
    named["log_likelihood"] = -by_token.sum(axis=2)
    return named


def _rescor(posterior: Posterior, design: Design) -> np.ndarray:
    """The residual correlations: (fit, draw, 1 or token, feature, feature)."""
    return posterior.rescor[:, :, design.tilts.index if design.tilts else np.newaxis]


def _from_prior(design: Design, correlated: bool, fits: int, rng: np.random.Generator) -> Posterior:
    """One draw of every parameter for each fit, made without any of the sampler's code."""
    features = len(design.features)

    def wishart(terms: int, lkj_shape: float) -> np.ndarray:
        # The correlations of k variables observed 2·shape + k - 1 times follow LKJ(shape).
        linked = np.ones((features, features)) if correlated else np.eye(features)
        free = np.kron(linked, np.ones((terms, terms)))
        observations = round(2 * lkj_shape + free[0].sum() - 1)
        x = rng.standard_normal((fits, 1, len(free), observations))
        return x @ x.mT * free

    def group_draws(group: Grouping, scale: float) -> GroupDraws:
        terms, levels = len(group.terms), len(group.levels)
        block = terms if group.blocks is not None else 1  # the terms that share a scale
        covariance = wishart(terms, PRIORS.correlation)
        variances = covariance.diagonal(axis1=2, axis2=3).reshape(fits, 1, -1, block).mean(axis=3)
        half_t = scale * np.abs(rng.standard_t(PRIORS.df, variances.shape))
        stretch = np.repeat(half_t / np.sqrt(variances), block, axis=2)[..., None]
        covariance = stretch * covariance * stretch.mT
        noise = rng.standard_normal((fits, 1, levels, features * terms))
        effects = noise @ np.linalg.cholesky(covariance).mT
        effects = effects.reshape(fits, 1, levels, features, terms).mT
        return GroupDraws(group.terms, covariance, effects, effects)

    def part(predictor: Predictor, fixed_sd: float, scale: float) -> Part:
        beta = rng.normal(0, fixed_sd, (fits, 1, len(predictor.terms), features))
        groups = {group.name: group_draws(group, scale) for group in predictor.groups}
        return Part(predictor.terms, beta, groups)

    tilts = design.tilts.names if design.tilts else ()
    matrices = [wishart(1, PRIORS.residual_correlation) for _ in tilts or ["shared"]]
    residual = np.stack(matrices, axis=2) if tilts else matrices[0]
    sd = np.sqrt(residual.diagonal(axis1=-2, axis2=-1))[..., None]
    rescor = residual / (sd * sd.mT)
    mean = part(design.mean, PRIORS.fixed, PRIORS.sd)
    log_sigma = part(design.log_sigma, PRIORS.sigma_fixed, PRIORS.sigma_sd)
    return Posterior(design.features, mean, log_sigma, rescor, design.sigma is not None, tilts)


def _fitted(posterior: Posterior, design: Design) -> list[np.ndarray]:
    """Each token's mean and log SD: (fit, draw, token, feature)."""
    fitted = []
    for predictor, part in (design.mean, posterior.mean), (design.log_sigma, posterior.log_sigma):
        value = predictor.X @ part.beta
        for group in predictor.groups:
            effects = part.groups[group.name].effects
            assert effects is not None
            value += np.einsum("nq,cmnqd->cmnd", group.Z, effects[:, :, group.index])
        fitted.append(value)
    return fitted
