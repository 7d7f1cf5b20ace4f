"""A comparison passes only what it has shown, and treats flawed trials as a limit does."""

import math
import shutil
from pathlib import Path

import numpy as np
import pytest
from deciding.given_trials import PACED, SPREAD, gate, judged, plant, point, run_of, some
from harness_support import headrace_in_process
from report.folders import store_run

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")


# What is wrong with the trials, the outcome of any gate, and what it must say.
FLAWS = [
    ({}, "pass", ""),
    ({"status": some(4, "failed", "ok")}, "fail", "4 of 6 trials failed"),
    ({"count": 12, "status": some(1, "timeout", "ok", 12)}, "fail", "1 of 12 trials timed out"),
    ({"count": 1}, "cannot tell", "trials that count"),
    ({"kept_up": some(4, False, True)}, "fail", "held in 2 of 6"),
    ({"kept_up": some(3, False, True)}, "cannot tell", "held in 3 of 6"),
    ({"kept_up": some(1, False, True)}, "cannot tell", "held in 5 of 6"),
    ({"kept_up": None}, "cannot tell", "6 too short to tell"),
    ({"dropped_tuples": 5}, "fail", "30 tuples dropped"),
    ({"kept_up": False, "disturbed": True, "disturbed_share": 0.5}, "cannot tell", "disturbed"),
    (
        {"kept_up": False, "disturbed": True, "disturbed_share": 0.5, "throughput_per_s": 9e3},
        "fail",
        "held in 0 of 6",
    ),
    ({"disturbed": True}, "cannot tell", "6 of 6 trials stayed disturbed"),
    ({"disturbed": True, "latency_p99_us": 1e6}, "cannot tell", "stayed disturbed"),
    ({"count": 8, "disturbed": some(2, True, False, 8)}, "pass", "2 of 8 trials stayed disturbed"),
    ({"steady": False}, "cannot tell", "no steady state"),
    ({"latency_p99_us": None}, "cannot tell", "6 of 6 trials had no measured latency_p99_us"),
    ({"count": 9, "latency_p99_us": some(1, math.nan, 100, 9)}, "cannot tell", "1 of 9"),
    ({"count": 9, "latency_p99_us": some(1, math.inf, 100, 9)}, "cannot tell", "1 of 9"),
    ({"latency_p99_us": 1e5 * SPREAD, "kept_up": some(1, False, True)}, "fail", "5 of 6"),
]


@pytest.mark.parametrize(("flaw", "outcome", "said"), FLAWS)
def test_limits_and_comparisons_judge_flawed_trials_alike(flaw, outcome, said):
    trials = point(**PACED | flaw)
    for found, text in (judged(trials), gate(point(**PACED), trials)):
        assert found == outcome
        assert said in text
        assert bool(text) == bool(flaw)


@pytest.mark.parametrize("status", ["unavailable", "unsupported"])
def test_a_comparison_in_which_nothing_ran_cannot_tell(status):
    outcome, text = gate(point(**PACED), point(**PACED, status=status, error="no hoard"))
    assert outcome == "cannot tell"
    assert status in text and "no hoard" in text


@pytest.mark.parametrize("name", ["power_w", "energy_j", "tuples_per_j"])
def test_an_estimate_decides_no_limit_either_way(name):
    def trials(value, source):
        return point(energy_source=source, **{name: value * SPREAD})

    for source, outcomes in {"estimated": ["cannot tell"] * 2, "rapl": ["pass", "fail"]}.items():
        assert [judged(trials(each, source), f"{name}<10")[0] for each in (5, 50)] == outcomes
        worse = 0.5 if name == "tuples_per_j" else 50
        changes = [
            gate(trials(5, source), trials(each, source), metric=name) for each in (5, worse)
        ]
        assert [outcome for outcome, _ in changes] == outcomes
    assert judged(trials(5, "estimated"))[0] == "pass"


def test_unsupported_and_new_points_are_listed_and_passed_over():
    odd = point(workers=2, status="unsupported")
    old = run_of(point(workers=1), odd)
    table = headrace.compare(old, run_of(old, point(1, workers=3)), fail_beyond=5)
    assert list(table["verdict"]) == ["no clear difference", "unsupported", "new"]
    assert table.attrs["outcome"] == "pass"


def test_runs_with_no_point_in_common_do_not_pass():
    old, new = (run_of(point(workers=n), point(workers=n + 1)) for n in (1, 3))
    assert gate(old, new)[0] == gate(old, new.head(0))[0] == "fail"
    assert gate(old.head(0), new)[0] == "cannot tell"
    assert gate(point(), point(**PACED))[0] == "cannot tell"


@pytest.mark.parametrize(
    ("flaw", "outcome"),
    [
        ({"status": "failed"}, "fail"),
        ({"status": "unavailable"}, "cannot tell"),
        ({"kept_up": False}, "cannot tell"),
        ({"latency_p99_us": None}, "cannot tell"),
    ],
)
def test_a_flawed_baseline_passes_nothing(flaw, outcome):
    good = point(**PACED, workers=1)
    old, new = (run_of(good, point(**PACED | each, workers=2)) for each in (flaw, {}))
    found, text = gate(old, new)
    assert (found, "in the old run" in text) == (outcome, True)


