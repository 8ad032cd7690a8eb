import json

import altair as alt
import pandas as pd
import pytest
import vl_convert

import cuelearn_lite as cl

TABLE1 = cl.datasets.table1()


def test_scrubber_draws_the_chosen_learner_at_the_chosen_age():
    learners = cl.learn(TABLE1, ["VOT"], learners=2, trials=3000, snapshots=[0, 500], seed=1)
    chart = cl.charts.mixture_scrubber(learners, "VOT", TABLE1, learner=1, start=3000)
    svg = vl_convert.vegalite_to_svg(chart.to_dict())
    assert f"3,000 trials; categories: {learners.outcomes['n_VOT'][1]}" in svg
    assert "NaN" not in svg


def test_population_plots_means_whatever_the_columns_are_called():
    table = pd.DataFrame({"F1@50%": [1, 1, 2, 2], "a.b": [1, 3, 10, 30], "x": "<b>ɪ</b>"})
    spec = cl.charts.population(table, "F1@50%", "a.b", "x").to_dict()
    (rows,) = spec["datasets"].values() if "datasets" in spec else [spec["data"]["values"]]
    assert [(row["x"], row["y"]) for row in rows] == [(1, 2), (2, 20)]
    assert "&lt;b&gt;ɪ" in vl_convert.vegalite_to_svg(json.dumps(spec))


def test_population_refuses_zero_on_a_log_axis():
    with pytest.raises(ValueError, match="log axis"):
        cl.charts.population(pd.DataFrame({"trial": [0, 1], "w": 1}), "trial", "w", x_log=True)


def test_the_age_slider_reads_in_trials():
    slider = cl.charts.age_slider([100, 5000, 90_000], start=5000)
    chart = alt.Chart(alt.sequence(0, 1)).mark_text(text=alt.ExprRef("age_label"))
    assert ">5,000 trials<" in vl_convert.vegalite_to_svg(chart.add_params(*slider).to_dict())
    with pytest.raises(ValueError, match="start must be one of"):
        cl.charts.age_slider([100, 5000], start=2)


def test_colours_go_to_the_levels_in_the_tables_order():
    table = pd.DataFrame({"x": 1, "y": 1, "vowel": ["short", "long"]})
    chart = cl.charts.population(table, "x", "y", "vowel", colours=["red", "blue"])
    scale = chart.to_dict()["layer"][0]["encoding"]["color"]["scale"]
    assert scale == {"domain": ["short", "long"], "range": ["red", "blue"]}
