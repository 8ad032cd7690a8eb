"""Run chains until they have converged."""

from collections.abc import Collection

import numpy as np

from ..._checks import whole_number
from ..._parallel import progress, run_jobs
from .cells import reduce
from .chains import LAST, WARM_UP, Chains
from .diagnostics import converged, mixing, parameters
from .inputs import Design, Priors

FIRST_LOOK = 1000  # draws a chain, before convergence is first judged
ROUND = 250  # draws between updates of the progress bar


def sample(
    design: Design,
    *,
    priors: Priors | None = None,
    correlated: bool = True,
    keep: Collection[str] = (),
    chains: int = 4,
    draws: int | None = None,
    max_draws: int = 10_000,
    seed: int | np.random.Generator | None = None,
    workers: int | None = None,
) -> dict[str, np.ndarray]:
    """Draw from the posterior. Every array is (chain, draw, ...), in the data's units.

    With d features, and p or q terms, the arrays are `beta` (p, d); `cov/<group>` (d·q, d·q),
    feature by feature; `effects/<group>` (level, q, d) for the groups in `keep`;
    `last_effects/<group>`, the last 25 draws of those for every group; the same four with
    `sigma_` before `beta`, `cov` and `effects`, for the log residual SD; and `rescor` (d, d).

    Each chain takes `draws` draws or, if that is None, as many as it takes to converge, up to
    `max_draws`. It is for the caller to report a run that has not converged.
    """
    chains = whole_number("chains", chains, 1, 64)
    max_draws = whole_number("max_draws", max_draws, 10, 100_000)
    if draws is not None:
        draws = whole_number("draws", draws, 10, 100_000)
    priors = priors or Priors()
    cells = reduce(design, priors)

    # Small models share NumPy's overhead between chains, and large ones can use a core a chain.
    # The batches depend on the data alone, so the draws do not depend on `workers`.
    rows = cells.Y.shape[-1]
    size = 4 if rows < 4000 else 2 if rows < 12_000 else 1
    counts = [min(size, chains - done) for done in range(0, chains, size)]
    batches = [
        Chains(cells, priors, correlated, count, rng)
        for count, rng in zip(counts, np.random.default_rng(seed).spawn(len(counts)), strict=True)
    ]

    done, goal = 0, draws or min(FIRST_LOOK, max_draws)
    seconds = (WARM_UP + goal) * (2e-3 * len(batches) + 3e-7 * rows * chains)
    rounds: dict[str, list[np.ndarray]] = {}
    with progress(goal, "Sampling") as bar:
        while done < goal:
            more = min(ROUND, goal - done)
            jobs = [(batch, more, frozenset(keep)) for batch in batches]
            results = run_jobs(Chains.advance, jobs, seconds=seconds, workers=workers)
            batches = [batch for batch, _ in results]
            for key in results[0][1]:
                rounds.setdefault(key, []).append(np.concatenate([new[key] for _, new in results]))
                if key.startswith("last_"):
                    rounds[key] = [np.concatenate(rounds[key], axis=1)[:, -LAST:]]
            done += more
            bar.update(more)
            if done == goal < max_draws and draws is None and not _converged(rounds, design):
                bar.total = goal = min(goal + goal // (2 * ROUND) * ROUND, max_draws)
    return {key: np.concatenate(rounds.pop(key), axis=1) for key in list(rounds)}


def _converged(rounds: dict[str, list[np.ndarray]], design: Design) -> bool:
    draws = {key: np.concatenate(rounds[key], 1) for key in {*design.terms, "sigma_beta", "rescor"}}
    return converged(mixing(parameters(draws, design.features, design.terms)))
