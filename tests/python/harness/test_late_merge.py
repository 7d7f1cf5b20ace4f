"""late_merge gives the results of seq, or says why it cannot."""

import itertools

import numpy as np
import pandas as pd
import pytest
from harness_support import TINY, forecast_of, points_of
from listed import AGGREGATES

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")

WORKERS = (1, 2, 7)
BY_COUNT = {"length": 20, "slide": 6}
BY_TIME = {"length": "50ms", "slide": "15ms"}
NEXMARK = {"time_step": "5ms", "tuples": 14_000}
BOTH_KINDS = pytest.mark.parametrize("window", [BY_COUNT, BY_TIME], ids=["count", "time"])


@pytest.fixture
def events(in_tmp_path):
    """Five keys of unlike weights, in some disorder, with equal times and a long pause."""
    random, rows = np.random.default_rng(1), np.arange(3000)
    columns = {
        "id": random.choice(list("abcde"), len(rows), p=[0.6, 0.2, 0.1, 0.09, 0.01]),
        "at": rows // 3 + random.integers(12, size=len(rows)) + 400 * (rows > 2000),
        "value": random.normal(size=len(rows)),
    }
    pd.DataFrame(columns).to_parquet("events.parquet")
    times = {"time": "at", "time_unit": "ms"}
    return {"path": "events.parquet", "key": "id", "values": "value", **times}


def outcome_of(**keys):
    trial = headrace.run(**keys, output={"path": "out.parquet"})
    assert trial["verified"], (keys, trial["error"])
    return trial, pd.read_parquet("out.parquet")


def assert_same_rows(actual, expected):
    assert len(expected) > 0
    pd.testing.assert_frame_equal(actual, expected[actual.columns], rtol=1e-9, atol=1e-12)


def assert_as_seq(*counts, **keys):
    alone, expected = outcome_of(pattern="seq", **keys)
    for workers in counts:
        trial, rows = outcome_of(pattern="late_merge", workers=workers, **keys)
        assert_same_rows(rows, expected)
        assert trial.fillna(0)["late_tuples"] == alone.fillna(0)["late_tuples"]
    return alone


@BOTH_KINDS
def test_every_aggregate_alone_and_all_at_once(window, events):
    keys = {"input": events, "window": window}
    _, expected = outcome_of(pattern="seq", aggregate=AGGREGATES, **keys)
    cases = [*zip(AGGREGATES, itertools.cycle((2, 7))), *((AGGREGATES, each) for each in WORKERS)]
    for aggregate, workers in cases:
        trial, rows = outcome_of(pattern="late_merge", workers=workers, aggregate=aggregate, **keys)
        assert_same_rows(rows, expected)
        assert trial["threads"] == workers


@BOTH_KINDS
@pytest.mark.parametrize("evaluation", ["incremental", "whole"])
def test_every_evaluation(evaluation, window, events):
    assert_as_seq(7, input=events, window=window, evaluation=evaluation, batch=5)


@pytest.mark.parametrize("lateness", ["0s", "4ms"])
def test_the_same_rows_are_late(lateness, events):
    alone = assert_as_seq(2, 7, input=events, window=BY_TIME | {"lateness": lateness})
    assert alone["late_tuples"] > 100


@pytest.mark.parametrize(
    "keys",
    [
        {"window": {"length": "10ms", "slide": "35ms"}, "batch": 1},
        {"window": BY_TIME, "chain": False},
        {"window": BY_TIME, "rate": "replay", "speedup": 50},
        {"window": BY_TIME, "rate": "100k", "arrivals": "poisson"},
        {"window": BY_COUNT, "rate": "100k"},
    ],
    ids=["gaps between windows", "unchained", "replay", "poisson", "even"],
)
def test_other_ways_to_send_a_file(keys, events):
    assert_as_seq(7, input=events, **keys)


@BOTH_KINDS
def test_a_file_without_keys(window, events):
    assert_as_seq(2, input=events | {"key": None}, window=window)


