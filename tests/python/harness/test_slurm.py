"""Sweeps and figures on a real Slurm cluster, which `.ci/with-slurm` starts."""

import json
import os
import shutil
import subprocess
import tracemalloc
from pathlib import Path

import pandas as pd
import pytest
from harness_support import (
    TINY,
    TINY_ARGUMENTS,
    faulty_malloc,
    hanging_processes,
    headrace_command,
    headrace_in_background,
    is_alive,
    trial_files,
    wait_until,
)

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def slurm(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def job_name(folder):
    return json.loads(Path(folder, "slurm/request.json").read_text())["job_name"]


def queue(*fields):
    return sorted(slurm("squeue", "-h", "-r", "--all", "-o", " ".join(fields)).splitlines())


def control(*words):
    slurm("scontrol", *words)


@pytest.fixture
def cluster():
    """The nodes a and b, with the partitions main, only-a, only-b and hidden, which has b."""
    if not os.environ.get("HEADRACE_TEST_SLURM"):
        pytest.skip("it needs the cluster of .ci/with-slurm")
    clean = dict(os.environ)
    yield
    for command in (
        "scancel --me",
        "scontrol delete reservation=held",
        "scontrol update node=a state=resume",
        "scontrol update partition=only-a state=up",
    ):
        subprocess.run(command.split(), capture_output=True, env=clean)


def round_begun_on_a():
    """Make a run that lacks its one trial, as if its job on node a had been cancelled."""
    headrace.sweep(**TINY, repeats=1, out="run")
    shutil.rmtree("run/trials")
    Path("run/trials").mkdir()
    Path("run/slurm").mkdir()
    Path("run/slurm/request.json").write_text('{"job_name": "headrace-0", "options": {}}')
    Path("run/slurm/round-0.node").write_text("a")


def node_of_round():
    assert list(headrace.load("run")["status"]) == ["ok"]
    return Path("run/slurm/round-0.node").read_text()


def reserve_a(start, *further):
    period = [f"starttime={start}", "duration=infinite"]
    control("create", "reservation=held", "nodes=a", "users=nobody", *period, *further)


@pytest.mark.slurm
def test_each_round_is_a_job_of_an_array_and_its_trials_record_the_node(cluster, monkeypatch):
    ignored = {"PARTITION": "main", "TIMELIMIT": "77", "ACCOUNT": "other", "JOB_NAME": "mine"}
    ignored |= {"ARRAY_INX": "5-9", "EXCLUSIVE": "user", "WAIT": "1", "OUTPUT": "elsewhere"}
    for name, value in ignored.items():
        monkeypatch.setenv(f"SBATCH_{name}", value)
    folder = Path("my run; $(touch x)")
    options = {"partition": "only-a,hidden", "time": "90s", "account": "lab"}
    trials = headrace.sweep(**TINY, workers=[1, 2], repeats=2, out=folder, slurm=options)
    assert list(trials["status"]) == ["ok"] * 4
    assert trials["node_hardware"].str.contains(f"{trials['cores'][0]} CPU").all()
    assert trials["machine"].notna().all()
    details = json.loads(Path(trials["trial_file"][0]).read_text())["details"]
    assert details["machine"] == json.loads((folder / "manifest.json").read_text())["machine"]
    assert not Path("x").exists()

    jobs = slurm("squeue", "-ahr", "-t", "all", "-n", job_name(folder), "-o", "%K %P %l %a %h")
    rows = sorted(line.split() for line in jobs.splitlines())
    assert [(index, *rest) for index, _, *rest in rows] == [(n, "2:00", "lab", "NO") for n in "01"]
    assert {row[1] for row in rows} <= {"only-a", "hidden"}
    assert not Path("elsewhere").exists()
    assert os.environ["SBATCH_JOB_NAME"] == "mine"

    stored = trial_files(folder)
    headrace.resume(folder)
    assert trial_files(folder) == stored
    with pytest.raises(headrace.InputError, match=r"no partition 'gpu'.*main, only-a"):
        headrace.sweep(**TINY, slurm={"partition": "main,gpu"})
    monkeypatch.setenv("SBATCH_PARTITION", "gpu")
    with pytest.raises(headrace.InputError, match="no partition 'gpu'"):
        headrace.sweep(**TINY, slurm=True)


@pytest.mark.slurm
def test_jobs_number_their_groups_apart_also_when_the_run_grows(cluster):
    keys = TINY | {"tuples": None, "duration": "10ms", "repeats": 2, "out": "run", "slurm": True}
    headrace.sweep(**keys, batch=[1, 2])
    trials = headrace.sweep(**keys, batch=[1, 2, 3])
    groups = sorted((*set(each.repeat), *each.batch) for _, each in trials.groupby("group"))
    assert groups == [(0, 1, 2), (0, 1, 3), (1, 1, 2), (1, 1, 3)]
    with pytest.raises(headrace.InputError, match="On Slurm"):
        headrace.resume("run", budget="1min")


@pytest.mark.slurm
def test_a_users_part_runs_on_a_node_with_its_keys_and_its_counter(cluster):
    source = headrace.new("wait", "mine").read_text()
    keys = {"workload": "channel", "tuples": 2000, "wait": "mine.cpp", "mine.spin": ["0s", "1us"]}
    trials = headrace.sweep(**keys, repeats=1, retries=0, out="run", slurm=True)
    assert list(trials["status"]) == ["ok"] * 2
    assert list(trials["mine.spin"]) == ["0s", "1us"]
    assert trials[["node_hardware", "part_compiler", "mine.counter.sleeps"]].notna().all(axis=None)
    assert Path("run/parts/mine.cpp").read_text() == source


@pytest.mark.slurm
@pytest.mark.parametrize("obstacle", ["drain", "down", "maint", "reserved", "partition"])
def test_a_round_whose_node_cannot_take_it_ends_elsewhere(cluster, obstacle):
    round_begun_on_a()
    if obstacle in ("drain", "down"):
        control("update", "node=a", f"state={obstacle}", "reason=test")
    elif obstacle != "partition":
        reserve_a("now", "flags=ignore_jobs" + ",maint" * (obstacle == "maint"))
    headrace.resume("run", slurm={"partition": "only-b" if obstacle == "partition" else "main"})
    assert node_of_round() == "b"


@pytest.mark.slurm
def test_a_round_does_not_wait_for_a_node_that_is_about_to_be_reserved(cluster):
    round_begun_on_a()
    reserve_a("now+1hour")
    headrace.resume("run")
    assert node_of_round() == "b"


@pytest.mark.slurm
def test_a_round_waits_for_its_busy_node_until_that_drains(cluster):
    round_begun_on_a()
    slurm("sbatch", "--nodelist=a", "--exclusive", "--wrap=sleep 600")
    wait_until(lambda: queue("%T") == ["RUNNING"])
    with headrace_in_background("resume", "run") as resumed:
        wait_until(lambda: "PENDING a" in queue("%T", "%n"))
        control("update", "node=a", "state=drain", "reason=test")
        _, messages = resumed.communicate(timeout=300)
    assert resumed.returncode == 0, messages
    assert node_of_round() == "b"


@pytest.mark.slurm
def test_jobs_are_followed_through_filters_a_new_name_and_a_failing_squeue(cluster, monkeypatch):
    round_begun_on_a()
    control("update", "partition=only-a", "state=down")
    Path("bin").mkdir()
    Path("bin/squeue").write_text(
        f'#!/bin/sh\nrm fail 2>/dev/null && exit 1\nexec {shutil.which("squeue")} "$@"'
    )
    Path("bin/squeue").chmod(0o755)
    filters = {"SQUEUE_PARTITION": "main", "SQUEUE_STATES": "R", "SINFO_PARTITION": "main"}
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(Path("bin").absolute()), prepend=":")
        for name, value in filters.items():
            patch.setenv(name, value)
        with headrace_in_background("resume", "run", "slurm.partition=only-a") as first:
            assert "Submitted 1 job" in first.stderr.readline()
        (job,) = json.loads(Path("run/slurm/request.json").read_text())["job_ids"]
        control("update", f"job={job}", "name=renamed")
        with headrace_in_background("resume", "run") as second:
            assert "Waiting for the jobs" in second.stderr.readline()
            Path("fail").touch()
            wait_until(lambda: not Path("fail").exists())
            control("update", "partition=only-a", "state=up")
            _, messages = second.communicate(timeout=300)
    assert second.returncode == 0, messages
    assert "squeue failed" in messages
    assert "Submitted" not in messages
    assert node_of_round() == "a"


