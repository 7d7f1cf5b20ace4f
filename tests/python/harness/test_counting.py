"""Each trial counts once, and a disturbed one gives way to the attempt that replaces it."""

import json
import random
import shutil
from pathlib import Path

import pandas as pd
import pytest
from harness_support import TINY, edit_json, trial_files

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path", "unlocked")


def sweep(out="run", **keys):
    return headrace.sweep(**TINY | {"repeats": 2} | keys, out=out)


def change_columns(path, **columns):
    edit_json(path, columns=json.loads(Path(path).read_text())["columns"] | columns)


def test_a_frame_that_is_given_three_times_counts_once():
    trials = sweep(timeline={"interval": "1ms"}, tuples=None, duration="20ms")
    thrice = pd.concat([trials, trials, trials])
    pd.testing.assert_frame_equal(headrace.summarize(thrice), headrace.summarize(trials))
    assert headrace.summarize(thrice).throughput_per_s_low.isna().all()
    assert len(headrace.timeline(thrice)) == len(headrace.timeline(trials))
    assert list(headrace.summarize(thrice.drop(columns="trial_file")).trials) == [2]


def test_any_mix_of_runs_and_their_copies_counts_each_trial_once():
    for name in "ab":
        sweep(name, repeats=3)
        edit_json(
            f"{name}/trials/00000-002-0.json",
            columns={"repeat": 2, "status": "failed", "error": "same", "machine": None},
        )
        shutil.copytree(name, f"{name}-copy")
    frames = {name: headrace.load(name) for name in ("a", "b", "a-copy", "b-copy")}
    generator = random.Random(1)
    for _ in range(12):
        names = generator.choices(list(frames), k=generator.randint(1, 5))
        mix = pd.concat(frames[name] for name in names)
        (point,) = headrace.summarize(mix.sample(frac=1, random_state=1)).itertuples()
        runs = len({name[0] for name in names})
        assert (point.trials, point.failed) == (2 * runs, runs), names


@pytest.mark.parametrize("other", ["00000-001-0", "00001-000-0"])
def test_a_file_copied_over_anothers_is_left_out_and_that_trial_is_run_again(other, capsys):
    sweep(batch=[1, 2])
    shutil.copy("run/trials/00000-000-0.json", f"run/trials/{other}.json")
    assert headrace.summarize(headrace.load("run")).trials.sum() == 3
    assert other in capsys.readouterr().err
    trials = headrace.resume("run")
    assert list(headrace.summarize(trials).trials) == [2, 2] and trials.wall_s.is_unique
    assert Path(f"run/trials/{other}.damaged").exists()


def test_a_file_copied_under_a_new_name_adds_no_trial():
    sweep()
    for name in ("00000-000-1", "00000-002-0", "00007-000-0"):
        shutil.copy("run/trials/00000-000-0.json", f"run/trials/{name}.json")
    assert len(headrace.resume("run")) == 2


def test_a_replaced_trial_keeps_its_row_and_counts_nowhere(capsys):
    sweep(timeline={"interval": "1ms"}, tuples=None, duration="20ms")
    first, again = "run/trials/00000-000-0.json", "run/trials/00000-000-1.json"
    change_columns("run/trials/00000-001-0.json", disturbed=False)
    change_columns(shutil.copy(first, again), disturbed=False)
    change_columns(first, disturbed=True, throughput_per_s=1.0)
    trials = headrace.load("run")
    (point,) = headrace.summarize(trials).itertuples()
    assert (len(trials), point.trials, point.disturbed) == (3, 2, False)
    assert point.throughput_per_s == trials.throughput_per_s[1:].median()
    assert first not in set(headrace.timeline(trials).trial_file)
    assert "disturbed" not in headrace.report("run").read_text().lower()
    headrace.show(trials, trials=True)
    assert capsys.readouterr().out.count("replaced") == 1

    change_columns(again, status="failed")
    (point,) = headrace.summarize(headrace.load("run")).itertuples()
    assert (point.trials, point.failed, point.disturbed) == (2, 1, True)


# It works a little, and in its first runs it is stopped for far longer than that.
STOPPED = """
n=$(cat count); echo $((n + 1)) > count
if [ $n -lt $0 ]; then (sleep 0.3; kill -CONT $$) & kill -STOP $$; fi
"""


def stopped_program(times, **keys):
    Path("count").write_text("0")
    return headrace.exec(["sh", "-c", STOPPED, times], allocator="own", out="run", **keys)


def test_a_stopped_trial_is_run_again_and_both_rows_stay():
    trials = stopped_program(1, repeats=1, retries=1)
    assert sorted(trial_files("run")) == ["00000-000-0.json", "00000-000-1.json"]
    assert trials.disturbed[0] and trials.disturbed_share[0] > 0.5
    (point,) = headrace.summarize(trials).itertuples()
    assert (point.trials, point.wall_s) == (1, trials.wall_s[1])


def test_a_machine_that_is_always_busy_adds_half_a_sweep_and_is_named(monkeypatch, capsys):
    monkeypatch.delenv("HEADRACE_RETRIES")
    trials = stopped_program(99, repeats=4)
    assert list(trials.repeat) == [0, 0, 0, 1, 2, 3]
    assert "4 of 4 trials" in capsys.readouterr().err
    (point,) = headrace.summarize(trials).itertuples()
    assert (point.trials, point.disturbed) == (4, True)
    assert len(headrace.resume("run")) == 6


def test_retries_is_no_part_of_a_sweeps_work():
    trials = sweep(retries=0)
    assert "retries" not in trials
    assert len(sweep(retries=5)) == len(sweep()) == 2
    with pytest.raises(headrace.InputError, match="retries cannot vary"):
        sweep("other", retries=[0, 1])
