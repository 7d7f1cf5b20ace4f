"""kill -9 at random moments of a sweep, from its start-up to its plots."""

import os
import random
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest
from harness_support import headrace_command, headrace_in_background, trial_files, wait_until

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")

REPEATS = 4
KEYS = ["input.path=in.csv", "input.key=k", "input.values=v", "window.length=20", "duration=20ms"]
KEYS += ["workers=1,3", "wait=adaptive,block", f"repeats={REPEATS}"]


def processes_with(variable):
    found = []
    for path in Path("/proc").glob("[0-9]*/environ"):
        try:
            found += [path.parent.name] * (variable in path.read_bytes().split(b"\0"))
        except OSError:
            continue
    return found


def command_for(folder):
    """Until its manifest is written, a folder is no run, and the sweep is given again."""
    has_begun = (folder / "manifest.json").exists()
    return ["resume", folder] if has_begun else ["sweep", *KEYS, "--out", folder]


def was_killed(folder, after_s, mark, whole_group):
    with headrace_in_background(*command_for(folder)) as sweep:
        try:
            _, errors = sweep.communicate(timeout=after_s)
        except subprocess.TimeoutExpired:
            (os.killpg if whole_group else os.kill)(sweep.pid, signal.SIGKILL)
        else:
            assert sweep.returncode == 0, errors
    wait_until(lambda: not processes_with(mark), patience_s=30)
    return sweep.returncode == -signal.SIGKILL


def check_whole(folder):
    trials = headrace.load(folder)
    assert not trials.duplicated(["workers", "wait", "group"]).any()
    assert (trials.groupby("group")["repeat"].nunique() == 1).all()
    trials = trials[~trials["link"]]
    slots = Counter(zip(trials["workers"], trials["wait"], trials["repeat"], strict=True))
    assert (len(slots), set(slots.values())) == (4 * REPEATS, {1})
    assert set(trials["repeat"]) == set(range(REPEATS)) and trials["verified"].all()
    assert not list(folder.rglob("*.partial"))


@pytest.mark.parametrize("kills", [4, pytest.param(100, marks=pytest.mark.slow)])
def test_nothing_finished_is_lost_nothing_runs_twice_and_no_process_is_left(
    kills, monkeypatch, capsys
):
    rows = "".join(f"{row % 7},{row % 991}.5\n" for row in range(100_000))
    Path("in.csv").write_text(f"k,v\n{rows}")
    Path("tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(Path("tmp").absolute()))
    mark = f"TMPDIR={os.environ['TMPDIR']}".encode()
    generator, stages, runs = random.Random(kills), Counter(), 0
    whole_s = None

    while stages.total() < kills:
        runs += 1
        folder, finished = Path(f"run{runs}"), {}
        monkeypatch.setenv("XDG_CACHE_HOME", str(Path(f"cache{runs}").absolute()))
        while whole_s and stages.total() < kills:
            moment = generator.uniform(0, generator.choice([0.3, 0.7]) * whole_s)
            if not was_killed(folder, moment, mark, generator.random() < 0.5):
                break
            assert finished.items() <= trial_files(folder).items()
            finished = trial_files(folder)
            if (folder / "manifest.json").exists():
                assert len(headrace.load(folder)) == len(finished)
            slots = sum(name.endswith("-0.json") for name in finished)
            stages[{0: "before", 4 * REPEATS: "after"}.get(slots, "among")] += 1
            if slots == 4 * REPEATS:
                break
        start = time.monotonic()
        assert headrace_command(*command_for(folder)).returncode == 0
        whole_s = whole_s or time.monotonic() - start
        assert finished.items() <= trial_files(folder).items()
        check_whole(folder)

    assert "damaged" not in capsys.readouterr().err
    assert not list(Path("tmp").iterdir())
    print(f"{kills} kills in {runs - 1} sweeps; by their place among the trials: {dict(stages)}")
