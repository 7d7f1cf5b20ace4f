"""Claims about the shares in a figure's profile."""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import yaml
from harness_support import points_of
from report.folders import FAILS, HOLDS, UNCLEAR, UNTESTABLE, record, store_document, store_figures

import headrace
from headrace import InputError

pytestmark = pytest.mark.usefixtures("in_tmp_path")

PERIOD_S = 0.001
KEYS = {"workload": "shell_model", "shell_model.dataset": "D", "shell_model.scale": 1, "workers": 2}
KEYS |= {"shell_model.hot_share": 0.99}


def shipped(name):
    return {"extends": name, "paper": {"values": []}}


def claiming(test):
    return {"claims": {"1": {"text": "Mine", "tests": [yaml.safe_load(test)]}}}


def point_with(*, sampled=True, threads=8, status="ok", **tables):
    return {
        "columns": {"status": status, "error": "it crashed", "threads": threads},
        "totals": {"samples": 1000, "sampled_cpu_s": 1000 * PERIOD_S} if sampled else {},
        "notes": [],
        "tables": {name: table.to_dict("list") for name, table in tables.items()},
    }


def verdicts_in(folder):
    stored = Path(folder, "figures.json").read_text()
    return json.loads(stored, object_hook=lambda fields: SimpleNamespace(**fields)).figures


def verdict_on(figure, *results, tool="perf", machine=8):
    """Judge a stored profile, with a seed for each result. It lacks the data of its picture."""
    seeds = list(range(1, len(results) + 1))
    profile = {"with": tool, "show": "flame" if tool == "perf" else "sites"}
    sections = {"set": KEYS, "sweep": {"seed": seeds}, "profile": profile}
    Path("mine.yaml").write_text(json.dumps(figure | sections))
    shutil.rmtree("out", ignore_errors=True)
    for index, result in enumerate(results):
        Path(f"out/mine/points/{index}").mkdir(parents=True)
        Path(f"out/mine/points/{index}/result.json").write_text(json.dumps(result))
    (point,) = points_of("repeats=1", *(f"{name}={value}" for name, value in KEYS.items()))
    points = [point | {"seed": seed} for seed in seeds]
    store_document(Path("out/mine/profile.json"), tool=tool, points=points, inputs={})
    store_figures(Path("out"), {"mine": record("mine.yaml", cores=machine)})
    headrace.figures(out="out", redraw=True)
    (verdict,) = verdicts_in("out").mine.verdicts
    return verdict


def functions(allocator, others):
    samples = [*allocator, *others]
    return pd.DataFrame(
        {
            "function": [f"f{index}" for index in range(len(samples))],
            "in_allocator": [index < len(allocator) for index in range(len(samples))],
            "self_s": np.array(samples) * PERIOD_S,
        }
    )


def cores(serial, parallel):
    return pd.DataFrame({"busy_cores": [0.0, 1.0, 2.0], "interval_s": [0, serial, parallel]})


@pytest.mark.parametrize(
    ("serial_s", "parallel_s", "verdict"),
    [(0, 2, HOLDS), (0, 0.1, UNCLEAR), (0.03, 2, UNCLEAR), (0.1, 2, FAILS)],
)
def test_a_serial_share_needs_enough_samples(serial_s, parallel_s, verdict):
    found = verdict_on(shipped("thesis-2.1"), point_with(cores=cores(serial_s, parallel_s)))
    assert (found.verdict, found.marks) == (verdict, ["calibration"])


@pytest.mark.parametrize(
    ("allocator", "others", "verdict"),
    [
        ([500, 900, 700], [600, 550, 100], HOLDS),
        ([500, 900, 700], [2000, 550, 100], FAILS),  # Another function leads.
        ([100, 900, 700], [600, 550, 500], FAILS),  # Two of the first five.
        ([900], [600, 550, 500], FAILS),
        ([5, 9, 7], [6, 5, 1], UNCLEAR),
    ],
)
def test_ranks_say_which_functions_lead(allocator, others, verdict):
    point = point_with(functions=functions(allocator, others))
    assert verdict_on(shipped("thesis-2.2"), point).verdict == verdict


def test_the_interval_is_wilsons():
    # Newcombe, Statistics in Medicine 17, 1998, gives 0.2553 to 0.3662 for 81 of 263.
    point = point_with(functions=functions([81], [182]))
    test = "{share: functions.self_s, of: {in_allocator: true}, above: 20%}"
    (share,) = verdict_on(claiming(test), point).findings
    assert (share.low, share.high) == pytest.approx((25.53, 36.62), abs=0.005)
    assert (share.expected, share.ours) == ("above 20.0 %", "30.8 % [25.5 %, 36.6 %]")

    test = test.replace("20%", "{in_allocator: false}")
    (ratio,) = verdict_on(claiming(test), point).findings
    assert (ratio.low, ratio.high) == pytest.approx((0.2553 / 0.7447, 0.3662 / 0.6338), abs=1e-3)


