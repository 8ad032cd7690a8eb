"""`python -m benchmarks.calibration`: the full simulation-based calibration of the sampler.

Words after it pick the runs whose names contain one of them, as `tilt` does.
"""

import sys
from dataclasses import replace
from typing import Any

from cuelearn_lite.overlap._sampler.calibration import PRIORS, calibrated, ranks, uniformity

FITS, THIN = 1000, 20
# One prior is wrong on purpose, by half. An error of a quarter is at the edge of detection.
RUNS: dict[str, dict[str, Any]] = {
    "minimal": {"modelled_sigma": False},
    "modelled σ, shared scales": {"modelled_sigma": True, "shared_scale": True},
    "univariate, modelled σ": {"modelled_sigma": True, "correlated": False},
    "minimal, with the SDs' prior 50% too wide": {
        "modelled_sigma": False,
        "assumed": replace(PRIORS, sd=PRIORS.sd * 1.5),
    },
    "three features, tilts of sparse cells": {"modelled_sigma": False, "tilt_by": "sets"},
    "three features, σ and tilt by vowel": {"modelled_sigma": True, "tilt_by": "vowel"},
}


def main(words: list[str]) -> bool:
    as_expected = True
    for seed, (name, options) in enumerate(RUNS.items()):
        if words and not any(word in name for word in words):
            continue
        table = ranks(fits=FITS, thin=THIN, seed=seed, **options)
        p, passes = uniformity(table), calibrated(table)
        print(
            f"{name}: {'passes' if passes else 'fails'}; {FITS:,} fits, {len(p)} quantities, "
            f"{(p < 0.05).sum()} with p < 0.05; the least is {p.min():.2g}, for {p.idxmin()}",
            flush=True,
        )
        as_expected &= passes == ("assumed" not in options)
    return as_expected


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1:]))
