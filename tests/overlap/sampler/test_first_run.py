import os
import subprocess
import sys

FIT = """
import cuelearn_lite as cl
tokens = cl.datasets.simulated_pin_pen(6, 60).tokens
formula = "F1 + F2 ~ context*vowel + (1|word) + (1 + context*vowel|speaker)"
fit = cl.fit_mmo(formula, tokens, sigma="vowel", rescor="vowel", draws=10, seed=1, workers=1)
print(fit.parameters().to_csv())
"""


def test_a_seed_gives_the_same_draws_on_the_run_that_compiles_and_on_later_ones(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "PYTHONUTF8": "1"}
    first, later = (
        subprocess.check_output([sys.executable, "-c", FIT], env=environment) for _ in range(2)
    )
    assert b"rescor_vowel" in first
    assert first == later
