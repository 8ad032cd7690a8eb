"""The MMO models in NumPyro, as its users would write them: non-centred, with brms's priors."""

import time
from collections.abc import Iterator
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import pandas as pd
from numpyro.infer import NUTS

WARM_UP = DRAWS = 1000


class Run(NamedTuple):
    """The draws of every fixed effect, SD and correlation, and the CPU seconds they took."""

    draws: dict[str, np.ndarray]  # each (chain, draw)
    compiling: float  # once, for all the runs
    sampling: float  # the warm-up included


def half_t(name: str, size: int) -> jax.Array:
    return numpyro.sample(name, dist.FoldedDistribution(dist.StudentT(3, 0, 2.5)).expand([size]))


def correlation_factor(name: str, size: int, shape: float) -> jax.Array:
    L = numpyro.sample(f"L_{name}", dist.LKJCholesky(size, shape))
    numpyro.deterministic(f"cor_{name}", (L @ L.T)[np.triu_indices(size, 1)])
    return L


def effects(name: str, levels: int, size: int) -> jax.Array:
    L = half_t(f"sd_{name}", size)[:, None] * correlation_factor(name, size, 1.5)
    return numpyro.sample(f"z_{name}", dist.Normal().expand([levels, size])) @ L.T


def model(data: tuple[np.ndarray, ...], speakers: int, words: int, modelled_sigma: bool) -> None:
    """`codes` is the design matrix of the four vowel × context cells, which `cell` indexes."""
    Y, codes, cell, speaker, word = data

    def by_speaker(prefix: str, sd: float) -> jax.Array:
        beta = numpyro.sample(f"b_{prefix}", dist.Normal(0, sd).expand([4, 2]))
        table = codes @ (beta + effects(f"{prefix}_speaker", speakers, 8).reshape(-1, 4, 2))
        return table[speaker, cell]

    mean = by_speaker("mean", 10) + effects("word", words, 2)[word]
    sigma = jnp.exp(by_speaker("sigma", 2.5)) if modelled_sigma else half_t("sd_residual", 2)
    # Whitening by one shared factor is much cheaper than a MultivariateNormal for each token.
    L = correlation_factor("residual", 2, 1.0)
    white = ((Y - mean) / sigma) @ jnp.linalg.inv(L).T
    # Multiply shared terms: thousands of equal ones, summed in float32, round badly and stall NUTS.
    log_sigma = jnp.log(sigma).sum() * (1 if modelled_sigma else len(Y))
    numpyro.factor("Y", -(white**2).sum() / 2 - log_sigma - len(Y) * jnp.log(jnp.diag(L)).sum())


def runs(tokens: pd.DataFrame, modelled_sigma: bool, chains: int, seeds: int) -> Iterator[Run]:
    """NUTS with its default settings, compiled ahead so that the sampling can be timed alone."""
    (context, _), (vowel, _), (speaker, speakers), (word, words) = (
        tokens[name].factorize(sort=True) for name in ("context", "vowel", "speaker", "word")
    )
    codes = np.array([[1.0, c, v, c * v] for c in (0, 1) for v in (0, 1)])
    data = (tokens[["F1", "F2"]].to_numpy(), codes, 2 * context + vowel, speaker, word)
    kernel = NUTS(lambda: model(data, len(speakers), len(words), modelled_sigma))

    def transition(state: tuple, _: None) -> tuple:
        state = kernel.sample(state, (), {})
        return state, state.z

    def run_chain(state: tuple) -> dict[str, jax.Array]:
        _, unconstrained = jax.lax.scan(transition, state, length=WARM_UP + DRAWS)
        return jax.vmap(kernel.postprocess_fn((), {}))(unconstrained)

    def first_state(key: jax.Array) -> tuple:
        return kernel.init(key, WARM_UP, model_args=(), model_kwargs={})

    start = time.process_time()
    compiled = jax.jit(run_chain).lower(first_state(jax.random.key(0))).compile()
    compiling = time.process_time() - start

    for seed in range(seeds):
        states = [first_state(key) for key in jax.random.split(jax.random.key(seed), chains)]
        start = time.process_time()
        traces = [jax.block_until_ready(compiled(state)) for state in states]
        sampling = time.process_time() - start
        draws = {}
        for name in traces[0]:
            if name.startswith(("b_", "sd_", "cor_")):
                values = np.stack([trace[name][WARM_UP:] for trace in traces])
                values = values.reshape(chains, DRAWS, -1)
                draws |= {f"{name}[{i}]": values[..., i] for i in range(values.shape[2])}
        yield Run(draws, compiling, sampling)
