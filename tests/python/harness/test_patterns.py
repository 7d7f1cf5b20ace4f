"""Every pattern runs, and a key is stored only where it changes the run."""

import re
from pathlib import Path

import pandas as pd
import pytest
from harness_support import TINY, headrace_in_process, points_of
from listed import PATTERNS

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")
ALL_PATTERNS = f"pattern={','.join(PATTERNS)}"


def patterns_with(key, *arguments):
    return {point["pattern"] for point in points_of(ALL_PATTERNS, *arguments) if key in point}


def test_the_papers_patterns_verify_under_whole_evaluation():
    patterns = "seq,key_farm,win_farm,pane_farm,win_mapreduce"
    patterns += ",win_farm.pane_farm,key_farm.win_mapreduce"
    keys = f"workload=sum evaluation=whole pattern={patterns} workers=2 duration=20ms repeats=1"
    done = headrace_in_process("sweep", *keys.split(), "--out", "run")
    trials = headrace.load("run")
    assert done.returncode == 0
    assert ",".join(trials["pattern"]) == patterns
    assert trials["verified"].all()
    assert "Plots are in" in done.stderr


@pytest.mark.parametrize(
    "window", [{"length": 20, "slide": 5}, {"length": "80us", "slide": "20us"}]
)
def test_all_patterns_give_the_same_windows(window):
    def windows(pattern):
        keys = {"workers": 2, "first_workers": 2, "second_workers": 2, "sources": 2, "keys": 4}
        keys |= {"fusion": 2, "inner_fusion": 1, "ordered": False, "ownership": "copy"}
        trial = headrace.run(
            pattern=pattern, window=window, tuples=2000, output={"path": "out.parquet"}, **keys
        )
        assert trial["verified"], trial["error"]
        return pd.read_parquet("out.parquet")

    first, *others = map(windows, PATTERNS)
    assert len(first) > 300
    for other in others:
        pd.testing.assert_frame_equal(first, other)


@pytest.mark.parametrize(
    ("keys", "threads"),
    [
        ({"pattern": "key_farm", "sources": 3}, 4),
        ({"pattern": "pane_farm", "fusion": 0}, 3),
        ({"pattern": "pane_farm", "fusion": 1}, 2),
        ({"pattern": "key_farm.pane_farm", "inner_fusion": 0}, 3),
        ({"pattern": "key_farm.pane_farm", "inner_fusion": 1}, 2),
        ({"pattern": "win_mapreduce", "first_workers": 3}, 6),
    ],
)
def test_keys_reach_the_engine(keys, threads):
    assert headrace.run(**TINY, **keys)["threads"] == threads


def test_each_key_applies_only_where_it_changes_the_run():
    nested = {name for name in PATTERNS if "." in name}
    two_stages = nested | {"pane_farm", "win_mapreduce"}
    window_farms = {name for name in PATTERNS if name.startswith("win_farm")}
    pane_farms = {name for name in PATTERNS if name.endswith("pane_farm")}
    assert patterns_with("first_workers") == patterns_with("second_workers") == two_stages
    assert patterns_with("inner_fusion") == nested
    assert patterns_with("fusion") == two_stages - nested
    assert patterns_with("fusion", "second_workers=2") == two_stages
    assert patterns_with("ordered") == patterns_with("ownership") == set()
    assert patterns_with("ordered", "workers=2") == window_farms | {"pane_farm"}
    assert patterns_with("ordered", "second_workers=2") == two_stages
    assert patterns_with("ownership", "workers=2") == window_farms | {"pane_farm"}
    assert patterns_with("ownership", "second_workers=2") == pane_farms
    assert patterns_with("ownership", "workers=2", "window.slide=1000") == set()
    assert patterns_with("ownership", "workers=2", "window.length=1s", "window.slide=999ms")


@pytest.mark.parametrize(
    ("pattern", "heavy", "light"),
    [
        ("pane_farm", "second_workers", "first_workers"),
        ("win_mapreduce", "first_workers", "second_workers"),
    ],
)
def test_workers_and_the_heavy_stage_are_one_setting(pattern, heavy, light):
    points = points_of(f"pattern={pattern}", "workers=1,3", f"{heavy}=1,3")
    assert [(each["workers"], each[heavy], each[light]) for each in points] == [
        (1, 1, 1),
        (3, 3, 1),
    ]


def test_levels_of_fusion_with_the_same_plan_run_once(capsys):
    def levels(*arguments):
        return [point["fusion"] for point in points_of("pattern=pane_farm", *arguments)]

    assert levels("fusion=0,1,2", "first_workers=2", "second_workers=2") == [0, 1, 2]
    assert "fusion" not in capsys.readouterr().err
    assert levels("fusion=0,1,2") == [0, 1]
    assert "fusion=2 merges no more here" in capsys.readouterr().err


@pytest.mark.parametrize(("batch", "warns"), [(1024, True), (1, False)])
def test_sweeping_ownership_with_large_batches_draws_a_warning(capsys, batch, warns):
    keys = {"pattern": "win_farm", "workers": 2, "ownership": ["wrapper", "copy"]}
    headrace.sweep(**keys, batch=batch, dry_run=True)
    assert ("ownership is swept with batch" in capsys.readouterr().err) == warns


@pytest.mark.usefixtures("no_pictures")
def test_an_unsupported_point_is_announced_and_stored_and_the_rest_runs():
    # A year in nanoseconds, times 64 replicas, leaves no room in 64 bits.
    Path("in.csv").write_text("t\n0\n1\n")
    keys = ["pattern=win_farm", "window.length=1ms", "window.slide=365d", "repeats=1"]
    keys += ["input.path=in.csv", "input.values=t", "input.time=t", "input.time_unit=ns"]
    done = headrace_in_process("sweep", *keys, "workers=1,64", "--out", "run")
    trials = headrace.load("run")
    assert done.returncode == 0
    assert re.search("1 point .*unsupported.*slide", done.stderr)
    assert list(trials["status"]) == ["ok", "unsupported"]
    assert list(trials["throughput_per_s"].isna()) == [False, True]

    alone = headrace_in_process("run", *keys, "workers=64")
    assert alone.returncode == 2
    assert "Nothing can run" in alone.stderr


def test_a_runs_experiment_repeats_points_whose_keys_follow_from_others():
    keys = {"pattern": ["seq", "pane_farm"], "workers": [1, 2], "fusion": 2, "keys": 4}
    keys |= {"window.length": [50, "1ms"], "tuples": 2000, "repeats": 1}
    trials = headrace.sweep(**keys, out="run")
    again = headrace.sweep("run/experiment.yaml", dry_run=True).drop(columns="status")
    assert trials["verified"].all()
    pd.testing.assert_frame_equal(again, trials[again.columns])
