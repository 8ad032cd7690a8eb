"""The memory that a very large population takes over a whole life. This runs for minutes."""

import sys
from collections.abc import Iterator

from .learner import output
from .timing import Row

# Peak memory, as Linux reports it, in a process of its own.
PROGRAM = """
import cuelearn_lite as cl
cl.learn(cl.datasets.table1(), ["VOT", "VL"], settings=cl.SIMULATION_2,
         learners=10_000, trials=90_000, seed=1)
print(int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) / 1024)
"""


def run() -> Iterator[Row]:
    peak = output(sys.executable, "-c", PROGRAM)
    yield Row("peak memory, 10,000 learners × 90,000 trials", peak, "MB", target="≤ 1 GB")
