"""The listening experiment, taken in the built site with no network."""

import base64
import csv
import functools
import io

import numpy as np
import pytest
from playwright.sync_api import expect
from scipy.io import wavfile
from scipy.special import expit

import cuelearn_lite as cl
from booktools.browser import settle

pytestmark = pytest.mark.site
CHAPTER = "book/deciding/10-be-the-listener.html"

# The sounds really play, but faster. `ears.next` may instead hold, refuse or damage the next one.
EARS = """
window.ears = {played: [], next: null};
const play = HTMLMediaElement.prototype.play;
HTMLMediaElement.prototype.play = function () {
    const fault = ears.next;
    ears.next = null;
    ears.played.push(this.src);
    if (fault == 'refuse') return Promise.reject(new DOMException('', 'NotAllowedError'));
    if (fault == 'damage') this.src = 'data:audio/wav;base64,AAAA';
    this.playbackRate = 16;
    ears.release = () => play.call(this);
    return fault == 'hold' ? new Promise(() => {}) : ears.release();
};"""
NEXT_WORD = """async () => {
    const button = document.querySelector('.experiment [name=b]');
    while (button.ariaDisabled == 'true' && button.checkVisibility()) {
        await new Promise(resolve => setTimeout(resolve, 5));
    }
    return ears.played.at(-1);
}"""


@functools.cache
def cues_heard(url):
    """VOT and vowel length, measured from the sound that was played and not from its label."""
    rate, samples = wavfile.read(io.BytesIO(base64.b64decode(url.partition(",")[2])))
    size = np.abs(samples / 32767)
    start, *_, end = np.flatnonzero(size > 1e-3)
    voice = np.argmax(size > 0.14)
    return [5 * round(200 * (b - a) / rate) for a, b in [(start, voice), (voice, end)]]


class Reader:
    def __init__(self, page):
        self.page = page
        page.add_init_script(EARS)
        page.evaluate(f"() => {{{EARS}}}")
        self.count = page.locator(".experiment .count")

    def button(self, name):
        return self.page.locator(f".experiment [name={name}]")

    def listen(self):
        return cues_heard(self.page.wait_for_function(NEXT_WORD).json_value())

    def press(self, keys):
        for key in keys:
            self.listen()
            self.page.keyboard.press(key)

    def practise(self):
        self.button("hear-b").click()
        self.button("begin").click()
        self.press("bbbb")

    def reload(self):
        self.page.reload()
        settle(self.page)

    def save(self):
        with self.page.expect_download() as download:
            self.button("save").click()
        return download.value

    def saved_rows(self):
        return list(csv.DictReader(io.StringIO(self.save().path().read_text("utf-8-sig"))))


@pytest.fixture
def reader(site, visit):
    return Reader(visit(site / CHAPTER, 360, has_touch=True))


def test_a_scripted_listeners_boundary_and_shift_come_back(reader, faults, tmp_path):
    page, boundary, shift = reader.page, 27, 8
    assert page.evaluate("ears.played") == []
    expect(reader.button("begin")).to_be_disabled()
    reader.practise()
    assert faults(page, widths=[360]) == {}
    reader.button("resume").click()
    assert faults(page, widths=[360]) == {}

    # Each stimulus is called "pier" as often as the curve says, so the test does not rest on luck.
    given, ways = [], [page.keyboard.press, lambda key: reader.button(key).click()]
    ways.append(lambda key: reader.button(key).tap())
    for trial in range(1, 177):
        if trial == 100:
            reader.reload()
            assert page.evaluate("ears.played") == []
            expect(reader.count).to_have_text("Trial 100 of 176")
            assert page.locator("progress").evaluate("bar => bar.position") == 99 / 176
            reader.button("resume").click()
        vot, length = reader.listen()
        p = expit((vot - boundary - shift * (length - 175) / 100) / 3)
        response = "p" if (trial - 1) // 22 + 0.5 < 8 * p else "b"
        ways[trial % 3 if trial < 20 else 0](response)
        given.append([trial, vot, length, response])

    chart = page.locator(".experiment figure.chart[data-state=drawn]")
    for title in ["You", "Mean of 100 learners", "Ideal observer"]:
        expect(chart).to_contain_text(title, timeout=60_000)
    assert faults(page) == {}
    download = reader.save()
    download.save_as(tmp_path / download.suggested_filename)
    trials = cl.read_table(tmp_path / download.suggested_filename)
    assert trials[["trial", "VOT", "VL", "response"]].to_numpy().tolist() == given
    assert trials.value_counts(["VOT", "VL"]).tolist() == [8] * 22
    assert given[:22] != sorted(given[:22], key=lambda row: (row[2], row[1]))

    fit = cl.fit_psychometric(trials, ["VOT", "VL"], "response", positive="p")
    found = fit.estimates.set_index("term").estimate
    assert found[["boundary", "shift_VL"]].tolist() == pytest.approx([boundary, shift], abs=0.7)
    assert cl.experiment.read_folder(tmp_path)[1].status.tolist() == ["complete"]
    drawn = chart.evaluate(
        "figure => Object.values(JSON.parse(figure.firstChild.text).datasets)[0]"
    )
    shares = trials.response.eq("p").groupby([trials.VOT, trials.VL]).mean().to_dict()
    assert {(row["VOT"], row["VL"]): row["p"] for row in drawn if row["panel"] == "You"} == shares


