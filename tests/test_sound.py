"""The synthesiser, as Praat measures it."""

import itertools

import numpy as np
import parselmouth
import pytest
from bs4 import BeautifulSoup
from parselmouth.praat import call

import cuelearn_lite as cl
from cuelearn_lite.sound import syllable, vowel


def in_praat(sound):
    """With more silence around it, since Praat analyses nothing near a file's ends."""
    return parselmouth.Sound(np.pad(sound.samples, sound.rate // 10), sound.rate)


def measured(sound):
    """VOT and vowel length, divided at Praat's first glottal pulse, and Praat's median f0."""
    recording = in_praat(sound)
    pitch = recording.to_pitch_cc(time_step=0.004, pitch_floor=60, pitch_ceiling=400)
    pulses = call(call([recording, pitch], "To PointProcess (cc)"), "To Matrix").values[0]
    start, *_, end = recording.xs()[np.abs(recording.values[0]) > 1e-3]
    f0 = call(pitch, "Get quantile", 0, 0, 0.5, "Hertz")
    assert end - pulses[-1] < 1.5 / f0, "the voice stops before the sound does"
    return 1000 * (pulses[0] - start), 1000 * (end - pulses[0]), f0


def formants(sound, at):
    track = in_praat(sound).to_formant_burg(max_number_of_formants=5, maximum_formant=5000)
    times = 0.13 + (at + np.arange(-10, 11, 5)) / 1000
    return [np.median([track.get_value_at_time(n, time) for time in times]) for n in (1, 2)]


@pytest.mark.parametrize("f0", [80, 120, 220])
@pytest.mark.parametrize("length", [125, 225, 400])
def test_praat_finds_vot_and_vowel_length_within_a_period_and_f0_within_3_percent(length, f0):
    for vot in [0, 5, 15, 25, 40, 60, 150]:
        *times, pitch = measured(syllable(vot, length, f0))
        assert times == pytest.approx([vot, length], abs=1000 / f0)
        assert pitch == pytest.approx(f0, rel=0.03)


@pytest.mark.parametrize(
    ("F1", "F2"),
    [(270, 2290), (390, 1990), (450, 1900), (530, 1840), (660, 1720), (730, 1090), (300, 870)],
)
def test_praat_finds_a_vowels_formants_within_5_percent(F1, F2):
    sound = vowel(F1, F2, duration=200)
    assert formants(sound, at=100) == pytest.approx([F1, F2], rel=0.05)
    _, duration, pitch = measured(sound)
    assert duration == pytest.approx(200, abs=1000 / 120)
    assert pitch == pytest.approx(120, rel=0.03)


def test_the_syllable_glides_from_ee_to_er():
    word = syllable(0, 500)
    assert formants(word, at=130) == pytest.approx(cl.sound.EE[:2], rel=0.05)
    assert formants(word, at=455) == pytest.approx(cl.sound.ER[:2], rel=0.05)


def test_no_sound_in_range_clips_or_clicks():
    rng = np.random.default_rng(1)
    sounds = [syllable(*corner) for corner in itertools.product([0, 150], [50, 1000], [70, 300])]
    for F1, f0 in itertools.product([200, 1000], [70, 300]):
        sounds += [vowel(F1, F1 + 200, 50, f0), vowel(F1, 3000, 300, f0)]
    for _ in range(15):
        sounds.append(syllable(*rng.uniform([0, 50, 70], [150, 300, 300]), seed=rng))
        sounds.append(vowel(*rng.uniform([200, 1200, 50, 70], [1000, 3000, 300, 300])))
    for sound in sounds:
        assert np.abs(sound.samples).max() < 0.9, sound
        assert np.abs(np.r_[sound.samples[:16], sound.samples[-16:]]).max() < 1e-3, sound
        assert abs(sound.samples.mean()) < 0.005, sound


def test_loudness_is_even_across_the_continuum_and_the_vowels():
    sounds = [syllable(vot, length) for vot in range(0, 61, 10) for length in (125, 225)]
    sounds += [vowel(F1, 1900) for F1 in (390, 460, 530)]
    loudest = [in_praat(sound).to_intensity().values.max() for sound in sounds]  # dB
    assert np.ptp(loudest) < 2


def test_a_seed_repeats_and_changes_only_the_noise():
    first, other = syllable(40, seed=1).samples, syllable(40, seed=2).samples
    assert np.array_equal(first, syllable(40, seed=np.random.default_rng(1)).samples)
    assert np.array_equal(syllable(40).samples, syllable(40).samples)
    assert np.corrcoef(first[:1100], other[:1100])[0, 1] < 0.7
    assert np.corrcoef(first[1600:], other[1600:])[0, 1] > 0.999


def test_a_saved_sound_opens_in_praat(tmp_path):
    word = syllable()
    word.save(tmp_path / "word.wav")
    opened = parselmouth.Sound(str(tmp_path / "word.wav"))
    assert opened.sampling_frequency == word.rate
    assert opened.values[0] == pytest.approx(word.samples, abs=1e-4)
    with pytest.raises(ValueError, match=r"\.wav.*'word.mp3'"):
        word.save(tmp_path / "word.mp3")


def test_the_player_is_labelled_with_text_and_waits_to_be_played():
    label = '"><script>alert(1)</script>'
    page = BeautifulSoup(vowel(label=label)._repr_html_(), "html.parser")
    assert page.text == page.audio["aria-label"] == label
    assert set(page.audio.attrs) == {"controls", "aria-label", "src"}


@pytest.mark.parametrize("bad", [-1, 5000, 0.2, np.nan, np.inf, "200", None, True, [200]])
@pytest.mark.parametrize(
    ("make", "name"),
    [(syllable, "vowel_length"), (syllable, "f0")]
    + [(vowel, name) for name in ["F1", "F2", "duration", "f0"]],
)
def test_a_value_out_of_range_is_named(make, name, bad):
    with pytest.raises(ValueError, match=f"{name} must be a number from"):
        make(**{name: bad})


def test_the_limits_are_stated():
    with pytest.raises(ValueError, match="vot must be a number from 0 to 150 ms, not -20"):
        syllable(vot=-20)
    with pytest.raises(ValueError, match="F2 must be a number from 1,000 to 3,000 Hz, not 450"):
        vowel(F1=800, F2=450)
