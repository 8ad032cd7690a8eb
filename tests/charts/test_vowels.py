import re

import numpy as np
import pandas as pd
import pytest
import vl_convert

import cuelearn_lite as cl


def svg(chart):
    return vl_convert.vegalite_to_svg(chart.to_dict())


def cloud(n):
    y = np.random.default_rng(0).multivariate_normal([500, 1800], [[1600, 2400], [2400, 1e4]], n)
    return pd.DataFrame(y, columns=["F1", "F2"]).assign(vowel="ɪ")


def test_the_summary_matches_numpy():
    tokens = cloud(50)
    row = cl.charts.summarise_clouds(tokens, ["F1", "F2"], "vowel").iloc[0]
    assert row["sd_F2"] == pytest.approx(np.std(tokens["F2"], ddof=1))
    assert row["correlation"] == pytest.approx(np.corrcoef(tokens["F1"], tokens["F2"])[0, 1])


def test_the_drawn_ellipse_holds_its_share_of_the_drawn_tokens():
    drawing = svg(cl.charts.vowel_plot(cloud(2000), level=0.66))
    outline = re.search(r'mark-line.*?<path[^>]* d="M([^"]+)"', drawing)[1]
    corners = np.array([point.split(",") for point in outline.split("L")], float)[:-1]
    group = re.search(r'<g class="mark-symbol role-mark.*?</g>', drawing)[0]
    dots = np.array(re.findall(r"translate\(([^,]+),([^)]+)\)", group), float)
    edges, to_dots = np.roll(corners, -1, axis=0) - corners, dots[:, None] - corners
    side = edges[:, 0] * to_dots[..., 1] - edges[:, 1] * to_dots[..., 0]
    assert len(dots) == 2000
    assert (abs(np.sign(side).sum(axis=1)) == len(corners)).mean() == pytest.approx(0.66, abs=0.03)
    assert np.corrcoef(dots[:, 0], cloud(2000)["F2"])[0, 1] < -0.99  # high F2 on the left
    assert np.corrcoef(dots[:, 1], cloud(2000)["F1"])[0, 1] > 0.99  # high F1 at the bottom


@pytest.mark.parametrize("kind, start", [("svg", b"<svg"), ("png", b"\x89PNG"), ("pdf", b"%PDF")])
def test_a_hundred_thousand_tokens_save(tmp_path, kind, start):
    chart = cl.charts.vowel_plot(cloud(100_000))
    chart.save(tmp_path / f"plot.{kind}")
    assert (tmp_path / f"plot.{kind}").read_bytes().startswith(start)
    assert "2,000 of the 100,000" in chart.title["subtitle"]


@pytest.mark.parametrize("options", [{}, {"by": "a[0]"}, {"by": "x", "dash": "a[0]", "points": 0}])
def test_odd_names_markup_and_a_lone_token_draw(options):
    tokens = cloud(21).set_axis(["F1@50%", "F2 (Hz): 'raw'", "plt.vclass"], axis=1)
    tokens["plt.vclass"] = ["<b>ɪ</b>"] * 10 + ["ɛ & {"] * 10 + ["æ"]
    tokens = tokens.assign(**{"a[0]": [1, 2, 3] * 7, "x": "all"})
    drawing = svg(cl.charts.vowel_plot(tokens, tokens.columns[:2], "plt.vclass", **options))
    for text in "&lt;b&gt;ɪ&lt;/b&gt;", "ɛ &amp; {", "æ", "F1@50%", "F2 (Hz): 'raw'":
        assert f">{text}</text>" in drawing
    assert "NaN" not in drawing


def test_panels_keep_the_tables_order():
    drawing = svg(cl.charts.vowel_plot(cl.datasets.peterson_barney(), by="group", points=0))
    assert re.findall(">(men|women|children)<", drawing) == ["men", "women", "children"]


def test_too_many_panels_are_refused():
    with pytest.raises(ValueError, match="panels"):
        cl.charts.vowel_plot(cloud(300).assign(word=range(300)), by="word")


