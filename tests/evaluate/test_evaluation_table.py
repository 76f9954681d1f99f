"""The result of `evaluate` as text, as a page, as a frame and as a plot."""

import pickle
from itertools import product

import numpy as np
import pytest
from lodestar_metrics._evaluation import Evaluation
from matplotlib import pyplot
from numpy.testing import assert_array_equal


def table(keys, models=("$x^$", "_<i>"), metrics=("f1[$$]", "loss"), **options):
    key, model, metric = np.array(list(product(keys, models, metrics)), dtype=object).T
    value = np.arange(len(key), dtype=float)
    value[1] = np.nan
    columns = {"$$ site": key, "model": model, "metric": metric, "n": np.full(len(key), 7), "value": value}
    return Evaluation(columns | {"low": value - 1, "high": value + 2}, ["$$ site"], confidence=0.9, **options)


def test_names_stay_text_in_a_page():
    page = table(["<b>", None])._repr_html_()
    assert "&lt;b&gt;" in page
    assert "(missing)" in page
    assert "<b>" not in page
    assert "<i>" not in page


def test_a_long_table_prints_its_ends_and_says_what_it_holds():
    lines = repr(table(range(60), is_difference=True, baseline="old")).splitlines()
    assert len(lines) == 43
    assert lines[-1] == "240 rows, each model minus old, 90% intervals"


def test_frames_and_pickles_hold_the_columns():
    result = table(["a", None])
    assert result.to_polars()["$$ site"].to_list() == ["a"] * 4 + [None] * 4
    assert list(result.to_pandas()) == result.columns
    assert_array_equal(pickle.loads(pickle.dumps(result))["high"], result["high"])


def test_differences_need_a_baseline():
    result = table(["a"])
    assert result.overall is result
    with pytest.raises(AttributeError, match="baseline="):
        _ = result.differences


def test_the_plot_puts_each_estimate_on_its_slice_and_names_stay_text():
    result = table(["$$", "<b>", None])
    ax = result.plot()
    ax.figure.canvas.draw()
    assert [label.get_text() for label in ax.get_yticklabels()[::-1]] == [r"\$\$", "<b>", "(missing)"]
    assert [text.get_text() for text in ax.figure.legends[0].texts] == [r"\$x^\$", "_<i>"]
    assert [panel.get_xlabel() for panel in ax.figure.axes] == [r"f1[\$\$]", "loss"]
    assert_array_equal(ax.lines[1].get_xdata(), [2, 6, 10])
    assert_array_equal(ax.lines[1].get_ydata().round(), [0, 1, 2])
    assert [list(line[:, 0]) for line in ax.collections[1].get_segments()] == [[1, 4], [5, 8], [9, 12]]


def test_metrics_share_an_axes_that_is_given():
    ax = pyplot.subplots()[1]
    assert table(["a", "b"]).plot(ax) is ax
    ax.figure.canvas.draw()
    assert ax.get_yticklabels()[0].get_text() == "loss: b"
    assert len(ax.lines[0].get_xdata()) == 4
