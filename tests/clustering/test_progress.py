"""The progress bar."""

from functools import partial

import lodestar_metrics as lm
import pytest
import tqdm.auto
from definitions import clustering
from numpy.testing import assert_array_equal

X, LABELS = clustering("blobs", 400, 3, 4)


@pytest.mark.parametrize(
    "function",
    [
        lm.silhouette_score,
        lm.silhouette_samples,
        lambda *data, **options: lm.silhouette_report(*data, **options).values,
        partial(lm.silhouette_estimate, sample_size=50, random_state=0),
    ],
)
def test_a_bar_is_shown_only_on_request_and_changes_no_value(function, capsys):
    expected = function(X, LABELS)
    assert capsys.readouterr() == ("", "")
    assert_array_equal(function(X, LABELS, progress=True), expected)
    assert "100%" in capsys.readouterr().err


def watch(monkeypatch, on_refresh):
    monkeypatch.setattr(tqdm.auto.tqdm, "refresh", lambda bar, **_: on_refresh(bar.n))


def test_streamed_blocks_advance_the_bar_by_their_share(monkeypatch):
    fractions = []
    watch(monkeypatch, fractions.append)
    lm.silhouette_score(X, LABELS, metric="seuclidean", working_memory=100.5 * 400 * 8 / 2**20, progress=True)
    assert fractions == [0, 0.25, 0.5, 0.75, 1, 1]


def test_a_long_call_reports_as_it_goes_and_stops_if_the_bar_fails(monkeypatch):
    fractions = set()

    def on_refresh(fraction):
        fractions.add(fraction)
        if len(fractions) == 3:
            raise BrokenPipeError

    watch(monkeypatch, on_refresh)
    with pytest.raises(BrokenPipeError):
        lm.silhouette_score(*clustering("blobs", 300_000, 8, 3), metric="chebyshev", progress=True)
    assert max(fractions) < 1
