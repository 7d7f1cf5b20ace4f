"""Random arrivals, the graph's own CPU time, and latency from a window's end."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from harness_support import headrace_in_process, points_of, ran, undrawn
from report.folders import page_of, words

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")
ONE_CPU = max(os.sched_getaffinity(0))
SMALL = {"keys": 4, "window.length": 20}


def verified(**keys):
    trial = headrace.run(**keys)
    ran(pd.DataFrame([trial]))
    assert trial["verified"], trial["error"]
    return trial


def test_arrivals_apply_to_a_set_rate_and_a_size_to_bursts():
    points = points_of("rate=max,replay,trace,1k", "arrivals=poisson,bursts", "burst.size=5")
    assert [(point.get("arrivals"), point.get("burst.size")) for point in points] == [
        *[(None, None)] * 3,
        ("poisson", None),
        ("bursts", 5),
    ]


def test_the_timeline_of_bursts_offers_whole_bursts_and_the_mean_rate():
    keys = SMALL | {"burst.size": 50, "timeline.interval": "5ms", "sources": 2}
    trials = headrace.sweep(**keys, rate="10k", tuples=2000, arrivals="bursts", repeats=1)
    samples = headrace.timeline(ran(trials))
    offered = np.round(samples["offered_per_s"] * np.diff(samples["time_s"], prepend=0))
    assert offered.sum() == trials["tuples_in"][0] == 2000
    assert (offered % 50 != 0).sum() <= 2  # Each source's last burst is what is left.
    assert trials["wall_s"][0] >= 0.2


def test_a_search_finds_a_rate_of_random_arrivals():
    trial = verified(**SMALL, rate="sustainable", arrivals="poisson", duration="20ms")
    assert trial["tuples_in"] == pytest.approx(trial["sustainable_low_per_s"] * 0.02, abs=2)


@pytest.mark.parametrize(
    "keys",
    [
        {"rate": "2k", "pacing": "spin", "timeline.interval": "1ms", "cpus": ONE_CPU},
        {"rate": "2k", "arrivals": "poisson"},
        {"rate": "trace", "trace.peak": "4k", "pacing": "spin"},
    ],
    ids=str,
)
def test_a_light_graph_on_the_sources_thread_has_little_of_its_cpu_time(keys):
    trial = verified(**SMALL, **keys, pattern="seq", duration="150ms")
    assert 0 < trial["graph_cpu_s"] < trial["source_cpu_s"] / 2


def test_a_heavy_graph_on_the_sources_thread_has_most_of_its_cpu_time():
    window = {"length": 2000, "slide": 1}
    trial = verified(
        pattern="seq", keys=1, window=window, aggregate="median", evaluation="whole",
        rate="10k", tuples=1000,
    )  # fmt: skip
    assert trial["cpu_s"] / 4 < trial["graph_cpu_s"] < trial["cpu_s"]


def test_a_worker_that_spins_counts_and_sources_that_spin_do_not():
    trial = verified(**SMALL, sources=2, rate="1k", pacing="spin", wait="spin", duration="150ms")
    others_s = trial["cpu_s"] - trial["source_cpu_s"]
    assert trial["graph_cpu_s"] == pytest.approx(others_s, abs=trial["source_cpu_s"] / 4)


@pytest.mark.usefixtures("shared_cache")
def test_tbb_has_both_a_graph_cpu_time_and_a_window_latency():
    trial = verified(
        workload="ysb", runtime="tbb", workers=2, window={"length": "1ms"},
        rate="2k", pacing="spin", arrivals="poisson", tuples=300,
    )  # fmt: skip
    assert 0 < trial["graph_cpu_s"] < trial["cpu_s"] / 2
    assert trial["window_latency_p50_us"] >= trial["latency_p50_us"]


def test_flat_out_there_is_neither():
    trial = verified(keys=1, window={"length": "1ms"}, tuples=10_000)
    assert (trial["graph_cpu_s"], trial["window_latency_p50_us"]) == (None, None)


@pytest.mark.parametrize(
    "keys",
    [
        {"rate": "replay", "speedup": 100, "pattern": "seq"},
        {"rate": "replay", "speedup": 100, "pattern": "pane_farm", "sources": 2},
        {"rate": 10, "pattern": "win_mapreduce", "workers": 2},
    ],
    ids=str,
)
def test_a_windows_latency_includes_the_wait_for_the_tuple_that_fires_it(keys):
    # Each window ends 9 s of event time, and so 90 ms, before the next row.
    Path("in.csv").write_text("t,k,v\n0,a,1\n10,b,1\n20,a,1\n30,b,1\n")
    source = {"path": "in.csv", "key": "k", "values": "v", "time": "t", "time_unit": "s"}
    trial = verified(input=source, window={"length": "1s"}, **keys)
    # Of two sources, the one that is behind has its next row 10 s later still.
    wait_us = 190_000 if "sources" in keys else 90_000
    longest_us = wait_us + trial["latency_max_us"]
    assert 0.99 * wait_us <= trial["window_latency_p50_us"] <= 1.01 * longest_us


def test_count_windows_have_no_end_in_time():
    assert verified(**SMALL, rate="1M", tuples=1000)["window_latency_p50_us"] is None


def test_tables_and_rankings_of_wait_policies_show_transit_and_graph_cpu_time():
    keys = SMALL | {"rate": "2k", "tuples": 200, "repeats": 1, "retries": 0}
    trials = ran(headrace.sweep(undrawn(), **keys, wait=["block", "futex"], out="waits"))
    headings = headrace_in_process("show", "waits").stdout.split("\n\n")[1].splitlines()[0]
    assert {"transit", "CPU"} <= set(headings.split())
    page = page_of(Path("waits"))
    # Once as a column, and once as a ranking unless a busy machine made both miss their rate.
    times = 2 if trials["kept_up"].ne(False).any() else 1
    assert words(page).count("Median transit time") == words(page).count("Graph CPU time") == times