def test_each_point_is_compared_on_the_metric_that_suits_it():
    def trials(speed, latency):
        return run_of(
            point(throughput_per_s=speed * SPREAD),
            point(**PACED, latency_p99_us=latency * SPREAD),
            point(rate="sustainable", kept_up=False, sustainable_low_per_s=5e5 * SPREAD),
        )

    table = headrace.compare(trials(1e6, 10), trials(1e5, 1e4), fail_beyond=5).set_index("rate")
    found = {rate: (row.metric, row.outcome) for rate, row in table.iterrows()}
    assert found == {
        "max": ("throughput_per_s", "fail"),
        100_000: ("latency_p99_us", "fail"),
        "sustainable": ("sustainable_low_per_s", "pass"),
    }
    assert list(table["ratio"][["max", 100_000]]) == pytest.approx([0.1, 1000])


@pytest.mark.parametrize(
    ("name", "old", "new", "ratio", "outcome"),
    [
        ("throughput_per_s", 100 * SPREAD, 0.0, 0, "fail"),
        ("throughput_per_s", 100 * SPREAD, some(1, 0, 100), 1, "cannot tell"),
        ("throughput_per_s", 100 * SPREAD, some(5, 0, 100), 0, "fail"),
        ("system_s", 0.0, 0.0, 1, "pass"),
        ("system_s", 0.0, SPREAD, math.inf, "fail"),
        ("system_s", SPREAD, 0.0, 0, "pass"),
        ("late_tuples", 0, 1, math.inf, "fail"),
        ("late_tuples", 0, some(1, 9, 0), 1, "cannot tell"),
        ("peak_total_rss_bytes", 100, 50, 0.5, "pass"),
    ],
)
def test_a_zero_is_a_value_like_any_other(name, old, new, ratio, outcome):
    sides = (point(**{name: values}) for values in (old, new))
    (row,) = headrace.compare(*sides, metric=name, fail_beyond=5).itertuples()
    assert (row.ratio, row.outcome) == (pytest.approx(ratio, rel=1e-3), outcome)
    assert row.low <= row.ratio <= row.high


def test_the_repeats_that_are_advised_decide_a_noisy_comparison():
    def noisy(count):
        return point(count, throughput_per_s=1e6 * np.exp(np.resize([-0.3, 0, 0.3], count)))

    (row,) = headrace.compare(noisy(6), noisy(6), fail_beyond=2).itertuples()
    assert (row.outcome, row.fails) == ("cannot tell", True)
    assert f"about {row.repeats_needed:,.0f} repeats" in row.notes
    enough = int(row.repeats_needed)
    assert gate(noisy(enough), noisy(enough), 2)[0] == "pass"
    assert gate(noisy(enough // 4), noisy(enough // 4), 2)[0] == "cannot tell"


@pytest.mark.parametrize("name", ["machine", "malloc_settings"])
def test_runs_under_unlike_conditions_are_paired_and_it_is_said(name, capsys):
    def trials(*values):
        return run_of(*(point(workers=n, **{name: each}) for n in (1, 2) for each in values))

    for old, new, rows in [("A", "B", 2), ("AB", "AB", 4), ("A", "AB", 4), ("AB", "B", 4)]:
        table = headrace.compare(trials(*old), trials(*new), fail_beyond=5)
        assert list(table["outcome"]) == ["pass"] * rows
        assert (f"{name} A to B" in capsys.readouterr().err) == (old != new)


def test_compare_exits_by_its_outcome_and_a_failure_outranks_doubt():
    points = [({"workers": count}, {"throughput_per_s": 1e6}) for count in (1, 2)]
    store_run(Path("old"), points)
    shutil.copytree("old", "new")

    def status_and_text():
        ended = headrace_in_process("compare", "old", "new", "--fail-beyond", 2)
        return ended.returncode, ended.stdout

    assert status_and_text()[0] == 0
    plant("new", "throughput_per_s", [6e5, 1e6, 15e5] * 2)
    status, text = status_and_text()
    assert (status, "repeats would decide" in text) == (3, True)
    plant("new", "status", some(4, "failed", "ok"), point=1)
    status, text = status_and_text()
    assert (status, "4 of 6 trials failed" in text) == (1, True)


def test_an_unfinished_run_does_not_pass_a_comparison():
    points = [({"workers": count}, {"throughput_per_s": 1e6}) for count in (1, 2)]
    store_run(Path("whole"), points)
    shutil.copytree("whole", "part")
    first, *others = sorted(Path("part").glob("trials/00001-*"))
    first.unlink()
    assert gate("whole", "part")[0] == "cannot tell"
    for path in others:
        path.unlink()
    assert gate("part", "whole")[0] == "cannot tell"
    assert gate("part", "part")[0] == "fail"
