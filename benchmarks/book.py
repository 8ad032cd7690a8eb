"""Importing the package, running each notebook and building the site."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from booktools.build import build
from booktools.execute import execute
from booktools.notebooks import pages

from .timing import Row, wall_seconds


def importing(modules: str) -> float:
    return wall_seconds(partial(subprocess.check_call, [sys.executable, "-c", modules]), repeats=7)


def run() -> Iterator[Row]:
    ours, peer = importing("import cuelearn_lite"), importing("import pandas, scipy.linalg")
    name = "pandas and scipy.linalg"
    yield Row("`import cuelearn_lite`", ours, "wall s", peer, name, ours / peer, "≤ 1.5× as long")
    with tempfile.TemporaryDirectory() as folder:
        yield Row("build the site", wall_seconds(partial(build, Path(folder))), "wall s")
        for path in pages():
            seconds = wall_seconds(partial(execute, Path(shutil.copy(path, folder))))
            target = "about 120 s" if path.stem.endswith(("dialects", "change")) else "about 60 s"
            yield Row(f"run `{path.name}`", seconds, "wall s", target=target)
