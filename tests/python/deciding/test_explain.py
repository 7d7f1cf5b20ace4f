"""The graph of a setting, its bottleneck and its prediction."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
from harness_support import TINY, TINY_ARGUMENTS, edit_json, headrace_in_process

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")


FARM = TINY | {"pattern": "win_farm", "workers": 2, "chain": False, "evaluation": "whole"}
ALONE = TINY | {"pattern": "seq"}


def explain_with_costs(costs_ns, capsys, lock_ns=0, **keys):
    """Explain a real run whose threads' times were replaced by known ones."""
    keys |= {"predict.cores": 64, "repeats": 1, "out": "run"}
    headrace.sweep(**keys)
    for path in Path("run/trials").iterdir():
        trial = json.loads(path.read_text())
        details, tuples = trial["details"], trial["columns"]["tuples_in"]
        work = [cost_ns * tuples / 1e9 for cost_ns in costs_ns]
        for thread, work_s in zip(details["threads"], work, strict=True):
            # It spins for a third of its waits, and that is not work.
            thread |= {"busy_s": work_s, "idle_s": 0, "blocked_s": 3 * work_s, "cpu_s": 2 * work_s}
        details["work"] |= {"work_s": work, "excess": [1] * len(work)}
        details |= {"lock": {"work_s": [lock_ns * tuples / 1e9]}, "crossing": {}}
        edit_json(path, details=details)
    threads = headrace.explain(**keys)
    return threads, " ".join(capsys.readouterr().out.split())


@pytest.mark.usefixtures("no_pictures")
def test_more_workers_gain_until_the_costliest_serial_thread_is_the_limit(capsys):
    threads, text = explain_with_costs([5, 10, 90, 98, 2, 4], capsys, **FARM)
    names = ["source", "emitter", "worker0", "worker1", "collector", "sink"]
    assert list(threads["nodes"]) == names
    assert list(threads["sends_to"]) == [(1,), (2, 3), (4,), (4,), (5,), ()]
    assert list(threads["nodes"][~threads["serial"]]) == ["worker0", "worker1"]
    assert list(threads["nodes"][threads["bottleneck"]]) == ["worker1"]
    assert list(threads["busy"]) == pytest.approx([0.5] * 6)
    assert list(threads["working"]) == pytest.approx([0.25] * 6)
    assert threads.attrs["ceiling_per_s"] == pytest.approx(100e6)
    assert threads.attrs["workers_at_ceiling"] == 19
    for part in ("Bottleneck: worker1", "Predicted for 64 cores", "about 19", "Try workers=4"):
        assert part in text


@pytest.mark.parametrize(("keys", "cores"), [({}, 6), ({"predict.cores": 3}, 3)])
@pytest.mark.usefixtures("no_pictures")
def test_the_prediction_is_for_a_core_a_thread_unless_it_is_told(keys, cores, capsys):
    found = headrace.explain(**FARM, **keys, repeats=1, out="run").attrs
    (trial,) = headrace.load("run").to_dict("records")
    assert trial["predict.cores"] == cores
    for name in ("predicted_throughput_per_s", "predicted_bottleneck"):
        assert found[name] == trial[name]
    assert f"Predicted for {cores} cores, not measured" in capsys.readouterr().out


@pytest.mark.usefixtures("no_pictures")
def test_a_paced_setting_is_told_its_cores_and_no_ceiling(capsys):
    threads, text = explain_with_costs([10], capsys, **ALONE, rate="20k")
    assert threads.attrs["ceiling_per_s"] is None
    assert "1 core would keep up" in text


@pytest.mark.usefixtures("no_pictures")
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
@pytest.mark.usefixtures("no_pictures")
def test_late_merge_is_advised_against_the_source_where_it_would_help(keys, advised, capsys):
    _, text = explain_with_costs([50, *[9] * keys["workers"]], capsys, **TINY | keys)
    assert "Bottleneck: source + emitter" in text
    assert re.findall(r"pattern=late_merge workers=(\d+)", text) == [str(advised)] * bool(advised)


@pytest.mark.usefixtures("no_pictures")
def test_late_merge_has_no_serial_thread_but_its_lock(capsys):
    threads, text = explain_with_costs([9, 10], capsys, 2, **TINY, pattern="late_merge", workers=2)
    assert threads.attrs["ceiling_per_s"] == pytest.approx(500e6)
    assert "up to about 10" in text
    assert re.findall(r"Try (\S+):", text) == ["workers=4"]


@pytest.mark.usefixtures("no_pictures")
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
@pytest.mark.usefixtures("no_pictures")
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
