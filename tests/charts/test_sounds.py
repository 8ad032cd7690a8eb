import numpy as np
import pytest
import vl_convert

import cuelearn_lite as cl
from cuelearn_lite.charts.sounds import TOP, decibels


def test_the_dark_bands_are_at_the_formants():
    level = decibels(cl.sound.vowel(500, 1500))[:, 60:200].mean(axis=1)
    hertz = np.linspace(0, TOP, len(level))
    assert hertz[level[hertz < 1000].argmax()] == pytest.approx(500, abs=63)
    assert hertz[(level - 99 * (abs(hertz - 1500) > 500)).argmax()] == pytest.approx(1500, abs=63)


def test_the_marks_are_where_the_sound_was_asked_to_be():
    chart = cl.charts.spectrogram(cl.sound.syllable(35, 140), cl.sound.vowel(420, 1950))
    rows = [row for table in chart.to_dict()["datasets"].values() for row in table]
    for mark in {"time": 0, "end": 35}, {"time": 35, "end": 175}, {"hertz": 420}, {"hertz": 1950}:
        assert mark in rows


def test_a_label_stays_text():
    chart = cl.charts.spectrogram(cl.sound.vowel(label='<b>"ɪ"</b>\\'))
    assert "&lt;b&gt;" in vl_convert.vegalite_to_svg(chart.to_dict())


def test_what_is_not_a_sound_is_refused():
    with pytest.raises(ValueError, match="one by one"):
        cl.charts.spectrogram([cl.sound.vowel()])
    with pytest.raises(ValueError, match="number of sounds"):
        cl.charts.spectrogram()
