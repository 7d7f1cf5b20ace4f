"""A gate passes only what it has shown. The trials here are given their results."""

import functools
import io
import json
import math
import re
import shutil
import tempfile
from contextlib import redirect_stderr
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from harness_support import TINY, edit_json, headrace_in_process, hide_libraries, points_of, undrawn
from report.folders import cards, page_of, section, store_run, store_trials, words

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")

SPREAD = np.exp(np.linspace(-0.01, 0.01, 6))
PACED = {"rate": 100_000, "kept_up": True, "throughput_per_s": 1e5}


def point(count=6, **columns):
    """A list has a value for each trial. The main results vary by 1% unless they are given."""
    spread = np.resize(SPREAD, count)
    usual = {"rate": "max", "repeat": range(count), "status": "ok"}
    usual |= {"throughput_per_s": 1e6 * spread, "latency_p99_us": 100 * spread}
    return pd.DataFrame(usual | columns)


def run_of(*points):
    return pd.concat(points, ignore_index=True)


def some(count, value, otherwise, of=6):
    return [value] * count + [otherwise] * (of - count)


@functools.cache
def usual_keys(rate):
    (keys,) = points_of("workload=channel", "allocator=glibc", f"rate={rate}")
    return keys


def resumed(trials, *limits):
    """Hold a finished run of these trials to limits."""
    (rate,) = set(trials["rate"])
    trials = trials.assign(
        **{key: each for key, each in usual_keys(rate).items() if key not in trials}
    )
    folder = store_trials(Path(tempfile.mkdtemp(dir=".")), trials)
    return headrace.resume(folder, require=limits or "latency_p99_us<200")


def judged(trials, *limits):
    """The outcome, and what was missed or passed over."""
    with redirect_stderr(io.StringIO()) as said:
        found = resumed(trials, *limits).attrs
    passed_over = re.findall("Passed over.*", said.getvalue())
    return found["outcome"], "; ".join(found["missed"] + passed_over)


def gate(old, new, percent=5, **options):
    table = headrace.compare(old, new, fail_beyond=percent, **options)
    return table.attrs["outcome"], "; ".join(table["notes"])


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


def test_a_limit_on_dropped_tuples_says_how_far_a_trace_may_be_missed():
    trials = point(rate="trace", kept_up=False, dropped_tuples=50)
    assert judged(trials)[0] == "fail"
    assert judged(trials, "dropped_tuples<100")[0] == "pass"
    assert judged(trials, "dropped_tuples<10")[0] == "fail"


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


def program(allocator, walls, **columns):
    columns |= {"allocator": allocator, "program.command": [("sort",)] * len(walls)}
    return pd.DataFrame(columns | {"repeat": range(len(walls)), "status": "ok", "wall_s": walls})


def test_a_ranking_follows_its_ratios_and_two_runs_have_a_ratio_of_medians():
    random = np.random.default_rng(5)
    for count in [3, 3, 3, 4, 6, 12] * 3:
        walls = {name: random.lognormal(0, 1, count) for name in "abc"}
        summary = headrace.summarize(run_of(*(program(*each) for each in walls.items())))
        behind = summary.sort_values("rank")[1:]
        assert behind["time_ratio"].is_monotonic_increasing
        assert behind["time_ratio"].between(behind.time_ratio_low, behind.time_ratio_high).all()
        assert (behind["time_ratio_high"] > 1).all()
        (row,) = headrace.compare(program("a", walls["a"]), program("a", walls["b"])).itertuples()
        assert row.ratio == pytest.approx(np.median(walls["b"]) / np.median(walls["a"]))
        assert row.low <= row.ratio <= row.high


def plant(folder, name, values, point=0):
    paths = sorted(Path(folder).glob(f"trials/{point:05}-*"))
    for path, value in zip(paths, values, strict=True):
        edit_json(path, columns=json.loads(path.read_text())["columns"] | {name: value})


