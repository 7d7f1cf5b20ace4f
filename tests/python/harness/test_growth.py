"""A run grows by repeats and values, and several runs are read as one."""

import json
import shutil
from pathlib import Path

import pytest
from harness_support import TINY, edit_json, headrace_in_process, trial_files
from internals import on_each_trial

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")

FORMAT_1 = Path(__file__).with_name("format1")


def sweep(out="run", **keys):
    return headrace.sweep(**TINY | {"pattern": "seq", "repeats": 1} | keys, out=out)


def counts(trials, key="batch"):
    summary = headrace.summarize(trials)
    return dict(zip(summary[key], summary.trials, strict=True))


def test_more_repeats_run_only_the_new_rounds(capsys):
    sweep(batch=[8, 1])
    stored = trial_files("run")
    sweep(batch=[1, 8], repeats=3, dry_run=True)
    assert "4 trials" in capsys.readouterr().err
    trials = sweep(batch=[1, 8], repeats=3)
    assert stored.items() < trial_files("run").items()
    assert counts(trials) == {8: 3, 1: 3} and set(trials.repeats) == {3}
    assert trials.group.nunique() == 3
    assert headrace.sweep("run/experiment.yaml", out="run").equals(trials)


@pytest.mark.parametrize("length", [{}, {"tuples": None, "duration": "10ms"}])
def test_added_values_run_beside_one_old_point(length):
    sweep(batch=[8, 16], repeats=2, **length)
    stored = trial_files("run")
    trials = sweep(batch=[2, 8, 4, 16], repeats=2, **length)
    assert stored.items() < trial_files("run").items()
    assert counts(trials) == {2: 2, 8: 4, 4: 2, 16: 2}
    groups = sorted(sorted(group.batch) for _, group in trials.groupby("group"))
    assert groups == [[2, 4, 8]] * 2 + [[8, 16]] * 2


def test_growth_that_is_interrupted_is_finished_by_resume(monkeypatch):
    sweep(batch=8, repeats=2)
    stored, left = trial_files("run"), [{}] * 2

    def interrupt(_):
        if not left:
            raise KeyboardInterrupt
        return left.pop()

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        on_each_trial(patch, interrupt)
        sweep(batch=[8, 4], repeats=2)
    trials = headrace.resume("run")
    assert stored.items() < trial_files("run").items()
    assert counts(trials) == {8: 4, 4: 2}


def test_a_program_s_run_grows():
    def measure(*values):
        keys = {"param": {"N": values}, "allocator": "own", "repeats": 2}
        return headrace.exec(["echo", "{N}"], **keys, out="run")

    measure(1)
    assert counts(measure(1, 2), "param.N") == {1: 4, 2: 2}


def test_format_1_grows_and_its_engine_s_trials_are_kept_apart(capsys):
    run = shutil.copytree(FORMAT_1, "run")
    stored = trial_files(run)
    trials = headrace.sweep("run/experiment.yaml", workers=[1, 2, 3], out=run)
    trials = trials[trials.allocator == "slab"]
    assert "kept apart" in capsys.readouterr().err
    assert stored.items() < trial_files(run).items()
    old, new = trials[trials.group.isna()], trials[trials.group.notna()]
    assert list(old.workers) == [1, 2] and list(new.workers) == [1, 3]
    assert new.group.min() > old.repeat.max()
    assert set(old.engine).isdisjoint(new.engine)
    assert set(headrace.summarize(trials).trials) == {1}


def test_a_run_grows_along_a_key_that_its_trials_never_had():
    length = {"tuples": None, "duration": "10ms"}
    sweep(**length)
    assert counts(sweep(turn=["auto", "none"], **length), "turn") == {"auto": 1, "none": 1}


def test_several_runs_pool_their_equal_points_and_say_so(capsys):
    sweep("a", batch=[8, 16])
    sweep("b", batch=[4, 8], repeats=2)
    shutil.copytree("b", "copy")
    capsys.readouterr()
    assert counts(headrace.load(["a", Path("b"), "./a"])) == {8: 3, 16: 1, 4: 2}
    assert "1 point in common" in capsys.readouterr().err
    assert counts(headrace.load(["a", "b", "copy"])) == {8: 3, 16: 1, 4: 2}
    shown = headrace_in_process("show", "a", "b", "--format", "json").stdout
    assert len(json.loads(shown)) == 3

    for path in Path("b/trials").iterdir():
        edit_json(path, engine_sha256="f" * 64)
    summary = headrace.summarize(headrace.load(["a", "b"]))
    assert sorted(summary.trials[summary.batch == 8]) == [1, 2]


def test_a_report_and_plots_of_several_runs_leave_each_run_s_own_alone():
    sweep("a", batch=8, require="peak_rss_bytes<1")
    sweep("b", batch=4, keys=5, repeats=2)
    Path("b/trials/00000-001-0.json").unlink()
    facts = json.loads(Path("b/manifest.json").read_text())["machine"]
    edit_json("b/manifest.json", machine=facts | {"cpu": "Another CPU"})
    assert headrace_in_process("report", "a", "b").stdout == "a/combined/report.html\n"
    page = Path("a/combined/report.html").read_text()
    assert all(text in page for text in ("lacks 1 of its 3", "/ Another CPU", "# b", "a: peak_rss"))
    drawn = headrace_in_process("plot", "a", "b", "--x", "batch", "--by", "keys").stdout.split()
    assert {Path(path).parent for path in drawn} == {Path("a/combined")}
    assert not Path("a/report.html").exists() and not Path("a/plots").exists()


def test_runs_between_which_a_file_has_changed_are_kept_apart():
    for name in ("before", "after"):
        Path("job.sh").write_text(f"echo {name}")
        headrace.exec(["sh", "job.sh"], allocator="own", repeats=2, out=f"{name}/run")
    trials = headrace.load(["before/run", "after/run"])
    assert list(counts(trials, "run").items()) == [("before/run", 2), ("after/run", 2)]

    sweep()
    for folders in (["run", "after/run"], [], ["run", 3], ["run", "nowhere"]):
        with pytest.raises(headrace.InputError):
            headrace.load(folders)
