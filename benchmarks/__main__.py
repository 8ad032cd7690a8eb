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
    "features",
    "book",
]
PAGE = Path(__file__).parents[1] / "docs" / "speed.md"
# The page has two tables with these columns: the headline rows, and then all the others.
TABLE = re.compile(r"(?<=\| target \|\n(?:\| --- ){6}\|\n)((?:\|.*\n)*)")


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


def replaced(table: str, area: str, rows: list[Row]) -> str:
    """A table with an area's rows in place of its old ones, in the order of AREAS."""
    lines = [old for old in table.splitlines(True) if not old.startswith(f"| {area} |")]
    lines += [line(area, row) for row in rows]
    return "".join(sorted(lines, key=lambda text: AREAS.index(text.split()[1])))


def main(areas: list[str]) -> None:
    if unknown := set(areas) - set(AREAS):
        sys.exit(f"There is no area {sorted(unknown)}. Choose from {AREAS}.")
    for area in areas:
        rows = []
        for row in importlib.import_module(f"benchmarks.{area}").run():
            rows.append(row)
            print(line(area, row), end="", flush=True)
        before, headlines, between, others, after = TABLE.split(PAGE.read_text("utf-8"))
        headlines = replaced(headlines, area, [row for row in rows if row.headline])
        others = replaced(others, area, [row for row in rows if not row.headline])
        PAGE.write_text(before + headlines + between + others + after, "utf-8")


if __name__ == "__main__":
    main(sys.argv[1:] or AREAS)