def test_an_answer_counts_only_after_the_sound_and_only_once(reader):
    page = reader.page
    reader.practise()
    page.keyboard.press("p")  # nothing is under way
    page.evaluate("ears.next = 'hold'")
    reader.button("resume").click()
    page.keyboard.press("p")
    reader.button("p").dispatch_event("click")
    page.evaluate("ears.release()")
    reader.listen()
    page.evaluate("ears.next = 'hold'")
    reader.button("b").dblclick()
    page.keyboard.down("p")
    page.evaluate("ears.release()")
    reader.listen()
    page.keyboard.down("p")  # a key that is still held
    reader.button("pause").click()
    assert [row["response"] for row in reader.saved_rows()] == ["b"]


@pytest.mark.parametrize("fault", ["refuse", "damage", "hold"])
def test_a_sound_that_fails_is_reported_and_played_again(reader, fault):
    page = reader.page
    reader.practise()
    page.evaluate("fault => ears.next = fault", fault)
    reader.button("resume").click()
    expect(page.locator(".experiment [role=alert]")).to_contain_text("did not play", timeout=60_000)
    page.keyboard.press("p")
    expect(reader.count).to_have_text("Trial 1 of 176")
    reader.button("resume").click()
    assert page.evaluate("ears.played.at(-1) == ears.played.at(-2)")
    reader.press("b")
    expect(reader.count).to_have_text("Trial 2 of 176")


def test_a_name_stays_text_and_starting_again_asks_first(reader, tmp_path):
    page = reader.page
    reader.practise()
    reader.button("resume").click()
    reader.press("bpb")
    reader.button("pause").click()
    as_typed = ["Zoë", "李", 'Bob "P", Jr', "P07", "b<img src=x onerror=alert(1)>"]
    marked = ["=1+1", "+1", "-1", "@SUM(A1)", "007", "TRUE", "NA", "mar3", '",=1+1']
    for name in as_typed + marked:
        reader.button("listener").fill(name)
        expected = name if name in as_typed else f"'{name}"
        reader.save().save_as(tmp_path / "run.csv")
        assert cl.read_table(tmp_path / "run.csv")["name"].tolist() == [expected] * 3
        page.wait_for_timeout(150)  # Chromium drops downloads that come ten to the second
    reader.button("listener").fill(as_typed[-1])

    page.once("dialog", lambda question: question.dismiss())
    reader.button("restart").click()
    reader.reload()
    expect(reader.count).to_have_text("Trial 4 of 176")
    expect(reader.button("listener")).to_have_value(as_typed[-1])
    expect(page.locator(".experiment img")).to_have_count(0)
    page.once("dialog", lambda question: question.accept())
    reader.button("restart").click()
    reader.reload()
    expect(reader.button("begin")).to_be_visible()


def test_it_can_be_taken_by_keyboard_alone_in_a_browser_that_keeps_nothing(reader):
    page = reader.page
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full') } }")
    reader.button("hear-p").press("Enter")
    expect(reader.button("begin")).to_be_enabled(timeout=60_000)
    for key in ["Tab", "Enter"]:
        page.keyboard.press(key)
    reader.press("bpBP")
    for key in ["Tab", "Enter"]:
        page.keyboard.press(key)
    reader.press("p")
    expect(reader.count).to_have_text("Trial 2 of 176")
    expect(page.locator(".experiment .privacy")).to_contain_text("do not reload")
