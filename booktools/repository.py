"""The public address of the project's repository, if the build can know it."""

import os
import re
import subprocess
from pathlib import Path

# Only the host, the owner and the name are kept, so a user name or token never reaches the site.
REMOTE = re.compile(
    r"(?:(?:https?|ssh|git)://)?(?:[^/]*@)?(github\.com|gitlab\.com)(?::\d+/|[:/])"
    r"([\w.-]+)/([\w.-]+?)(?:\.git)?/?"
)


def git(root: Path, *arguments: str) -> str:
    """What git prints in this checkout. A downloaded copy is no checkout, and gives nothing."""
    if not (root / ".git").exists():
        return ""
    run = subprocess.run(["git", *arguments], cwd=root, capture_output=True, encoding="utf-8")
    return run.stdout.strip()


def address(root: Path) -> str:
    """The repository's page on GitHub or GitLab, or an empty string."""
    if "GITHUB_REPOSITORY" in os.environ:
        remote = f"{os.environ.get('GITHUB_SERVER_URL')}/{os.environ['GITHUB_REPOSITORY']}"
    else:
        remote = git(root, "remote", "get-url", "origin")
    found = REMOTE.fullmatch(remote)
    if not found or ":" not in remote:  # to git, a remote with no colon is a local folder
        return ""
    return "https://{}/{}/{}".format(*found.groups())


def theme_options(root: Path) -> dict[str, object]:
    """The theme's settings for its repository and Binder buttons."""
    if not (url := address(root)):
        return {}
    return {
        "repository_url": url,
        "repository_branch": "HEAD",  # to Binder, the default branch
        "use_repository_button": True,
        "launch_buttons": {
            "binderhub_url": "https://mybinder.org",
            "notebook_interface": "jupyterlab",
        },
    }