@pytest.mark.slurm
def test_collecting_a_run_does_not_hold_the_details_of_its_trials(cluster):
    headrace.sweep(**TINY, repeats=1, out="run", slurm=True)
    (path,) = Path("run/trials").iterdir()
    trial = json.loads(path.read_text())
    trial["details"]["padding"] = "x" * 2**20
    manifest = json.loads(Path("run/manifest.json").read_text())
    manifest["points"][0]["repeats"] = 40
    Path("run/manifest.json").write_text(json.dumps(manifest))
    for repeat in range(40):
        own = json.dumps(trial | {"columns": trial["columns"] | {"repeat": repeat}})
        path.with_name(path.name.replace("-000-", f"-{repeat:03}-")).write_text(own)
    tracemalloc.start()
    try:
        assert len(headrace.resume("run")) == 40
        assert tracemalloc.get_traced_memory()[1] < 20 * 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.slurm
def test_after_a_lost_submitter_and_a_cancelled_job_resume_runs_each_missing_trial_once(cluster):
    allocator = faulty_malloc(Path("hang.so").absolute(), "kHang", only_trial=2)
    keys = [*TINY_ARGUMENTS, f"allocator={allocator}", "workers=1,2", "repeats=2", "timeout=10min"]
    with headrace_in_background(
        "sweep", *keys, "--slurm", "slurm.partition=only-a", "--out", "run"
    ):
        hanging = hanging_processes()
    finished = trial_files("run")
    assert len(finished) == 1
    assert "is writing to run" in headrace_command("sweep", *keys, "--out", "run").stderr

    # The other round is still in the queue, and this one must wait for it.
    running = slurm("squeue", "-h", "-t", "running", "-o", "%i").split()
    with headrace_in_background("resume", "run") as resumed:
        assert "Waiting for the jobs" in resumed.stderr.readline()
        slurm("scancel", *running)
        _, messages = resumed.communicate(timeout=300)
    assert resumed.returncode == 0, messages
    assert "Submitted 1 job " in messages
    wait_until(lambda: not any(map(is_alive, hanging)))
    trials = headrace.load("run")
    assert list(trials["status"]) == ["ok"] * 4
    assert finished.items() <= trial_files("run").items()
    scripts = [path.read_text() for path in Path("run/slurm/logs").glob("*submission.sh")]
    assert sorted("--nodelist=a" in script for script in scripts) == [False, True]


