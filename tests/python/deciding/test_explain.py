"""The graph of a setting, its bottleneck and its ceiling."""

import json
from pathlib import Path

import pandas as pd
import pytest
from harness_support import TINY, TINY_ARGUMENTS, edit_json, headrace_command

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def explain_with_costs(costs_ns, capsys, **keys):
    """Explain a real run whose threads' times were replaced by known ones."""
    headrace.sweep(**keys, repeats=1, out="run")
    (path,) = Path("run/trials").iterdir()
    trial = json.loads(path.read_text())
    for thread, cost_ns in zip(trial["details"]["threads"], costs_ns, strict=True):
        work_s = cost_ns * trial["columns"]["tuples_in"] / 1e9
        # It spins while it waits, and that is not work.
        thread |= {"busy_s": work_s, "idle_s": 3 * work_s, "blocked_s": 0, "cpu_s": 4 * work_s}
    edit_json(path, details=trial["details"])
    threads = headrace.explain(**keys, repeats=1, out="run")
    return threads, " ".join(capsys.readouterr().out.split())


def test_the_ceiling_follows_from_the_costliest_serial_thread(capsys):
    keys = TINY | {"pattern": "win_farm", "workers": 2, "chain": False, "evaluation": "whole"}
    threads, text = explain_with_costs([5, 10, 90, 98, 2, 1], capsys, **keys)
    names = ["source", "emitter", "worker0", "worker1", "collector", "sink"]
    assert list(threads["nodes"]) == names
    assert list(threads["sends_to"]) == [(1,), (2, 3), (4,), (4,), (5,), ()]
    assert list(threads["nodes"][~threads["serial"]]) == ["worker0", "worker1"]
    assert list(threads["nodes"][threads["bottleneck"]]) == ["worker1"]
    assert list(threads["busy"]) == pytest.approx([0.25] * 6)
    assert threads.attrs["ceiling_per_s"] == pytest.approx(100e6)
    assert threads.attrs["workers_at_ceiling"] == 20
    for part in (
        "Bottleneck: worker1",
        "Predicted upper bound",
        "About 20 workers",
        "Try workers=4",
    ):
        assert part in text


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
    ended = headrace_command("explain", *TINY_ARGUMENTS, "repeats=1", "--out", "run")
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
