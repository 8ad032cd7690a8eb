"""Run chains until they have converged."""

from collections.abc import Collection

import numpy as np

from ..._checks import whole_number
from ..._mixing import converged
from ..._parallel import progress, run_jobs
from .._posterior import Posterior, join
from ..priors import Priors
from .cells import reduce
from .inputs import Design

# Draws a chain before convergence is first judged. Fewer would often pass, but would leave the ends
# of a 95% interval noisy.
FIRST_LOOK = 1000
ROUND = 250  # draws between updates of the progress bar; each round costs a trip to the workers
# Rough CPU seconds of a sweep, which only decide whether worker processes are worth starting.
SECONDS_A_BATCH, SECONDS_A_ROW = 1e-3, 1e-7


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
    from .chains import WARM_UP, Chains  # which loads Numba

    chains = whole_number("chains", chains, 1, 64)
    max_draws = whole_number("max_draws", max_draws, 10, 100_000)
    if draws is not None:
        draws = whole_number("draws", draws, 10, 100_000)
    priors = priors or Priors()
    cells = reduce(design, priors)

    rows = cells.Y.shape[-1]
    size = _batch_size(rows)
    counts = [min(size, chains - done) for done in range(0, chains, size)]
    batches = [
        Chains(cells, priors, correlated, count, rng)
        for count, rng in zip(counts, np.random.default_rng(seed).spawn(len(counts)), strict=True)
    ]

    done, goal = 0, draws or min(FIRST_LOOK, max_draws)
    seconds = (WARM_UP + goal) * (SECONDS_A_BATCH * len(batches) + SECONDS_A_ROW * rows * chains)
    rounds: list[Posterior] = []
    with progress(goal, "Sampling") as bar:
        while True:
            while done < goal:
                more = min(ROUND, goal - done)
                jobs = [(batch, more, keep) for batch in batches]
                results = run_jobs(Chains.advance, jobs, seconds=seconds, workers=workers)
                batches = [batch for batch, _ in results]
                rounds.append(join([posterior for _, posterior in results], axis=0))
                done += more
                bar.update(more)
            posterior = join(rounds, axis=1)
            rounds = [posterior]
            if draws is not None or done == max_draws or converged(posterior.mixing):
                return posterior
            # Go on for about half as long again: looking more often would invite a lucky pass.
            goal = min(goal + goal // (2 * ROUND) * ROUND, max_draws)
            bar.total = goal


def _batch_size(rows: int) -> int:
    """Chains to a batch. It depends on the data alone, so the draws do not depend on `workers`.

    In a small model most of a sweep is the overhead of NumPy's calls, which a batch shares. In a
    large one that no longer matters, and each chain can have a core.
    """
    return 4 if rows < 4000 else 2 if rows < 12_000 else 1