def test_a_report_names_as_best_the_point_with_the_best_median():
    store_run(Path("run"), [({"variant": name}, {}) for name in ("even", "lucky")], repeats=3)
    plant("run", "throughput_per_s", [2e6, 2e6, 2e6])
    plant("run", "throughput_per_s", [1e6, 1e6, 99e6], point=1)
    card = cards(page_of("run"))[0]
    assert re.match(r"Throughput\W+even\W+2\.00 M", card) and "not clearly" in card


def test_a_point_that_held_its_rate_in_most_trials_is_ranked_and_marked():
    points = [
        ({"wait": wait, "rate": 10_000}, {"latency_p99_us": latency, "kept_up": True})
        for wait, latency in {"block": 5.0, "spin": 50.0, "futex": 70.0}.items()
    ]
    store_run(Path("run"), points)
    plant("run", "kept_up", some(5, True, False))
    plant("run", "kept_up", some(4, True, False), point=2)
    page = page_of("run")
    (card,) = cards(page)
    assert all(text in card for text in ("wait=block 5.00", "5 of 6", "clearly ahead"))
    assert re.search(r"wait=futex \([^)]*4 of 6", words(section(page, "best")))


@pytest.mark.parametrize(
    ("shares", "is_decided"), [([0.5, 0.5], True), ([0.5, 0.2], False), ([0.5, 0], False)]
)
def test_disturbed_trials_decide_a_ratio_only_if_paired_and_alike(shares, is_decided):
    drift = np.array([1, 3, 2, 5, 1, 4])
    slow, fast = (
        program(name, factor * drift * spread, disturbed=share > 0, disturbed_share=share)
        for name, factor, spread, share in zip("ab", (1.2, 1), (SPREAD, 1), shares, strict=True)
    )
    low = headrace.summarize(run_of(slow, fast)).set_index("allocator")["time_ratio_low"]["a"]
    assert low > 1.1 if is_decided else math.isnan(low)
    assert gate(fast, slow)[0] == "cannot tell"
    of_one_run = (
        each.assign(trial_file=[f"run/{name}{n}" for n in range(6)])
        for name, each in (("a", fast), ("b", slow))
    )
    assert gate(*of_one_run)[0] == ("fail" if is_decided else "cannot tell")


@pytest.mark.parametrize("name", ["machine", "malloc_settings"])
def test_runs_under_unlike_conditions_are_paired_and_it_is_said(name, capsys):
    def trials(*values):
        return run_of(*(point(workers=n, **{name: each}) for n in (1, 2) for each in values))

    for old, new, rows in [("A", "B", 2), ("AB", "AB", 4), ("A", "AB", 4), ("AB", "B", 4)]:
        table = headrace.compare(trials(*old), trials(*new), fail_beyond=5)
        assert list(table["outcome"]) == ["pass"] * rows
        assert (f"{name} A to B" in capsys.readouterr().err) == (old != new)


def test_each_machine_is_ranked_apart(capsys):
    trials = run_of(
        *(
            program(allocator, time * factor * SPREAD, machine=machine)
            for allocator, time in {"a": 1, "b": 2}.items()
            for machine, factor in {"big": 1, "small": 10}.items()
        )
    )
    summary = headrace.summarize(trials)
    assert dict(summary.groupby("allocator")["rank"].apply(set)) == {"a": {1}, "b": {2}}
    headrace.show(trials)
    assert "for each machine" in capsys.readouterr().out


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


def test_a_program_is_held_to_limits():
    trials = headrace.exec(["true"], allocator="own", out="run", require="wall_s>100")
    assert trials.attrs["outcome"] != "pass"
    make_sound("run")
    arguments = ["exec", "allocator=own", "--out", "run", "--require", "wall_s>100", "--", "true"]
    assert headrace_in_process(*arguments).returncode == 1
    assert headrace.resume("run", require="wall_s<100").attrs["outcome"] == "pass"