@pytest.mark.slurm
def test_figures_whose_jobs_were_cancelled_are_finished_by_resume(cluster):
    tiny = json.dumps(TINY | {"repeats": 2})
    Path("mine.yaml").write_text(
        f"set: {tiny}\nsweep: {{workers: [1, 2]}}\nplots: [{{x: workers}}]\n"
        "claims: {1: {text: It counts., paper: all, tests: "
        "[{of: {workers: 1}, above: 1, metric: tuples_in}]}}"
    )
    Path("calls.yaml").write_text(f"set: {tiny}\nprofile: {{with: strace, show: calls}}")
    control("update", "partition=only-a", "state=down")
    arguments = ["mine.yaml", "calls.yaml", "--slurm", "slurm.partition=only-a", "--out", "out"]
    with headrace_in_background("figures", *arguments) as submitter:
        wait_until(lambda: len(slurm("squeue", "-h", "-r").splitlines()) == 3)
        slurm("scancel", "--name", job_name("out"))
        _, messages = submitter.communicate(timeout=300)
    assert submitter.returncode == 1
    assert "The jobs ended without 4 trials" in messages

    made = headrace.resume("out", slurm={"partition": "main"})
    assert made["error"].isna().all()
    assert headrace.load("out/mine")["node_hardware"].notna().sum() == 4
    assert list(pd.read_csv("out/verdicts.csv")["verdict"]) == ["holds"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"partition": "a\n#SBATCH --uid=0"}, "is not a name"),
        ({"partition": "a,"}, "is not a name"),
        ({"account": "$(id)"}, "is not a name"),
        ({"time": "30"}, "has no unit"),
        ({"partiton": "a"}, "Did you mean 'partition'"),
        (True, "sbatch is not on the PATH"),
    ],
)
def test_bad_options_and_a_missing_slurm_are_refused(options, message, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(headrace.InputError, match=message):
        headrace.sweep(slurm=options, out="run")
    assert not Path("run").exists()


def test_its_keys_need_the_flag():
    ended = headrace_command("sweep", "slurm.time=1h")
    assert ended.returncode == 2
    assert "--slurm is not" in ended.stderr
