"""What the build publishes about the project, and what it keeps to itself."""

import subprocess
import zipfile

import pytest

from booktools.downloads import project_files, write_project
from booktools.notebooks import ROOT
from booktools.reflow import formula_parts
from booktools.repository import address, theme_options


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    monkeypatch.delenv("GITHUB_REPOSITORY", raising=False)
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    return tmp_path


@pytest.mark.parametrize(
    ("remote", "expected"),
    [
        ("https://github.com/owner/name.git", "https://github.com/owner/name"),
        ("https://user:secret@github.com/owner/na.me/", "https://github.com/owner/na.me"),
        ("git@github.com:owner/name.git", "https://github.com/owner/name"),
        ("ssh://git@gitlab.com:22/owner/name", "https://gitlab.com/owner/name"),
        ("https://github.com/owner/name?token=secret", ""),
        ("https://github.com.example.org/owner/name", ""),
        ("git@example.org:owner/name.git", ""),
        ("/home/someone/github.com/owner/name", ""),
        ("github.com/owner/name", ""),
        ("file:///srv/name.git", ""),
        (r"C:\owner\name", ""),
    ],
)
def test_only_a_public_address_is_taken_from_a_remote(checkout, remote, expected):
    subprocess.run(["git", "remote", "add", "origin", remote], cwd=checkout, check=True)
    assert address(checkout) == expected
    (checkout / "unpacked").mkdir()
    assert address(checkout / "unpacked") == ""


def test_with_no_remote_there_are_no_buttons(checkout):
    assert theme_options(checkout) == {}


def test_files_that_git_does_not_track_stay_out_of_the_download(checkout):
    for name in ["README.md", "formants.csv"]:
        (checkout / name).write_text("text")
    subprocess.run(["git", "add", "README.md"], cwd=checkout, check=True)
    assert project_files(checkout) == [checkout / "README.md"]


def test_a_downloaded_copy_offers_the_same_download(tmp_path):
    write_project(ROOT, tmp_path / "project.zip")
    with zipfile.ZipFile(tmp_path / "project.zip") as archive:
        archive.extractall(tmp_path)
    copy = tmp_path / "cuelearn"
    (copy / "book" / "formants.csv").write_text("a reader's own data")
    offered = [path.relative_to(copy) for path in project_files(copy)]
    assert offered == [path.relative_to(ROOT) for path in project_files(ROOT)]


@pytest.mark.parametrize(
    ("formula", "parts"),
    [
        (r"a = \{1\}, \qquad b \leftarrow 2", 2),
        (r"\frac{a \qquad b}{c}", 1),
        (r"\left( a \qquad b \right) \qquad c", 2),
        (r"\left\{ a \qquad b \right.", 1),
        (r"\begin{aligned} a \qquad b \end{aligned}", 1),
    ],
)
def test_a_formula_is_split_only_where_each_part_is_whole(formula, parts):
    assert len(formula_parts(formula)) == parts
