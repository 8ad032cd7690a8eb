"""Running independent jobs, on several cores when that is worth it."""

import math
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from ._checks import whole_number

T = TypeVar("T")

# Starting worker processes takes about a second, so shorter work stays in this one.
WORTH_SPREADING = 3.0


def progress(total: int | None, label: str) -> Any:
    """A progress bar that appears after a second and leaves nothing behind. No label, no bar."""
    from tqdm import tqdm

    return tqdm(total=total, desc=label, delay=1 if label else math.inf, leave=False)


def run_jobs(
    function: Callable[..., T],
    jobs: Iterable[tuple[Any, ...]],
    *,
    seconds: float,
    workers: int | None = None,
    label: str = "",
) -> list[T]:
    """`function(*job)` for each job, in order. `seconds` is a guess at the time on one core.

    Jobs must carry their own seeds, so that the result does not depend on `workers`.
    """
    from joblib import Parallel, delayed
    from joblib.parallel import get_active_backend

    jobs = list(jobs)
    backend, configured = get_active_backend()
    if workers is not None:
        workers = -1 if workers == -1 else whole_number("workers", workers, 1, 10_000)
    elif configured is not None:  # the user's own joblib.parallel_config has the last word
        workers = configured
    else:
        workers = -1 if seconds > WORTH_SPREADING else 1
    workers = min(backend.effective_n_jobs(workers), max(len(jobs), 1))
    results = []
    with progress(len(jobs), label) as bar:
        run = Parallel(n_jobs=workers, return_as="generator")
        for result in run(delayed(function)(*job) for job in jobs):
            results.append(result)
            bar.update()
    return results
