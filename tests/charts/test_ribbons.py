import re

import numpy as np
import pandas as pd
import pytest
import vl_convert

from cuelearn_lite import charts


@pytest.fixture
def summary():
    """Two measures for two groups, with the years out of order."""
    table = pd.DataFrame({"group": np.repeat(["a", "b"], 3), "born": [1980, 1900, 1940] * 2})
    estimate = np.array([0.9, 0.5, 0.8, 0.7, 0.3, 0.4])
    table = table.assign(estimate=estimate, lower=estimate - 0.1, upper=estimate + 0.05)
    return pd.concat([table.assign(measure="euclidean"), table.assign(measure="pillai")])


@pytest.fixture
def speakers():
    columns = {"speaker": list("pqr"), "group": list("aab"), "born": [1900, 1940, 1940]}
    return pd.DataFrame(columns | {"euclidean": 5.0, "pillai": [0.4, 0.85, 0.45]})


def drawn(chart):
    return vl_convert.vegalite_to_svg(chart.to_dict())


def corners(svg, mark):
    """The (corner, x or y) pixels of each path of one kind."""
    paths = re.findall(rf'aria-roledescription="{mark} mark" d="([^"]+)"', svg)
    return [np.array(re.findall(r"[\d.]+", path), float).reshape(-1, 2) for path in paths]


@pytest.mark.parametrize("split", ["colour", "panel"])
def test_the_ribbon_runs_from_lower_to_upper_in_the_order_of_x(summary, speakers, split):
    svg = drawn(charts.ribbon(summary, "born", points=speakers, **{split: "group"}))
    (line, _), (band, _) = corners(svg, "line"), corners(svg, "area")
    assert (np.diff(line[:, 0]) > 0).all()
    value_at = np.poly1d(np.polyfit(line[:, 1], [0.5, 0.8, 0.9], 1))
    ends = np.sort(value_at(band[:, 1]))
    np.testing.assert_allclose(ends, [0.4, 0.55, 0.7, 0.8, 0.85, 0.95], atol=0.001)
    assert ">1900<" in svg and ">1,900<" not in svg


def test_the_points_are_of_the_same_measure(summary, speakers):
    chart = charts.ribbon(summary, "born", colour="group", measure="pillai", points=speakers)
    dots = {row["label"]: row["estimate"] for row in chart.data["values"] if "label" in row}
    assert dots == {"p": 0.4, "q": 0.85, "r": 0.45}
    assert drawn(chart).count('opacity="0.45"') == 3


def test_doubtful_and_missing_values_are_pointed_out(summary, speakers):
    summary = summary.assign(extrapolated=summary["born"] > 1950, converged=False)
    speakers.loc[0, "euclidean"] = speakers.loc[1, "born"] = np.nan
    svg = drawn(charts.ribbon(summary, "born", colour="group", points=speakers, y_title="Gap"))
    for text in "Outside the data", "Gap (fit not converged)", "No value to draw: 2":
        assert text in svg


def test_tables_that_would_mislead_are_refused(summary, speakers):
    with pytest.raises(ValueError, match="differ in.*group"):
        charts.ribbon(summary, "born")
    with pytest.raises(ValueError, match="'group' must hold numbers"):
        charts.ribbon(summary, "group", colour="born")
    with pytest.raises(ValueError, match="two or more values of 'born'"):
        charts.ribbon(summary.query("born == 1900"), "born", colour="group")
    contexts = pd.concat([speakers.assign(context="oral"), speakers.assign(context="nasal")])
    with pytest.raises(ValueError, match="differ in.*context"):
        charts.ribbon(summary, "born", colour="group", points=contexts)
