"""Reading and normalising a formant table, beside pandas told the file's exact format."""

import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import cuelearn_lite as cl

from .timing import Row, cpu_seconds


def formants(n: int) -> pd.DataFrame:
    rng = np.random.default_rng(1)
    columns = {
        "speaker": rng.choice([f"{i:03}" for i in range(max(n // 2_000, 2))], n),
        "vowel": rng.choice(list("iɪɛæʌɑɔʊuɝ"), n),
        "word": rng.choice([f"word{i}" for i in range(5_000)], n),
        "F1": rng.normal(500, 60, n).round(2),
        "F2": rng.normal(1600, 200, n).round(2),
        "duration": rng.gamma(9, 0.01, n).round(3),
    }
    return pd.DataFrame(columns)


def run() -> Iterator[Row]:
    commas, continental = {"sep": ",", "decimal": "."}, {"sep": ";", "decimal": ","}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "formants.csv")
        for n, style in product([1_000, 100_000, 10**6], [commas, continental]):
            formants(n).to_csv(path, index=False, **style)
            repeats = 3 if n == 10**6 else 10
            yield Row(
                f"`read_table`, {n:,} rows × 6{', decimal commas' if style is continental else ''}",
                cpu_seconds(partial(cl.read_table, path), repeats),
                peer=cpu_seconds(partial(pd.read_csv, path, dtype={0: str}, **style), repeats),
                peer_name="pandas.read_csv, told the format",
                target="≥ 0.33× (goal 0.67×)" if n > 1_000 else "",
                headline=n == 10**6 and style is commas,
            )
        formants(10**6).to_csv(path)
        yield Row(
            "`read_table`, 1,000,000 rows × 6, with row numbers",
            cpu_seconds(partial(cl.read_table, path), 3),
            peer=cpu_seconds(partial(pd.read_csv, path, dtype={1: str}), 3),
            peer_name="pandas.read_csv, told the format",
        )
    for n in 1_000, 100_000, 10**6:
        yield Row(f"Lobanov, {n:,} rows", cpu_seconds(partial(cl.normalise, formants(n)), 2))
