"""`python -m benchmarks.calibration`: the full simulation-based calibration of the sampler."""

import sys
from dataclasses import replace

from cuelearn_lite.overlap._sampler.calibration import PRIORS, calibrated, ranks, uniformity

FITS, THIN = 1000, 20
# The last prior is wrong on purpose, by a quarter: it shows how small a fault the check can see.
RUNS = {
    "minimal": (False, True, PRIORS),
    "modelled σ": (True, True, PRIORS),
    "univariate, modelled σ": (True, False, PRIORS),
    "minimal, with the SDs' prior 25% too wide": (
        False,
        True,
        replace(PRIORS, sd=PRIORS.sd * 1.25),
    ),
}


def main() -> bool:
    as_expected = True
    for seed, (name, (sigma, correlated, priors)) in enumerate(RUNS.items()):
        table = ranks(sigma, fits=FITS, thin=THIN, correlated=correlated, assumed=priors, seed=seed)
        p, passes = uniformity(table), calibrated(table)
        print(
            f"{name}: {'passes' if passes else 'fails'}; {FITS:,} fits, {len(p)} quantities, "
            f"{(p < 0.05).sum()} with p < 0.05; the least is {p.min():.2g}, for {p.idxmin()}",
            flush=True,
        )
        as_expected &= passes == (priors is PRIORS)
    return as_expected


if __name__ == "__main__":
    sys.exit(not main())
