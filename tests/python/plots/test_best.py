"""Plots that keep the best value of a key for each mark."""

import numpy as np
import pytest
from analysis.synthetic import make_trials, spoil
from internals import data_of
from plots.pictures import check_plot

import headrace

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
RESULTS = {"glibc": {1: 3.0, 2: 5.0, 4: 4.0}, "slab": {1: 7.0, 2: 6.0, 4: 9.0}}


def scaling(y="throughput_per_s", **axes):
    trials = make_trials(workers=[1, 2, 4], allocator=list(RESULTS), **axes)
    trials[y] = [RESULTS[each.allocator][each.workers] for each in trials.itertuples()]
    return trials


def best_of(trials, **entry):
    return data_of(trials, best="workers", **entry)


def marks(data):
    return data[["x", "workers", "y"]].to_numpy().tolist()


@pytest.mark.parametrize("y", ["throughput_per_s", "tuples_per_j", "tuples_in"])
def test_the_highest_gain_wins(y):
    assert marks(best_of(scaling(y), y=y)) == [["glibc", 2, 5], ["slab", 4, 9]]


@pytest.mark.parametrize("y", ["wall_s", "latency_p99_us", "peak_rss_bytes", "power_w"])
def test_the_lowest_cost_wins(y):
    assert marks(best_of(scaling(y), y=y)) == [["glibc", 1, 3], ["slab", 2, 6]]


def test_one_lucky_trial_does_not_win_and_a_tie_goes_to_the_first():
    trials = scaling()
    trials.loc[(trials.workers == 1) & (trials.repeat == 0), "throughput_per_s"] = 100.0
    trials.loc[(trials.workers == 2) & (trials.allocator == "slab"), "throughput_per_s"] = 9.0
    data = best_of(trials)
    assert marks(data) == [["glibc", 2, 5], ["slab", 2, 9]]
    assert list(data.high) == [5, 9]
    assert list(data.oversubscribed) == [True, True]


def test_each_series_and_panel_has_its_own_winner():
    trials = scaling(ownership=["wrapper", "copy"], skew=[0.0, 1.0])
    odd = (trials.ownership == "copy") & (trials["skew"] == 1) & (trials.workers == 1)
    trials.loc[odd, "throughput_per_s"] = 20.0
    data = best_of(trials, x="allocator", by="ownership")
    assert list(data.workers) == [2, 4, 2, 4, 2, 4, 1, 1]
    assert (data.panel.iloc[-1], data.series.iloc[-1]) == ("skew=1", "copy")


def test_failed_points_never_win_and_a_mark_without_any_other_stays_empty():
    trials = scaling()
    data = best_of(spoil(trials, (trials.workers == 4) | (trials.allocator == "glibc")), kind="bar")
    assert list(data.x) == ["glibc", "slab"]
    assert data[["workers", "y"]].iloc[0].isna().all()
    assert marks(data)[1] == ["slab", 1, 7]


def test_an_estimate_does_not_compete_with_a_measurement():
    trials = scaling("power_w")
    trials.loc[trials.workers == 4, "energy_source"] = "rapl"
    data = best_of(trials, y="power_w")
    assert list(data.workers[~data.estimated]) == [4, 4]
    assert list(data.workers[data.estimated]) == [1, 2]


def test_a_result_on_x_is_that_of_the_winner():
    trials = scaling()
    trials["threads"] = trials.workers + 5
    assert marks(best_of(trials, x="threads")) == [[7, 2, 5], [9, 4, 9]]


def test_a_box_holds_the_latencies_of_the_winner(tmp_path):
    trials = headrace.sweep(keys=4, tuples=20_000, workers=[1, 2], repeats=1, out=tmp_path / "run")
    trials["latency_p50_us"] = np.where(trials.workers == 2, 1.0, 2.0)
    (box,) = best_of(trials, kind="box").to_dict("records")
    assert box["workers"] == 2
    assert box["max"] == pytest.approx(trials.latency_max_us[trials.workers == 2].item())


def test_bars_are_labelled_with_the_key_where_it_applies():
    trials = make_trials(pattern=["seq", "key_farm"], workers=[1, 2], cores=4)
    figure = headrace.plot(trials, kind="bar", best="workers", annotate="workers")
    (ax,) = figure.axes
    assert len(ax.patches) == 2
    assert [(text.get_text(), text.xy[0]) for text in ax.texts] == [("2", 1)]
    legends = [text.get_text() for legend in figure.legends for text in legend.get_texts()]
    assert "workers at the best point" in legends


def test_a_key_of_names_is_written_and_stored():
    entry = {"x": "workers", "best": "allocator", "annotate": "allocator"}
    data = data_of(scaling(), **entry)
    assert (list(data.allocator), list(data.y)) == (["slab"] * 3, [7, 6, 9])
    (ax,) = headrace.plot(scaling(), **entry).axes
    assert [text.get_text() for text in ax.texts] == ["slab"] * 3


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"best": "worker"}, "best='worker' is not a key.*Did you mean 'workers'"),
        ({"best": "threads"}, "best='threads' is a result"),
        ({"best": ["workers", "allocator"]}, "`best` must be text"),
        ({"best": "workers", "x": "workers"}, "cannot also be x or by"),
        ({"best": "workers", "by": "workers"}, "cannot also be x or by"),
        ({"best": "workers", "y": "threads"}, "more or less of y='threads'"),
        ({"best": "workers", "annotate": "allocator"}, "only if it is also given as best"),
        ({"annotate": "workers"}, "only if it is also given as best"),
    ],
)
def test_mistakes_are_found_before_any_trial(entry, message):
    with pytest.raises(headrace.InputError, match=message):
        check_plot(entry)


def test_a_key_that_applies_nowhere_is_refused():
    with pytest.raises(headrace.InputError, match="best='workers' applies to none"):
        headrace.plot(make_trials(pattern=["seq"]), best="workers")