def test_rows_on_both_sides_count_on_both():
    test = "{share: functions.self_s, of: {function: [f0, f1]}, above: {function: [f0, f2]}}"
    found = verdict_on(claiming(test), point_with(functions=functions([980, 20], [2])))
    assert (found.verdict, found.findings[0].value) == (HOLDS, pytest.approx(1000 / 982))


@pytest.mark.parametrize(("small", "verdict"), [(3, HOLDS), (2, FAILS)])
def test_counted_allocations_are_exact(small, verdict):
    sizes = pd.DataFrame({"size": ["33-64 B", "65-128 B"], "allocations": [small, 2]})
    point = point_with(sampled=False, sizes=sizes)
    (found,) = verdict_on(shipped("thesis-2.3"), point, tool="heaptrack").findings
    assert found.verdict == verdict
    assert found.low == found.high == pytest.approx(100 * small / (small + 2))


@pytest.mark.parametrize(
    ("machine", "threads", "verdict"), [(2, 2, HOLDS), (8, 2, HOLDS), (8, 1, UNTESTABLE)]
)
def test_a_profile_of_too_few_threads_is_reduced(machine, threads, verdict):
    point = point_with(threads=threads, cores=cores(0, 2))
    found = verdict_on(shipped("thesis-2.1"), point, machine=machine)
    assert (found.verdict, set(found.marks)) == (verdict, {"reduced", "calibration"})


def test_samples_of_a_disturbed_run_are_only_observed():
    point = point_with(cores=cores(0.1, 2))
    point["columns"]["disturbed"] = True
    found = verdict_on(shipped("thesis-2.1"), point)
    assert (found.verdict, found.observation) == (UNTESTABLE, "not as claimed")


def test_a_share_must_be_true_of_every_point():
    figure, compared = shipped("thesis-2.1"), functions([1], [1]).assign(library="app")
    good, bad = (point_with(cores=cores(serial, 2), functions=compared) for serial in (0, 1))
    found = verdict_on(figure, good, bad)
    assert found.verdict == FAILS
    assert found.findings[0].subject.endswith("seed=2")
    found = verdict_on(figure, good, point_with(status="failed"))
    assert found.verdict == UNTESTABLE and "it crashed" in found.reason


def test_a_misspelled_name_is_not_a_small_share():
    figure = claiming("{share: functions.self_s, of: {function: g0}, below: 5%}")
    found = verdict_on(figure, point_with(functions=functions([500], [500])))
    assert found.verdict == UNTESTABLE and "no function g0" in found.reason


def test_a_real_profile_is_judged_and_a_missing_profiler_gets_its_remedy(
    needs, tmp_path, monkeypatch
):
    needs("profile --with heaptrack")
    Path("mine.yaml").write_text("extends: thesis-2.4\nclaims: {1: null}")
    keys = {"out": "f", "shell_model": {"scale": 0.02}}
    headrace.figures("mine.yaml", **keys)
    monkeypatch.setenv("PATH", str(tmp_path))
    headrace.figures("mine.yaml", "thesis-2.3", **keys)
    records = vars(verdicts_in("f"))

    rows = pd.read_csv("f/mine.csv").query("origin == 'measured'")
    rows = rows[rows["site"].str.contains("product|factor")]
    small = rows["allocations"][rows["bytes"] <= 64 * rows["allocations"]]
    (found,) = records["mine"].verdicts
    assert found.findings[0].value == pytest.approx(100 * small.sum() / rows["allocations"].sum())
    assert set(found.marks) - {"disturbed"} == {"calibration"}
    (missing,) = records["thesis-2.3"].verdicts
    assert missing.verdict == UNTESTABLE
    assert "apt-get install heaptrack" in missing.reason


@pytest.mark.parametrize(
    ("tool", "fields", "message"),
    [
        (None, "functions.self_s, of: {rank: 1}, above: 5%", "the figure has none"),
        ("perf", "functions.total_s, of: {rank: 1}, above: 5%", "adds up to a whole"),
        ("perf", "functions.self_s, of: {rank: 1}", "one of above, below and near"),
        ("perf", "functions.self_s, of: {rank: 1}, above: 50", "more than the whole"),
        ("perf", "functions.self_s, of: {rank: 0}, above: 5%", "rank.*greater than 0"),
        ("perf", "functions.self_s, of: {site: f}, above: 5%", "no field 'site'"),
        ("perf", "functions.self_s, of: {}, above: 5%", "is empty"),
        ("perf", "functions.self_s, of: {function: []}, above: 5%", "function.*at least 1 item"),
        ("perf", "cores.interval_s, of: {busy_cores: 1}, above: 5%", "busy_cores.*a mapping"),
        ("heaptrack", "sizes.bytes, of: {size: 64 B}, above: 5%", "is never '64 B'"),
    ],
)
def test_bad_shares_are_refused(tool, fields, message):
    profile = {"profile": {"with": tool, "show": "difference"}} if tool else {}
    Path("mine.yaml").write_text(json.dumps(claiming(f"{{share: {fields}}}") | profile))
    with pytest.raises(InputError, match=f"In the claim 1: .*{message}"):
        headrace.figures("mine.yaml", dry_run=True)
