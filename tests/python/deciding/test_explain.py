"""The graph of a setting, its bottleneck and its ceiling."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
from harness_support import TINY, TINY_ARGUMENTS, edit_json, headrace_in_process

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")


SOUND = {"wall_s": 1.0, "results_out": 1000, "throughput_per_s": 1e6, "steady": True}
SOUND |= dict.fromkeys(["oversubscribed", "disturbed", "mixed_cores", "shared_cores"], False)
FARM = TINY | {"pattern": "win_farm", "workers": 2, "chain": False, "evaluation": "whole"}
ALONE = TINY | {"pattern": "seq"}


def explain_with_costs(costs_ns, capsys, columns=(), starved=(), **keys):
    """Explain a real run whose threads' times were replaced by known ones."""
    headrace.sweep(**keys, repeats=1, out="run")
    for path in Path("run/trials").iterdir():
        trial = json.loads(path.read_text())
        threads = trial["details"]["threads"]
        for thread, cost_ns in zip(threads, costs_ns, strict=True):
            work_s = cost_ns * trial["columns"]["tuples_in"] / 1e9
            # It spins for a third of its waits, and that is not work.
            thread |= {"busy_s": work_s, "idle_s": 0, "blocked_s": 0, "cpu_s": 2 * work_s}
            thread["idle_s" if thread["name"] in starved else "blocked_s"] = 3 * work_s
        edit_json(path, details=trial["details"], columns=trial["columns"] | SOUND | dict(columns))
    threads = headrace.explain(**keys, repeats=1, out="run")
    return threads, " ".join(capsys.readouterr().out.split())


def test_the_ceiling_follows_from_the_costliest_serial_thread_that_has_its_input(capsys):
    threads, text = explain_with_costs([5, 10, 90, 98, 2, 40], capsys, starved=["sink"], **FARM)
    names = ["source", "emitter", "worker0", "worker1", "collector", "sink"]
    assert list(threads["nodes"]) == names
    assert list(threads["sends_to"]) == [(1,), (2, 3), (4,), (4,), (5,), ()]
    assert list(threads["nodes"][~threads["serial"]]) == ["worker0", "worker1"]
    assert list(threads["nodes"][threads["bottleneck"]]) == ["worker1"]
    assert list(threads["busy"]) == pytest.approx([0.5] * 6)
    assert list(threads["working"]) == pytest.approx([0.25] * 6)
    assert threads.attrs["ceiling_per_s"] == pytest.approx(100e6)
    assert threads.attrs["workers_at_ceiling"] == 20
    for part in (
        "Bottleneck: worker1",
        "Predicted upper bound",
        "About 20 workers",
        "Try workers=4",
    ):
        assert part in text


@pytest.mark.parametrize(
    ("keys", "columns", "reason"),
    [
        ({"rate": "200k"}, {}, "rate=max"),
        ({"rate": "900M"}, {}, "rate=max"),
        ({}, {"oversubscribed": True}, "sleeps and wakes"),
        ({}, {"shared_cores": True}, "share one"),
        ({}, {"disturbed": True}, "quiet machine"),
        ({}, {"steady": False}, "steady state"),
        ({}, {"results_out": 3}, "3 results"),
        ({}, {"wall_s": 0.001}, "too short"),
    ],
)
def test_costs_that_may_be_too_high_give_no_ceiling(keys, columns, reason, capsys):
    threads, text = explain_with_costs([10], capsys, columns, **ALONE, **keys)
    assert threads.attrs["ceiling_per_s"] is None
    assert reason in text
    assert "upper bound" not in text


def test_a_source_that_waits_for_the_graph_to_drain_still_sets_the_ceiling(capsys):
    threads, _ = explain_with_costs([10, 50], capsys, starved=["source + emitter"], **TINY)
    assert threads.attrs["ceiling_per_s"] == pytest.approx(100e6)


def test_the_ceiling_is_not_below_a_measured_throughput(capsys):
    threads, _ = explain_with_costs([10], capsys, {"throughput_per_s": 101e6}, **ALONE)
    assert threads.attrs["ceiling_per_s"] == 101e6


