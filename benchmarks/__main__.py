"""`python -m benchmarks [AREA ...]` times the areas named, and rewrites their rows in docs/."""

import importlib
import re
import sys
from pathlib import Path

from .timing import Row

AREAS = [
    "learner",
    "learner_memory",
    "listeners",
    "adapter",
    "tables",
    "overlap",
    "mmo",
    "raleigh",
    "sampler",
    "predictions",
    "book",
]
PAGE = Path(__file__).parents[1] / "docs" / "speed.md"
TABLE = re.compile(rf"((?:^\| (?:{'|'.join(AREAS)}) \|.*\n)+)", re.MULTILINE)


def line(area: str, row: Row) -> str:
    def figure(value: float) -> str:
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"

    peer = ratio = ""
    if row.peer is not None:
        peer = f"{figure(row.peer)} ({row.peer_name})"
        ratio = f"{figure(row.peer / row.ours)}×"
    if row.ratio is not None:
        ratio = f"{figure(row.ratio)}×"
    cells = [area, row.job, f"{figure(row.ours)} {row.unit}", peer, ratio, row.target]
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |\n"


def rewrite(area: str, lines: str) -> None:
    """Put an area's rows in place of its old ones, in the order of AREAS."""
    before, table, after = TABLE.split(PAGE.read_text("utf-8"))
    rows = [row for row in table.splitlines(True) if not row.startswith(f"| {area} |")]
    rows = sorted(rows + lines.splitlines(True), key=lambda row: AREAS.index(row.split()[1]))
    PAGE.write_text(before + "".join(rows) + after, "utf-8")


def main(areas: list[str]) -> None:
    if unknown := set(areas) - set(AREAS):
        sys.exit(f"There is no area {sorted(unknown)}. Choose from {AREAS}.")
    for area in areas:
        lines = ""
        for row in importlib.import_module(f"benchmarks.{area}").run():
            lines += line(area, row)
            print(line(area, row), end="", flush=True)
        rewrite(area, lines)


if __name__ == "__main__":
    main(sys.argv[1:] or AREAS)
