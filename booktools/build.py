"""Build the site, with warnings as errors: `python -m booktools.build [FOLDER]`."""

import subprocess
import sys
from pathlib import Path

from .notebooks import ROOT

JUPYTER_BOOK = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()"]


def build(folder: Path = ROOT, source: Path = ROOT) -> Path:
    """Build the book in `source` into `folder`/_build/html, and return that path."""
    # --all, because a second build would otherwise pass over a page that warned in the first.
    options = ["--all", "--quiet", "--warningiserror", "--keep-going", "--path-output", str(folder)]
    subprocess.run([*JUPYTER_BOOK, "build", str(source), *options], check=True)
    return folder.resolve() / "_build" / "html"


if __name__ == "__main__":
    build(*map(Path, sys.argv[1:]))  # Jupyter Book prints how to open it