def test_a_paced_thread_is_as_busy_as_cpu_share_says():
    threads = headrace.explain(pattern="seq", rate="200k", duration="0.3s", repeats=1, out="run")
    cpu_share = headrace.load("run")["cpu_share"].iloc[-1]
    assert threads["busy"].item() == pytest.approx(cpu_share, abs=0.1)
    assert threads["working"].item() < threads["busy"].item()


@pytest.mark.parametrize(
    ("keys", "advised"),
    [
        ({"workers": 2}, 3),
        ({"workers": 3, "keys": 2}, 2),
        ({"workers": 2, "keys": 1, "window.length": "20us", "window.slide": "5us"}, 3),
        ({"workers": 2, "keys": 1}, None),
        ({"workers": 2, "window.length": None, "window.slide": None, "window.gap": "5us"}, None),
    ],
)
def test_late_merge_is_advised_against_the_source_where_it_would_help(keys, advised, capsys):
    _, text = explain_with_costs([50, *[9] * keys["workers"]], capsys, **TINY | keys)
    assert "Bottleneck: source + emitter" in text
    assert re.findall(r"pattern=late_merge workers=(\d+)", text) == [str(advised)] * bool(advised)


def test_late_merge_has_no_serial_thread_and_so_no_ceiling(capsys):
    threads, text = explain_with_costs([9, 10], capsys, **TINY, pattern="late_merge", workers=2)
    assert threads.attrs["ceiling_per_s"] is None
    assert "no thread is serial" in text
    assert re.findall(r"Try (\S+):", text) == ["workers=4"]


def test_more_workers_are_not_advised_where_they_add_work(capsys):
    keys = {"workload": "multicast", "ownership": "copy", "workers": 12, "tuples": 2000}
    threads, text = explain_with_costs([80, *[9] * 12], capsys, **keys)
    assert threads.attrs["workers_at_ceiling"] is None
    assert "Bottleneck: source + emitter" in text
    assert "Try ownership=wrapper" in text
    assert "Try workers" not in text
    assert "worker (costliest of 12)" in text


@pytest.mark.parametrize(
    ("keys", "divided"),
    [
        ({"pattern": "seq", **TINY}, 0),
        ({"pattern": "pane_farm", "workers": 3, **TINY}, 3),
        ({"pattern": "win_mapreduce", "workers": 2, "sources": 2, **TINY}, 2),
        ({"pattern": "key_farm.pane_farm", "workers": 2, **TINY}, 4),
        ({"pattern": "key_farm", "workers": 3, **TINY}, 3),
        ({"pattern": "late_merge", "workers": 7, **TINY}, 7),
        ({"pattern": "late_merge", "workers": 2, "chain": False, **TINY}, 2),
        ({"workload": "ring", "workers": 3, "tuples": 2000}, 0),
        ({"workload": "protocol", "workers": 2, "tuples": 2000}, 2),
    ],
)
def test_each_row_is_a_thread_that_ran(keys, divided):
    threads = headrace.explain(**keys, repeats=1, out="run")
    (path,) = Path("run/trials").iterdir()
    measured = json.loads(path.read_text())["details"]["threads"]
    assert list(threads["nodes"]) == [thread["name"] for thread in measured]
    assert (~threads["serial"]).sum() == divided
    assert threads["busy"].between(0, 1).all()


def test_the_command_prints_the_graph_and_writes_its_picture():
    ended = headrace_in_process("explain", *TINY_ARGUMENTS, "repeats=1", "--out", "run")
    assert ended.returncode == 0
    assert "<- bottleneck" in ended.stdout
    assert "source + emitter" in Path("run/graph.svg").read_text()
    assert len(pd.read_csv("run/graph.csv")) == 2


@pytest.mark.parametrize(
    "keys", [{"workload": "larson"}, {"workload": "ysb", "runtime": "tbb"}, {"workers": [1, 2]}]
)
def test_what_has_no_one_graph_is_refused(keys):
    with pytest.raises(headrace.InputError):
        headrace.explain(**keys, out="run")
    assert not Path("run").exists()
