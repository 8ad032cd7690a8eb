"""What a sound looks like: its waveform over its spectrogram."""

import base64
import io
import re
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from .._checks import whole_number
from ..sound import SILENCE, Sound
from ._layout import x_numbers, y_numbers
from ._rows import inline
from ._text import title_text
from .style import COLOURS, ORANGE

TOP = 4000  # Hz
WINDOW = 8  # ms: short enough to show each pulse, and so the formants and not the harmonics
DYNAMIC_RANGE = 55  # dB from black to white
SPAN_COLOURS = {"VOT": COLOURS["VOT"], "vowel length": COLOURS["VL"]}
# The two names run away from the start of voicing, so that they cannot collide: (edge, align, dx).
NAME_PLACES: dict[str, Any] = {"VOT": ("end", "right", -2), "vowel length": ("time", "left", 4)}


def decibels(sound: Sound) -> np.ndarray:
    """The energy below the strongest, as (frequency, time): 0 Hz to TOP, and a column each ms."""
    size = WINDOW * sound.rate // 1000
    # Differences lift the high frequencies, which are weak in speech.
    lifted = np.diff(np.pad(sound.samples, size // 2), prepend=0)
    frames = np.lib.stride_tricks.sliding_window_view(lifted, size)[:: sound.rate // 1000]
    spectra = np.abs(np.fft.rfft(frames * np.hanning(size), 256))
    spectra = spectra[:, np.fft.rfftfreq(256, 1 / sound.rate) <= TOP]
    return 20 * np.log10(spectra.T / spectra.max() + 1e-9)


def _spectrogram_url(sound: Sound) -> str:
    """The spectrogram as a PNG's address. A mark for each pixel would be a hundred times larger."""
    from PIL import Image

    whiteness = np.clip(-decibels(sound)[::-1] / DYNAMIC_RANGE, 0, 1)
    contents = io.BytesIO()
    Image.fromarray(np.round(255 * whiteness).astype(np.uint8)).save(contents, "PNG")
    return "data:image/png;base64," + base64.b64encode(contents.getvalue()).decode()


def _waveform(sound: Sound) -> alt.Chart:
    """A line through the lowest and highest sample of each ms, which is all that a screen shows."""
    step = sound.rate // 1000
    frames = sound.samples[: len(sound.samples) // step * step].reshape(-1, step)
    extremes = np.column_stack([frames.min(axis=1), frames.max(axis=1)])
    return (
        alt.Chart({"values": [{"pressure": extremes.ravel().tolist()}]})
        .transform_flatten(["pressure"])
        .transform_window(row="row_number()")
        .transform_calculate(time=f"datum.row / 2 - {SILENCE}")
        .mark_line(strokeWidth=0.8, strokeJoin="round")
    )


def _panel(sound: Sound, longest: float, peak: float, width: int) -> alt.VConcatChart:
    length = 1000 * len(sound.samples) / sound.rate
    x = x_numbers("time", "Time (ms)", alt.Scale(domain=[-SILENCE, longest - SILENCE], nice=False))
    pressure = y_numbers("pressure", "Pressure", alt.Scale(domain=[-peak, peak], nice=False))
    hertz = y_numbers("hertz", "Frequency (Hz)", alt.Scale(domain=[0, TOP], nice=False))

    wave = [_waveform(sound).encode(x, pressure.axis(tickCount=3, format=".1f"))]
    corners = {
        "time": -SILENCE,
        "end": length - SILENCE,
        "hertz": 0,
        "top": TOP,
        "url": _spectrogram_url(sound),
    }
    image = alt.Chart({"values": [corners]}).mark_image(aspect=False, aria=False)
    spectrum = [image.encode(x, hertz.axis(tickCount=4), x2="end:Q", y2="top:Q", url="url:N")]

    for name, (start, end) in sound.spans.items():
        shade = SPAN_COLOURS[name]
        times = {"time": start - SILENCE, "end": end - SILENCE}
        span = alt.Chart({"values": [times]}).encode(x)
        wave.insert(0, span.mark_rect(color=shade, opacity=0.25).encode(x2="end:Q"))
        edge, align, dx = NAME_PLACES[name]
        text = span.mark_text(text=name, align=align, dx=dx, baseline="bottom", fontSize=12)
        wave.append(text.transform_calculate(time=f"datum.{edge}").encode(y=alt.value(-2)))
        edges = alt.Chart(inline(pd.DataFrame({"time": times.values()})))
        spectrum.insert(1, edges.mark_rule(color=shade, strokeWidth=1.5).encode(x))
    for name, frequency in sound.formants.items():
        formant = alt.Chart({"values": [{"hertz": frequency}]}).encode(hertz)
        spectrum.append(formant.mark_rule(color=ORANGE, strokeWidth=2, strokeDash=[5, 3]))
        text = formant.mark_text(text=name, align="left", dx=3, fontSize=12)
        spectrum.append(text.encode(x=alt.value("width")))

    heading = re.sub(r"^Synthetic \w+: ", "", sound.label)  # the whole chart's title says that
    return alt.vconcat(
        alt.layer(*wave).properties(width=width, height=70),
        alt.layer(*spectrum).properties(width=width, height=150),
        spacing=6,
        title=alt.Title(title_text(heading), fontSize=12),
    )


def spectrogram(*sounds: Sound) -> alt.ConcatChart:
    """Each sound's waveform over its spectrogram, with VOT and vowel length, or F1 and F2, marked.

    Parameters
    ----------
    *sounds : Sound
        One to twelve sounds from `cl.sound`, which are drawn on the same scales.

    Examples
    --------
    >>> chart = cl.charts.spectrogram(cl.sound.syllable(vot=0), cl.sound.syllable(vot=50))
    >>> chart.concat[1].title.text
    'VOT 50 ms, vowel length 225 ms'
    """
    whole_number("The number of sounds", len(sounds), 1, 12)
    if not all(isinstance(sound, Sound) for sound in sounds):
        raise ValueError("Give sounds from cl.sound one by one; for a list, spectrogram(*sounds).")
    longest = max(1000 * len(sound.samples) / sound.rate for sound in sounds)
    peak = max(float(np.abs(sound.samples).max()) for sound in sounds)
    width = 480 if len(sounds) == 1 else 250
    labels = ". ".join(sound.label for sound in sounds)
    panels = [_panel(sound, longest, peak, width) for sound in sounds]
    return alt.concat(*panels, columns=2).properties(
        title="Waveform and spectrogram of synthetic speech",
        description=f"A waveform above a spectrogram, on which darker is louder. {labels}.",
    )
