"""Predictions in plots of measured throughput."""

import pytest
from analysis.synthetic import make_trials
from internals import data_of, figure_of

MEASURED = make_trials(1, workers=[1, 2, 8], allocator=["glibc", "slab"])
TRIALS = MEASURED.assign(
    **{"predict.cores": 64}, predicted_throughput_per_s=1e9 * MEASURED["workers"]
)
ENTRY = {"x": "workers", "by": "allocator"}


def test_a_prediction_is_dashed_in_the_colour_of_its_series_and_labelled():
    figure = figure_of(TRIALS, ENTRY)
    (ax,) = figure.axes
    lines = {line.get_label(): line for line in ax.lines}
    measured, predicted = lines["slab"], lines["slab, predicted"]
    assert predicted.is_dashed() and not measured.is_dashed()
    assert predicted.get_color() == measured.get_color() != lines["glibc"].get_color()
    assert list(predicted.get_ydata()) == [1e9, 2e9, 8e9] and ax.get_ylim()[1] > 8e9
    texts = [text.get_text() for legend in figure.legends for text in legend.get_texts()]
    assert "predicted for 64 cores, not measured" in texts


def test_a_predicted_bar_is_an_outline_in_the_place_of_the_measured_one():
    (ax,) = figure_of(TRIALS, ENTRY | {"kind": "bar"}).axes
    bars = {each.get_label(): each for each in ax.containers}
    assert [bar.get_x() for bar in bars["slab, predicted"]] == [bar.get_x() for bar in bars["slab"]]
    assert not any(bar.get_fill() for bar in bars["slab, predicted"])


@pytest.mark.parametrize(("kind", "first"), [("line", 1e9), ("speedup", 1)])
def test_the_data_keep_predictions_apart(kind, first):
    data, alone = (data_of(each, **ENTRY, kind=kind) for each in (TRIALS, MEASURED))
    assert list(data.y[data.origin == "measured"]) == list(alone.y)
    predicted = data[data.origin == "predicted"]
    assert list(predicted.y) == pytest.approx([first, 2 * first, 8 * first] * 2)
    assert set(predicted.y_name) == {"predicted_throughput_per_s"}


def test_only_throughput_is_predicted():
    assert set(data_of(TRIALS, **ENTRY, y="power_w").origin) == {"measured"}
