"""A limit is met or missed only where the trials show it."""

import json
import math
import re
from pathlib import Path

import numpy as np
import pytest
from deciding.given_trials import judged, point, resumed, run_of
from harness_support import TINY, edit_json, headrace_in_process, hide_libraries, undrawn

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")


@pytest.mark.parametrize(
    ("odd", "outcome", "said"),
    [
        ("{lookup.table: cuckoo}", "cannot tell", "variant=odd: unavailable .*libcuckoo"),
        ("{allocator: slab}", "pass", "Passed over.*variant=odd: unsupported"),
    ],
)
def test_a_limit_passes_over_what_is_unsupported_but_not_what_is_unavailable(
    odd, outcome, said, monkeypatch, capsys
):
    hide_libraries(monkeypatch)
    Path("study.yaml").write_text(f"variants: {{usual: {{}}, odd: {odd}}}")
    headrace.sweep("study.yaml", workload="lookup", lookup={"entries": 10}, tuples=100, out="run")
    make_sound("run")
    assert headrace.resume("run", require="tuples_in>1").attrs["outcome"] == outcome
    assert re.search(said, capsys.readouterr().err)


@pytest.mark.parametrize(
    ("values", "limit", "outcome"),
    [
        ([1, 2, 3, 4, 5, 6], "<=6", "pass"),
        ([1, 2, 3, 4, 5, 6], "<6", "cannot tell"),
        ([1, 2, 3, 4, 5, 6], "<=1", "cannot tell"),
        ([1, 2, 3, 4, 5, 6], "<1", "fail"),
        ([1, 2, 3, 4, 5, 6], ">6", "fail"),
        ([0, 2, 3, 4, 5, 6, 7, 8, 900], "<9", "pass"),
        ([0] * 6, "<=0", "pass"),
        ([0] * 6, ">0", "fail"),
        ([100, 101, 102, 103, 104], "<1000", "cannot tell"),
        ([100, 101, 102], "<10", "fail"),
        ([20, 900], "<10", "cannot tell"),
        ([900], "<10", "cannot tell"),
    ],
)
def test_a_limit_is_decided_only_by_an_interval_on_one_side_of_it(values, limit, outcome):
    trials = point(len(values), latency_p99_us=values)
    assert judged(trials, f"latency_p99_us{limit}")[0] == outcome


def test_a_limit_at_the_true_median_is_seldom_decided():
    random = np.random.default_rng(3)
    counts = [2, 3, 6, 9, 20] * 40
    trials = run_of(
        *(
            point(count, seed=seed, latency_p99_us=random.lognormal(math.log(200), 0.5, count))
            for seed, count in enumerate(counts)
        )
    )
    trials.attrs["axes"] = {"seed": range(len(counts))}
    undecided = [text for text in resumed(trials).attrs["missed"] if "is open" in text]
    assert 0.93 * len(counts) <= len(undecided) <= len(counts)


def test_a_limit_on_dropped_tuples_says_how_far_a_trace_may_be_missed():
    trials = point(rate="trace", kept_up=False, dropped_tuples=50)
    assert judged(trials)[0] == "fail"
    assert judged(trials, "dropped_tuples<100")[0] == "pass"
    assert judged(trials, "dropped_tuples<10")[0] == "fail"


def make_sound(folder):
    for path in Path(folder).glob("trials/*"):
        columns = json.loads(path.read_text())["columns"]
        edit_json(path, columns=columns | {"disturbed": False, "steady": None})


def test_a_rate_that_is_not_held_fails_whatever_the_limit():
    keys = {"keys": 4, "pattern": "seq", "rate": "100000M", "duration": "50ms", "repeats": 1}
    trials = headrace.sweep(**keys, require="latency_p99_us<1000s")
    assert trials.attrs["outcome"] == "fail"
    assert "held in 0 of 1" in trials.attrs["missed"][0]


def test_resume_holds_a_run_to_the_limits_that_it_began_with(monkeypatch):
    monkeypatch.setenv("HEADRACE_SYSFS", str(Path.cwd()))
    trials = headrace.sweep(undrawn(), **TINY, pattern="seq", out="run", require="power_w<1000")
    assert trials.attrs["outcome"] == "cannot tell"
    make_sound("run")
    ended = headrace_in_process("resume", "run")
    assert (ended.returncode, "estimate" in ended.stderr) == (3, True)
    outcomes = [
        headrace.resume("run", require=f"tuples_in{relation}2000").attrs["outcome"]
        for relation in (">=", ">")
    ]
    assert outcomes == ["pass", "fail"]
    again = headrace.sweep("run/experiment.yaml", repeats=1)
    assert "power_w<1000" in again.attrs["missed"][0]


@pytest.mark.usefixtures("no_pictures")
def test_a_program_is_held_to_limits():
    trials = headrace.exec(["true"], allocator="own", out="run", require="wall_s>100")
    assert trials.attrs["outcome"] != "pass"
    make_sound("run")
    arguments = ["exec", "allocator=own", "--out", "run", "--require", "wall_s>100", "--", "true"]
    assert headrace_in_process(*arguments).returncode == 1
    assert headrace.resume("run", require="wall_s<100").attrs["outcome"] == "pass"
