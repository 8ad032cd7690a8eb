"""The listening experiment's place in its chapter, and its sounds (see static/experiment.js)."""

import dataclasses
import json
from pathlib import Path

import numpy as np

import cuelearn_lite as cl
from cuelearn_lite.data.experiment import BLOCKS, COLUMNS, STIMULI

TEMPLATE = Path(__file__).parent / "templates" / "experiment.html"
# Seconds of silence before each word. It spaces the trials, and wireless headphones that are slow
# to wake lose that and not the burst.
LEAD_IN = 0.4


def markdown() -> str:
    """What the site shows in place of the cell tagged `experiment`."""
    return f"```{{raw}} html\n{TEMPLATE.read_text('utf-8')}```"


def write_stimuli(static: Path) -> None:
    """Write the design and the sounds as a script: a page opened as a file can fetch no other."""
    stimuli = []
    for vot, length in STIMULI:
        word = cl.sound.syllable(vot, length)
        samples = np.pad(word.samples, (round(LEAD_IN * word.rate), 0))
        url = dataclasses.replace(word, samples=samples).url()
        stimuli.append({"VOT": vot, "VL": length, "url": url})
    design = {"blocks": BLOCKS, "columns": COLUMNS, "stimuli": stimuli}
    (static / "experiment-design.js").write_text(f"const DESIGN = {json.dumps(design)};", "utf-8")
