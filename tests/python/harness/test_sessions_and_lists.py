"""`window.gap`, and several aggregates in one trial."""

import numpy as np
import pandas as pd
import pytest
from harness_support import headrace_in_process, points_of
from listed import AGGREGATES

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")
OHLC = ["first", "max", "min", "last"]


def statuses(**keys):
    trials = headrace.sweep(keys=5, tuples=6000, repeats=1, turn="none", **keys)
    return list(trials["status"]), list(trials["error"].dropna())


def test_a_gap_takes_the_place_of_length_and_slide():
    [point] = points_of("window.gap=1500us")
    assert (point["window.gap"], point["window.lateness"]) == ("1500us", "0s")
    assert not point.keys() & {"window.length", "window.slide", "evaluation"}
    for other in ("window.length=5", "window.slide=5"):
        with pytest.raises(headrace.InputError, match="only one can hold"):
            points_of("window.gap=1ms", other)


def test_sessions_are_verified_under_the_patterns_that_can_run_them():
    patterns = ["seq", "key_farm", "win_farm", "pane_farm"]
    found, errors = statuses(window={"gap": "8us"}, pattern=patterns, workers=2, sources=2)
    assert found == ["ok", "ok", "unsupported", "unsupported"], errors
    assert all("session" in error for error in errors)


def test_a_paced_trial_times_its_sessions():
    trial = headrace.run(window={"gap": "8us"}, keys=5, rate="100k", duration="50ms")
    assert trial["verified"], trial["error"]
    assert trial["latency_samples"] > 0


def test_a_gap_that_no_pause_reaches_is_an_error():
    assert "no session would ever end" in headrace.run(window={"gap": "1s"}, keys=2)["error"]


@pytest.mark.parametrize(
    "keys",
    [
        {"pattern": ["key_farm", "win_farm", "win_mapreduce"], "aggregate": [OHLC]},
        {"pattern": "pane_farm", "evaluation": ["auto", "whole"], "aggregate": [AGGREGATES]},
        {"evaluation": "incremental", "aggregate": [["std", "last", "count"]]},
    ],
)
def test_a_list_of_aggregates_is_one_verified_point(keys):
    found, errors = statuses(window={"length": 40, "slide": 10}, workers=2, **keys)
    assert set(found) == {"ok"}, errors


@pytest.mark.usefixtures("no_pictures")
def test_lists_are_swept_stored_and_shown():
    keys = ["aggregate=[min,max],sum", "keys=3", "tuples=5000", "repeats=1", "--out", "run"]
    assert "[min,max]" in headrace_in_process("sweep", *keys).stdout
    assert set(headrace.load("run")["aggregate"]) == {("min", "max"), "sum"}
    for bad, expected in (["min", "min"], "min twice"), (["min", "mux"], "is not known"):
        with pytest.raises(headrace.InputError, match=expected):
            headrace.run(aggregate=bad)


@pytest.mark.parametrize(
    ("window", "aggregates"),
    [
        ({"length": "1min"}, OHLC),
        ({"gap": "3s"}, [*OHLC, "count", "var"]),
        ({"gap": "3s"}, ["median", "first"]),
    ],
)
def test_the_output_of_shuffled_rows_is_that_of_windows(window, aggregates):
    random = np.random.default_rng(2)
    times = pd.to_datetime(random.integers(900, size=900), unit="s")
    rows = pd.DataFrame({"k": random.integers(3, size=900), "t": times, "v": random.random(900)})
    rows.to_parquet("in.parquet")
    trial = headrace.run(
        input={"path": "in.parquet", "key": "k", "time": "t", "values": "v"},
        output={"path": "out.parquet"},
        window=window,
        aggregate=aggregates,
        workers=2,
    )
    assert trial["verified"], trial["error"]
    expected = headrace.windows(rows, **window, key="k", time="t", aggregate=aggregates)
    found = pd.read_parquet("out.parquet")
    pd.testing.assert_frame_equal(found, expected.drop(columns="rows"), check_dtype=False)
