"""A source–filter synthesiser: a buzz or a hiss, shaped by five resonances (after Klatt, 1980).

Times are in ms and frequencies in Hz. Arrays have one entry for each sample.
"""

import base64
import html
import io
import wave
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ._checks import number_between, short

__all__ = ["Sound", "syllable", "vowel"]

RATE = 16_000  # samples a second
SILENCE = 30  # before and after every sound
BURST = 3  # how long the lips' release lasts
LOUDNESS = 0.08  # the root mean square of every vowel, where a loudspeaker's limit is 1

# Formants F1 to F5, and their bandwidths.
LIPS = np.array([220, 1600, 2300, 3300, 4300])  # as the lips part
EE = np.array([310, 2100, 2800, 3400, 4300])  # the start of the vowel in "beer"
ER = np.array([450, 1350, 1700, 3300, 4300])  # and its end
BANDWIDTHS = np.array([70, 90, 130, 200, 250])


@dataclass(frozen=True, eq=False)
class Sound:
    """A synthetic sound, made by `syllable` or `vowel`. A notebook shows it as a labelled player.

    Attributes
    ----------
    samples : ndarray
        The waveform, between −1 and 1, with 30 ms of silence at each end.
    rate : int
        Samples a second: 16,000.
    label : str
        What the sound is, in words.
    spans : dict
        The start and end of each part, in ms from the first sample.
    formants : dict
        A steady vowel's F1 and F2, in Hz.
    """

    samples: np.ndarray = field(repr=False)
    rate: int = field(repr=False)
    label: str
    spans: dict[str, tuple[float, float]] = field(default_factory=dict, repr=False)
    formants: dict[str, float] = field(default_factory=dict, repr=False)

    def wav(self) -> bytes:
        """The contents of a 16-bit WAV file."""
        contents = io.BytesIO()
        with wave.open(contents, "wb") as file:
            file.setnchannels(1)
            file.setsampwidth(2)
            file.setframerate(self.rate)
            file.writeframes(np.round(self.samples * 32767).astype(np.int16).tobytes())
        return contents.getvalue()

    def url(self) -> str:
        """The whole sound as an address, for the `src` of a web page's `<audio>`."""
        return "data:audio/wav;base64," + base64.b64encode(self.wav()).decode()

    def save(self, path: str | PathLike[str]) -> None:
        """Write a WAV file, which Praat and any player can open."""
        path = Path(path).expanduser()
        if path.suffix.lower() != ".wav":
            raise ValueError(f"The file's name must end in .wav, not {short(path.name)}.")
        path.write_bytes(self.wav())

    def _repr_html_(self) -> str:
        label = html.escape(self.label)
        return (
            f'<div class="sound tex2jax_ignore"><div>{label}</div>'
            f'<audio controls aria-label="{label}" src="{self.url()}"></audio></div>'
        )


def resonate(source: np.ndarray, frequency: ArrayLike, bandwidth: ArrayLike) -> np.ndarray:
    """One formant: a filter that rings at `frequency`, and for longer if `bandwidth` is narrow.

    Each sample out is a mix of the sample in and the last two out: a·x[n] + b·y[n−1] + c·y[n−2].
    """
    frequency, bandwidth, _ = np.broadcast_arrays(frequency, bandwidth, source)
    decay = np.exp(-np.pi * bandwidth / RATE)
    b = 2 * decay * np.cos(2 * np.pi * frequency / RATE)
    c = -(decay**2)
    a = 1 - b - c  # so that the lowest frequencies pass unchanged
    out = np.zeros(len(source))
    for n in range(2, len(source)):
        out[n] = a[n] * source[n] + b[n] * out[n - 1] + c[n] * out[n - 2]
    return out


def voicing(time: np.ndarray, length: float, f0: float) -> np.ndarray:
    """The vocal folds' buzz: a pulse at time 0, and another in each period of `f0`."""
    pitch = f0 * np.interp(time, [0, length], [1.06, 0.94])  # a voice falls through a word
    cycles = np.cumsum(pitch) / RATE
    cycles -= np.interp(0, time, cycles)
    # Harmonics that all peak at the start of each cycle add up to a train of pulses.
    harmonics = np.arange(1, int(7000 / f0))
    pulses = np.cos(2 * np.pi * np.outer(cycles, harmonics)).sum(axis=1) * (time > -0.5)
    # The folds let through smooth puffs of air, and what we hear is the change in that flow.
    flow = resonate(pulses, frequency=0, bandwidth=100)
    buzz = np.diff(flow, prepend=0)
    return buzz / buzz[time > 0].std()


def vocal_tract(source: np.ndarray, formants: np.ndarray, bandwidths: np.ndarray) -> np.ndarray:
    """Pass the source through each formant in turn. The other two arrays are (sample, formant)."""
    for frequency, bandwidth in zip(formants.T, bandwidths.T, strict=True):
        source = resonate(source, frequency, bandwidth)
    return source


