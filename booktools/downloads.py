"""The files that the site offers: the project, the course copies, and each page's source."""

import json
import shutil
import tempfile
import zipfile
from pathlib import Path

from .course import AUDIENCES, write_course
from .repository import git

# What a copy with no git history is taken to consist of.
PROJECT = [
    *("README.md", "CHANGELOG.md", "CITATION.cff", "LICENSE*", "Makefile", "conftest.py"),
    *("_config.yml", "_toc.yml", "environment.yml", "pyproject.toml", "constraints*.txt"),
    *("book/**/*.ipynb", "book/**/*.md", "book/figures/*", ".gitignore", ".github/**/*", ".ci/*"),
    *("benchmarks/**/*", "booktools/**/*", "cuelearn_lite/**/*", "docs/**/*", "tests/**/*"),
]
CACHES = {"__pycache__", ".ipynb_checkpoints", ".DS_Store"}


def project_files(root: Path) -> list[Path]:
    """The files that git tracks, so that a reader's own data beside them is never published."""
    if tracked := git(root, "ls-files", "-z"):
        paths = [root / name for name in tracked.split("\0")]
    else:
        paths = [path for pattern in PROJECT for path in root.glob(pattern)]
    return sorted(path for path in paths if path.is_file() and CACHES.isdisjoint(path.parts))


def write_project(root: Path, target: Path) -> None:
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in project_files(root):
            archive.write(path, "cuelearn" / path.relative_to(root))


def write_courses(static: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_course(Path(folder))
        for audience in AUDIENCES:
            shutil.make_archive(str(static / f"cuelearn-{audience}"), "zip", folder, audience)


def wrap_sources(site: Path) -> None:
    """Put beside each page's source a script that saves it (see static/page.js)."""
    for path in [*site.glob("_sources/**/*.ipynb"), *site.glob("_sources/**/*.md")]:
        arguments = json.dumps([path.name, path.read_text("utf-8")])
        path.with_name(f"{path.name}.js").write_text(f"saveSource(...{arguments});", "utf-8")
