"""Re-execute notebooks: `python -m booktools.execute [--force] [NOTEBOOK ...]`."""

import argparse
import copy
import os
from pathlib import Path

from nbclient import NotebookClient

from .compare import difference
from .notebooks import missing_corpora, pages, read, write


def execute(path: Path, force: bool = False) -> str:
    """Run one notebook. Unless forced, save it only if something has really changed."""
    saved = read(path)
    if reason := missing_corpora(saved.metadata.get("corpora", [])):
        return f"skipped. {reason}"
    new = copy.deepcopy(saved)
    NotebookClient(
        new,
        record_timing=False,
        coalesce_streams=True,
        resources={"metadata": {"path": path.parent}},
    ).execute(env=os.environ | {"TQDM_DISABLE": "1"})
    new.metadata["language_info"] = {"name": "python", "pygments_lexer": "ipython3"}
    if not force and not any(
        old.execution_count != now.execution_count
        or difference(old.outputs, now.outputs, old.metadata.get("tolerance", {}))
        for old, now in zip(saved.cells, new.cells, strict=True)
        if old.cell_type == "code"
    ):
        write(saved, path)  # the same outputs, with its cells folded as they are now tagged
        return "unchanged"
    write(new, path)
    return "saved"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notebooks", nargs="*", type=Path, default=pages())
    parser.add_argument("--force", action="store_true", help="save even if nothing has changed")
    arguments = parser.parse_args()
    for notebook in arguments.notebooks:
        print(f"{notebook.name}: {execute(notebook, arguments.force)}", flush=True)
