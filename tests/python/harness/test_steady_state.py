"""A trial measures what it says: the steady state, at its rate, on the input as it is."""

import math
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from harness_support import points_of

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")

PAGE_BYTES = 4096
IN_SECONDS = {"path": "in.csv", "key": "k", "values": "v", "time": "t", "time_unit": "s"}


@pytest.mark.parametrize("length", [{"duration": "0.2s"}, {"tuples": 100_000}])
def test_many_workers_touch_their_memory_before_the_clock_starts(length):
    trial = headrace.run(workload="skyline", pattern="win_farm", workers=8, **length)
    assert trial["steady"]
    taken = trial["peak_rss_bytes"] - trial["baseline_rss_bytes"]
    assert trial["minor_faults"] * PAGE_BYTES < taken / 20


@pytest.mark.parametrize("workload", ["sum", "channel", "protocol", "larson", "consume"])
def test_every_kind_of_workload_warms_up_by_itself(workload):
    trial = headrace.run(workload=workload, tuples=5000)
    assert trial["steady"]
    assert trial["tuples_in"] == 5000
    assert trial["warmup_tuples"] > 0
    assert trial["warmup_s"] > 0


def test_kept_results_do_not_depend_on_a_warm_up():
    for name in ["a.csv", "b.csv"]:
        trial = headrace.run(keys=3, tuples=5000, output={"path": name})
        assert trial["steady"] is None
    assert Path("a.csv").read_text() == Path("b.csv").read_text()


def test_a_warm_up_is_refused_where_a_file_is_read_once():
    Path("in.csv").write_text("v\n1\n2\n3\n")
    keys = {"input": {"path": "in.csv", "values": "v"}, "window": {"length": 2}, "repeats": 1}
    with pytest.raises(headrace.InputError, match=r"warmup is swept.*once"):
        headrace.sweep(warmup=["0s", "5s"], **keys)
    trials = headrace.sweep(warmup=["0s", "30ms"], tuples=10, rate="1k", **keys)
    assert trials.groupby("warmup")["warmup_s"].min()[0.03] >= 0.03


def test_a_trial_too_short_to_show_its_backlog_does_not_claim_to_keep_up():
    skyline = {"distribution": "anticorrelated"}
    window = {"length": "20ms", "slide": "10ms"}
    trial = headrace.run(workload="skyline", skyline=skyline, window=window, rate=1e8, tuples=3001)
    assert trial["verified"]
    assert not trial["kept_up"]


@pytest.mark.parametrize("workload", ["consume", "recycle", "channel"])
def test_a_short_trial_uses_no_more_cpu_time_than_its_cpu_has(workload):
    trial = headrace.run(workload=workload, tuples=7, cpus=0)
    assert trial["cpu_s"] <= trial["wall_s"]
    assert trial["cpu_s"] == pytest.approx(trial["user_s"] + trial["system_s"])


@pytest.mark.parametrize("sources", [1, 2, 3])
def test_a_file_has_the_same_late_rows_for_any_number_of_sources(sources):
    Path("in.csv").write_text("k,t,v\na,10,1\nb,1,5\na,11,1\nb,2,5\n")
    trial = headrace.run(
        input=IN_SECONDS, window={"length": "5s", "lateness": "0s"}, sources=sources
    )
    assert (trial["verified"], trial["late_tuples"], trial["results_out"]) == (True, 2, 1)


@pytest.mark.parametrize("seed", range(3))
def test_several_sources_give_the_windows_of_the_rows_that_are_timely_in_the_file(seed):
    random = np.random.default_rng(seed)
    rows = pd.DataFrame({"k": random.choice(list("abcde"), 300), "v": random.integers(0, 99, 300)})
    rows["t"] = np.arange(300) + random.integers(0, 20, 300)
    rows.to_csv("in.csv", index=False)
    timely = rows[rows["t"] >= rows["t"].cummax() - 6]
    expected = timely.groupby(["k", timely["t"] // 25])["v"].sum()

    trial = headrace.run(
        input=IN_SECONDS,
        window={"length": "25s", "lateness": "6s"},
        sources=seed + 2,
        workers=2,
        output={"path": "out.parquet"},
    )
    assert trial["late_tuples"] == len(rows) - len(timely) > 0
    assert list(pd.read_parquet("out.parquet").sort_values(["k", "start"])["sum"]) == list(expected)


def test_several_sources_replay_by_one_clock():
    Path("in.csv").write_text("k,t,v\na,0,1\na,1,1\nb,100,1\nb,101,1\n")
    trial = headrace.run(
        input=IN_SECONDS, window={"length": "5s"}, sources=2, rate="replay", speedup=1000
    )
    assert trial["wall_s"] >= 0.101  # The last row is not due before.


def test_each_source_reads_as_much_memory_as_a_lone_one():
    one, four = (headrace.run(workload="ysb", sources=each, tuples=300_000) for each in (1, 4))
    assert four["verified"]
    lap_bytes = 48 * 2**20
    assert four["baseline_rss_bytes"] - one["baseline_rss_bytes"] >= 4 * lap_bytes
    assert four["peak_rss_bytes"] >= four["baseline_rss_bytes"]


def test_windows_with_gaps_are_filled_beyond_their_lateness():
    window = {"length": "97us", "slide": "100us", "lateness": "50ms"}
    assert headrace.run(keys=1, window=window, tuples=5000)["results_out"] == 50


@pytest.mark.parametrize(
    "keys",
    [
        {"keys": 1, "window": {"length": "97us", "slide": "100us", "lateness": "50ms"}},
        {"keys": 1, "window": {"length": "1ms"}, "sources": 2},
        {"keys": 50, "window": {"length": 40_000, "slide": 20_000}},
        {"input": IN_SECONDS, "window": {"length": "10s"}},
    ],
)
def test_the_advice_on_too_few_tuples_works_when_followed(keys):
    # Nearly all rows lie in one window.
    Path("in.csv").write_text("k,t,v\n" + "a,1,1\n" * 2000 + "a,50,1\na,99,1\n")
    short = headrace.run(tuples=1, **keys)
    assert short["status"] == "failed"
    advised = int(re.search(r"at least (\d+) tuples", short["error"])[1])
    assert headrace.run(tuples=advised, **keys)["status"] == "ok"


def test_the_default_channels_of_a_win_farm_hold_a_slide_for_each_other_replica():
    points = points_of("workload=skyline", "workers=2,64")
    assert [point["capacity"] for point in points] == [64, math.ceil(63 * 3000 / 1024)]
    assert points_of("workload=skyline", "workers=64", "capacity=8")[0]["capacity"] == 8
