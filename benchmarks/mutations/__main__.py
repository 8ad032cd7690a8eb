"""Break the model that each chapter teaches, and see that the chapter's test fails.

`python -m benchmarks.mutations [TOPIC ...]` applies each mutation in this folder's TOML files to
a copy of the project, and runs its notebook there under nbval.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parents[1]


def noticed(mutation: dict[str, str]) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder)
        for name in "book", "booktools", "cuelearn_lite":
            shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
        for name in "conftest.py", "pyproject.toml":
            shutil.copy(ROOT / name, copy)
        source = (copy / mutation["file"]).read_text("utf-8")
        if source.count(mutation["old"]) != 1:
            sys.exit(f"{mutation['file']} does not have exactly one {mutation['old']!r}.")
        mutated = source.replace(mutation["old"], mutation["new"])
        (copy / mutation["file"]).write_text(mutated, "utf-8")
        run = subprocess.run(
            [sys.executable, "-m", "pytest", "--exitfirst", mutation["notebook"]],
            cwd=copy,
            env=os.environ | {"PYTHONPATH": folder},
            capture_output=True,
            text=True,
        )
    if run.returncode not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
        sys.exit(run.stdout + run.stderr)
    return run.returncode == pytest.ExitCode.TESTS_FAILED


def main(topics: list[str]) -> None:
    missed = 0
    for path in [HERE / f"{topic}.toml" for topic in topics] or sorted(HERE.glob("*.toml")):
        for mutation in tomllib.loads(path.read_text("utf-8"))["mutation"]:
            found = noticed(mutation)
            missed += not found
            verdict = "noticed" if found else "MISSED"
            print(f"{verdict}: {Path(mutation['notebook']).stem}, {mutation['what']}", flush=True)
    sys.exit(missed)


if __name__ == "__main__":
    main(sys.argv[1:])
