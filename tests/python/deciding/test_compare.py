"""Comparing runs, and holding a sweep to limits."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from harness_support import TINY, TINY_ARGUMENTS, edit_json, headrace_in_process

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def trials_of(speeds, rng=None, noise=0.01, repeats=6, **columns):
    """`speeds` has each number of workers with its true throughput."""
    rng = rng or np.random.default_rng(len(speeds))
    rows = [
        {"workers": workers, "repeat": repeat, "status": "ok", **columns}
        | {"throughput_per_s": speed * rng.lognormal(0, noise)}
        for workers, speed in speeds.items()
        for repeat in range(repeats)
    ]
    return pd.DataFrame(rows).assign(latency_p99_us=lambda own: own["throughput_per_s"])


def test_points_are_paired_and_judged_in_their_metrics_direction():
    old = trials_of({1: 100, 2: 100, 3: 100, 4: 100, 5: 100})
    new = trials_of({6: 50, 4: 100, 3: 96, 2: 130, 1: 70}, np.random.default_rng(9))
    table = headrace.compare(old, new, fail_beyond=5).set_index("workers")
    verdicts = ["worse", "better", "worse", "no clear difference", "missing", "new"]
    assert list(table["verdict"]) == verdicts
    assert list(table["outcome"]) == ["fail", "pass", "pass", "pass", "fail", "pass"]
    assert list(table["fails"]) == [True, False, False, False, True, False]
    assert table["low"][1] < 0.7 < table["high"][1]

    table = headrace.compare(old, new, metric="latency_p99_us", fail_beyond=5)
    assert list(table["verdict"][:2]) == ["better", "worse"]
    assert list(table["fails"][:2]) == [False, True]


def test_many_equal_points_rarely_show_a_difference_and_the_detectable_change_is_seen():
    rng, speeds = np.random.default_rng(1), dict.fromkeys(range(1, 21), 100)
    tables = [
        headrace.compare(trials_of(speeds, rng, 0.05), trials_of(speeds, rng, 0.05))
        for _ in range(20)
    ]
    # Uncorrected, about 13 of them would.
    assert sum((table["verdict"] != "no clear difference").any() for table in tables) <= 3

    old = trials_of({1: 100})
    (change,) = headrace.compare(old, old)["detectable_percent"] / 100
    for share, verdict in [(0.95, "no clear difference"), (1.05, "better")]:
        new = old.assign(throughput_per_s=old["throughput_per_s"] * (1 + share * change))
        assert list(headrace.compare(old, new)["verdict"]) == [verdict]


def test_what_cannot_be_judged_does_not_pass():
    old = trials_of({1: 100}, power_w=5.0, energy_source="rapl")
    for new, metric, verdict in [
        (old.head(1), None, "too few trials"),
        (old.assign(status="failed"), None, "missing"),
        (old.assign(energy_source="estimated"), "power_w", "measured and estimated"),
    ]:
        (row,) = headrace.compare(old, new, metric=metric, fail_beyond=5).itertuples()
        assert (row.verdict, row.fails) == (verdict, True)


def test_a_key_with_one_value_in_each_run_is_what_is_compared(capsys):
    old, new = (trials_of({1: 100, 2: 200}, allocator=name) for name in ("glibc", "jemalloc"))
    assert list(headrace.compare(old, new)["ratio"]) == [1, 1]
    assert "allocator glibc to jemalloc" in capsys.readouterr().err


def test_trials_that_stayed_disturbed_get_a_warning(capsys):
    old = trials_of({1: 100}, disturbed=False)
    headrace.compare(old, old)
    assert capsys.readouterr().err == ""
    headrace.compare(old, old.assign(disturbed=True))
    assert re.search(rf"\b0 .*old.* {len(old)} .*new.*disturbed", capsys.readouterr().err)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "thruoghput_per_s"}, "Did you mean 'throughput_per_s'"),
        ({"metric": "power_w"}, "No ok trial.* old run.* power_w"),
        ({"fail_beyond": -5}, "no limit to fail beyond"),
        ({"fail_beyond": float("nan")}, "no limit to fail beyond"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(headrace.InputError, match=message):
        headrace.compare(trials_of({1: 1}), trials_of({1: 1}), **options)


def plant(folder, name, values):
    """Leave one sound trial of each repeat, with these values."""
    for repeat, value in enumerate(values):
        path, *again = sorted(Path(folder).glob(f"trials/00000-{repeat:03}-*"))
        for each in again:
            each.unlink()
        sound = {name: value, "disturbed": False, "steady": None}
        edit_json(path, columns=json.loads(path.read_text())["columns"] | sound)


def test_the_command_exits_with_1_on_a_regression_and_warns_of_another_machine():
    headrace.sweep(**TINY, repeats=3, out="old")
    shutil.copytree("old", "new")
    plant("old", "throughput_per_s", [99e6, 100e6, 101e6])
    plant("new", "throughput_per_s", [69e6, 70e6, 71e6])
    machine = json.loads(Path("new/manifest.json").read_text())["machine"]
    edit_json("new/manifest.json", machine=machine | {"cpu": "Other"})

    ended = headrace_in_process("compare", "old", "new", "--fail-beyond", 5)
    assert ended.returncode == 1
    assert all(text in ended.stdout for text in ("0.700", "worse (fails)", "smallest change"))
    assert "The machines differ" in ended.stderr
    assert headrace_in_process("compare", "old", "new", "--fail-beyond", 35).returncode == 0


def test_a_requirement_is_judged_on_the_interval():
    headrace.sweep(**TINY, repeats=9, out="run")
    plant("run", "latency_p99_us", [100, 200, 300, 400, 450, 460, 470, 600, 5000])

    def judged(*require):
        attrs = headrace.sweep(**TINY, repeats=9, out="run", require=require).attrs
        return attrs["outcome"], " ".join(attrs["missed"])

    limits = "latency_p99_us<=600", "latency_p99_us < 1ms", "latency_p99_us>0.1k"
    assert judged(*limits) == ("pass", "")
    assert judged("latency_p99_us<200") == ("fail", "latency_p99_us<200 is missed, at 450 µs")
    for limit, said in {"latency_p99_us<500": "200 µs to 600 µs", "matches<5": "matches"}.items():
        outcome, text = judged(limit)
        assert (outcome, said in text) == ("cannot tell", True)
    arguments = ["sweep", *TINY_ARGUMENTS, "repeats=9", "--out", "run"]
    ended = headrace_in_process(*arguments, "--require", "matches<5", "--require", "threads>99")
    assert ended.returncode == 1
    assert "Not met: threads>99" in ended.stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("latency_p99_us", "cannot be read"),
        ("latency_p99_us=5", "cannot be read"),
        ("latency_p99<5", "Did you mean 'latency_p99_us'"),
        ("latency_p99_us<5GiB", "no unit of latency_p99_us"),
        (5, "cannot be read"),
    ],
)
def test_a_bad_requirement_is_refused_before_any_trial(text, message):
    with pytest.raises(headrace.InputError, match=message):
        headrace.sweep(require=text, out="run")
    assert not Path("run").exists()