def _sample_times(length: float) -> np.ndarray:
    """The time of each sample, for a sound that starts at 0 and has silence around it."""
    count = round((length + 2 * SILENCE) * RATE / 1000)
    return np.arange(count) * 1000 / RATE - SILENCE


def _faded(samples: np.ndarray, time: np.ndarray, start: float, end: float) -> np.ndarray:
    """Fade the vowel, which runs from `start` to `end`, and make it as loud as any other."""
    samples = samples * np.interp(time, [start, end - 10, end], [1, 0.6, 0])
    voiced = samples[(start <= time) & (time < end)]
    return samples * LOUDNESS / np.sqrt(np.mean(voiced**2))


def syllable(
    vot: float = 20,
    vowel_length: float = 225,
    f0: float = 120,
    *,
    label: str | None = None,
    seed: int | np.random.Generator | None = 0,
) -> Sound:
    """A word between "beer" and "pier": a burst, a hiss until the voice starts, then the vowel.

    Parameters
    ----------
    vot : float
        Voice onset time, from the burst to the start of voicing: 0 to 150 ms.
    vowel_length : float
        From the start of voicing to its end: 50 to 1,000 ms.
    f0 : float
        The vowel's mean pitch: 70 to 300 Hz. It falls from 6% above this to 6% below.
    label : str, optional
        The player's text. By default it gives the VOT and the vowel length.
    seed : int or Generator
        Chooses the noise. By default it is always the same, so that two sounds differ only
        where you asked them to.

    Examples
    --------
    >>> word = cl.sound.syllable(vot=20, vowel_length=225)
    >>> word
    Sound(label='Synthetic syllable: VOT 20 ms, vowel length 225 ms')
    >>> len(word.samples) / word.rate  # seconds, with the silence at each end
    0.305
    """
    number_between("vot", vot, 0, 150, "ms")
    number_between("vowel_length", vowel_length, 50, 1000, "ms")
    number_between("f0", f0, 70, 300, "Hz")
    end = float(vot) + float(vowel_length)
    time = _sample_times(end)

    # The source: a burst of noise, weaker noise until the VOT, and then the voice.
    noise = np.random.default_rng(seed).normal(size=len(time))
    burst = 3 * noise * ((0 <= time) & (time < BURST))
    aspiration = 0.6 * noise * ((BURST <= time) & (time < vot))
    source = burst + aspiration + voicing(time - vot, vowel_length, f0)

    # The filter: the formants leave the lips' values quickly, and then glide through the vowel.
    glide = np.interp((time - vot) / vowel_length, [0.35, 0.85], [0, 1])
    closure = np.exp(-np.maximum(time, 0) / 9)
    formants = EE + np.outer(glide, ER - EE) + np.outer(closure, LIPS - EE)
    bandwidths = np.tile(BANDWIDTHS, (len(time), 1))
    bandwidths[time < vot, 0] = 300  # open vocal folds damp F1

    samples = _faded(vocal_tract(source, formants, bandwidths), time, vot, end)
    label = label or f"Synthetic syllable: VOT {vot:g} ms, vowel length {vowel_length:g} ms"
    onset = SILENCE + float(vot)
    spans = {"VOT": (SILENCE, onset), "vowel length": (onset, SILENCE + end)}
    return Sound(samples, RATE, str(label), spans=spans)


def vowel(
    F1: float = 450,
    F2: float = 1900,
    duration: float = 200,
    f0: float = 120,
    *,
    label: str | None = None,
) -> Sound:
    """A steady vowel. It has no noise in it, and so needs no seed.

    Parameters
    ----------
    F1 : float
        The first formant: 200 to 1,000 Hz.
    F2 : float
        The second formant: from 200 Hz above F1 to 3,000 Hz.
    duration : float
        50 to 1,000 ms.
    f0 : float
        The vowel's mean pitch: 70 to 300 Hz. It falls from 6% above this to 6% below.
    label : str, optional
        The player's text. By default it gives the two formants.

    Examples
    --------
    >>> cl.sound.vowel(F1=450, F2=1900, duration=200)
    Sound(label='Synthetic vowel: F1 450 Hz, F2 1900 Hz')
    """
    number_between("F1", F1, 200, 1000, "Hz")
    number_between("F2", F2, F1 + 200, 3000, "Hz")
    number_between("duration", duration, 50, 1000, "ms")
    number_between("f0", f0, 70, 300, "Hz")
    time = _sample_times(float(duration))

    F3 = max(2500, F2 + 500)  # the upper formants make room for a high F2
    formants = np.tile([F1, F2, F3, F3 + 900, F3 + 1900], (len(time), 1))
    bandwidths = np.tile(BANDWIDTHS, (len(time), 1))
    source = voicing(time, duration, f0)

    samples = _faded(vocal_tract(source, formants, bandwidths), time, 0, duration)
    label = label or f"Synthetic vowel: F1 {F1:.0f} Hz, F2 {F2:.0f} Hz"
    return Sound(samples, RATE, str(label), formants={"F1": float(F1), "F2": float(F2)})