@pytest.mark.parametrize(
    "keys",
    [
        {"workload": "sum", "keys": 5, "window": BY_COUNT},
        {"workload": "sum", "keys": 1, "window": {"length": "200us", "slide": "50us"}},
        {"workload": "ysb", "window": {"length": "1ms"}},
        {"workload": "skyline", "window": {"length": "2ms", "slide": "1ms"}},
        {"workload": "algotrader", "keys": 9, "window": BY_COUNT, "algotrader.fit_points": 4},
    ],
    ids=lambda keys: keys["workload"],
)
def test_generated_input_gives_the_rows_of_seq_with_as_many_sources(keys):
    _, expected = outcome_of(pattern="seq", sources=7, tuples=8000, **keys)
    assert_same_rows(outcome_of(pattern="late_merge", workers=7, tuples=8000, **keys)[1], expected)


@pytest.mark.parametrize("keys", [{"workload": "ysb", "window.length": "10ms"}, {"keys": 5}])
def test_trials_take_turns_and_time_their_results_at_a_set_rate(keys):
    axes = {"workers": [1, 2], "rate": ["max", "1M"]}
    trials = headrace.sweep(pattern="late_merge", **keys, **axes, duration="40ms", repeats=1)
    assert trials["verified"].all(), list(trials["error"])
    assert (trials["latency_samples"][trials["rate"] != "max"] > 0).all()


@pytest.mark.parametrize("query", ["q5", "q7", "q8"])
def test_the_queries_of_nexmark_that_have_windows(query):
    assert_as_seq(*WORKERS, workload="nexmark", nexmark={"query": query}, **NEXMARK)


@pytest.mark.parametrize(
    "keys",
    [
        {"workload": "wordcount", "keys": 9, "tuples": 6000},
        {"workload": "fraud", "keys": 9, "tuples": 6000},
        {"workload": "nexmark", "nexmark.query": "q3", **NEXMARK},
        {"workload": "spike", "input": {"path": "events.parquet", "key": "id", "values": "value"}},
    ],
    ids=lambda keys: keys["workload"],
)
@pytest.mark.usefixtures("events")
def test_applications_give_the_same_results_from_several_sources(keys):
    _, expected = outcome_of(pattern="seq", **keys)
    assert_same_rows(outcome_of(sources=3, workers=2, **keys)[1], expected)


def test_sources_and_the_keys_of_channels_do_not_apply(capsys):
    farm_1, farm_2, late = points_of("pattern=key_farm,late_merge", "sources=1,2", "workers=2")
    assert (farm_1["sources"], farm_2["sources"], late["workers"]) == (1, 2, 2)
    assert not late.keys() & {"sources", "wait", "capacity", "ownership", "ordered", "fusion"}
    assert "ignored" not in capsys.readouterr().err

    points_of("pattern=late_merge", "sources=4")
    assert "sources is ignored" in capsys.readouterr().err
    with pytest.raises(headrace.InputError, match=r"sources is swept.*late_merge"):
        points_of("pattern=late_merge", "sources=1,2")
    assert "wait" in points_of("pattern=late_merge", "chain=false")[0]


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ("window.gap=1ms", "session"),
        ("workload=algotrader window.length=1s", "split"),
        ("workload=spike", "has none"),
        ("workload=nexmark nexmark.query=q11", "session"),
        *((f"workload=ysb runtime={peer}", peer) for peer in ("tbb", "flink", "storm")),
    ],
)
def test_what_cannot_be_merged_late_is_unsupported(keys, reason):
    status, said = forecast_of("pattern=late_merge", "workers=2", *keys.split())
    assert status == "unsupported"
    assert reason in said.lower()


def test_there_are_no_more_workers_than_there_can_be_sources():
    with pytest.raises(headrace.InputError, match="256"):
        headrace.run(**TINY, pattern="late_merge", workers=257)
