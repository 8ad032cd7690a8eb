"""Run chains until they have converged."""

from collections.abc import Collection

import numpy as np

from ..._checks import whole_number
from ..._parallel import progress, run_jobs
from .._posterior import Posterior, join
from ..priors import Priors
from .cells import reduce
from .chains import WARM_UP, Chains
from .diagnostics import converged, mixing, parameters
from .inputs import Design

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
) -> Posterior:
    """Draw from the posterior. Every draw of the effects is stored for the groupings in `keep`.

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
    rounds: list[Posterior] = []
    with progress(goal, "Sampling") as bar:
        while done < goal:
            more = min(ROUND, goal - done)
            jobs = [(batch, more, frozenset(keep)) for batch in batches]
            results = run_jobs(Chains.advance, jobs, seconds=seconds, workers=workers)
            batches = [batch for batch, _ in results]
            rounds.append(join([posterior for _, posterior in results], axis=0))
            done += more
            bar.update(more)
            if done == goal < max_draws and draws is None and not _converged(rounds):
                bar.total = goal = min(goal + goal // (2 * ROUND) * ROUND, max_draws)
    return join(rounds, axis=1)


def _converged(rounds: list[Posterior]) -> bool:
    return converged(mixing(parameters(join(rounds, axis=1))))