def speakers(count):
    """Ten tokens of each of two vowels from each speaker."""
    tokens = cloud(20 * count).assign(vowel=["ɪ", "ɛ"] * 10 * count)
    return tokens.assign(speaker=np.repeat(np.arange(count), 20))


@pytest.mark.parametrize("count", [1, 7, 40])
def test_panels_make_a_page_and_each_has_a_readable_axis(count):
    drawing = svg(cl.charts.vowel_plot(speakers(count), by="speaker", points=0))
    width, height = map(float, re.search(r'width="(\d+)" height="(\d+)"', drawing).groups())
    assert 0.7 < height / width < 1.8 and height < 1500
    axes = re.findall(r"X-axis titled 'F2'.*?role-axis-label(.*?)</g>", drawing)
    assert len(axes) == count
    shown = re.findall(r'translate\(([^,]+),[^>]*opacity="1"[^>]*>', axes[0])
    assert len(shown) >= 2
    assert np.diff(sorted(map(float, shown))).min() > 28  # the width of "1,800"


@pytest.mark.parametrize(
    "name, options, title",
    [
        ("f1_hz", {"unit": "z"}, "F1 (z)"),
        ("F1(Hz)", {"unit": "z"}, "F1 (z)"),
        ("F1(Hz)", {}, "F1(Hz)"),
        ("Formant (F1)", {"unit": "Hz"}, "Formant (F1) (Hz)"),
        ("items", {"unit": "z"}, "items (z)"),
        ("f1_hz", {"unit": "z", "y_title": "Height"}, "Height"),
    ],
)
def test_axis_titles(name, options, title):
    chart = cl.charts.vowel_plot(cloud(9).rename(columns={"F1": name}), [name, "F2"], **options)
    assert chart.layer[0].encoding.y["title"] == title


def test_a_panel_says_which_vowel_it_lacks():
    tokens = speakers(3).query("not (speaker == 1 and vowel == 'ɛ')")
    assert re.findall(">(no tokens[^<]*)", svg(cl.charts.vowel_plot(tokens, by="speaker"))) == [
        "no tokens of ɛ"
    ]


def test_a_gross_error_moves_no_ellipse_and_no_axis():
    tokens = speakers(2)
    spoilt = pd.concat([tokens, tokens.head(1).assign(F1=9999)])
    clouds = cl.charts.summarise_clouds(tokens, ["F1", "F2"], ["speaker", "vowel"])
    clean = cl.charts.vowel_plot(tokens, by="speaker").data
    with pytest.warns(cl.DataWarning, match="Set aside 1 of 41") as caught:
        assert cl.charts.vowel_plot(spoilt, by="speaker").data == clean
        assert cl.charts.ellipse_plot(clouds, by="speaker", tokens=spoilt).data == clean
        assert cl.charts.summarise_clouds(spoilt, ["F1", "F2"], ["speaker", "vowel"]).equals(clouds)
    assert len(caught) == 3
    kept = cl.charts.vowel_plot(spoilt, by="speaker", outliers="keep").data["values"]
    assert max(row["y"] for row in kept) == 9999


@pytest.mark.parametrize("position, year, count", [(0, "1900", 1), (1, "1962.5", 2)])
def test_a_slider_shows_the_ellipses_of_one_value(position, year, count):
    clouds = pd.DataFrame({"vowel": list("iei"), "born": [1962.5, 1962.5, 1900], "F1": [1, 2, 3]})
    clouds = clouds.assign(F2=1, sd_F1=1, sd_F2=1, correlation=0)
    spec = cl.charts.ellipse_plot(clouds, along="born").to_dict()
    spec["params"][0]["value"] = position
    svg = vl_convert.vegalite_to_svg(spec)
    assert f">{year}<" in svg and svg.count('aria-roledescription="point"') == count
    with pytest.raises(ValueError, match="'born', and no blanks"):
        cl.charts.ellipse_plot(clouds.assign(born=[1, 2, None]), along="born")
