"""Running independent jobs, on several cores when that is worth it, and showing their progress."""

import sys
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from ._checks import whole_number

T = TypeVar("T")

# Seconds of work below which jobs stay where they are. Processes take about a second to start,
# and joblib looks for its threads' results only every hundredth of a second.
WORTH_PROCESSES = 3.0
WORTH_THREADS = 0.05


class _NotebookLine:
    """One line of a notebook's output, for tqdm to write to as it would to a terminal.

    A notebook keeps all that is sent to stderr. A display can be rewritten, and then emptied.
    """

    encoding = "utf-8"

    def __init__(self) -> None:
        self.handle: Any = None

    def write(self, text: str) -> None:
        from IPython.display import display

        content = {"text/plain": text.strip()} if text.strip() else {}
        if self.handle is None and content:
            self.handle = display(content, raw=True, display_id=True)
        elif self.handle is not None and text:
            self.handle.update(content, raw=True)


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def progress(total: int | None, label: str) -> Any:
    """A progress bar that appears after a second and leaves nothing behind. No label, no bar."""
    from tqdm import tqdm

    if not label:
        return tqdm(total=total, disable=True)
    output = _NotebookLine() if _in_notebook() else sys.stderr
    # Position 0 stops tqdm from moving a bar down a line while another one is open.
    return tqdm(total=total, desc=label, file=output, delay=1, leave=False, position=0)


def run_jobs(
    function: Callable[..., T],
    jobs: Iterable[tuple[Any, ...]],
    *,
    seconds: float,
    workers: int | None = None,
    label: str = "",
    threads: bool = False,
    after_each: Callable[[], object] = lambda: None,
) -> list[T]:
    """`function(*job)` for each job, in order. `seconds` is a guess at the time on one core.

    Jobs must carry their own seeds, so that the result does not depend on `workers`. Ask for
    `threads` if `function` releases the GIL, and keep its jobs short: Ctrl-C cannot stop a thread.
    A back end or a number of jobs set in the user's `joblib.parallel_config` is respected.
    """
    from joblib import Parallel, delayed
    from joblib.parallel import get_active_backend

    jobs = list(jobs)
    backend, configured = get_active_backend()
    if workers is not None:
        workers = -1 if workers == -1 else whole_number("workers", workers, 1, 10_000)
    elif configured is not None:
        workers = configured
    else:
        workers = -1 if seconds > (WORTH_THREADS if threads else WORTH_PROCESSES) else 1
    run = Parallel(
        n_jobs=min(backend.effective_n_jobs(workers), max(len(jobs), 1)),
        prefer="threads" if threads else None,
        # The multiprocessing back end can only hand over all of its results at once.
        return_as="generator" if backend.supports_return_generator else "list",
    )
    results = []
    with progress(len(jobs), label) as bar:
        for result in run(delayed(function)(*job) for job in jobs):
            results.append(result)
            bar.update()
            after_each()
    return results
