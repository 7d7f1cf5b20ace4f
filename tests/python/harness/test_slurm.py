"""Sweeps and figures on a real Slurm cluster, which `.ci/with-slurm` starts."""

import json
import os
import subprocess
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


@pytest.fixture
def cluster():
    if not os.environ.get("HEADRACE_TEST_SLURM"):
        pytest.skip("it needs the cluster of .ci/with-slurm")
    yield
    slurm("scancel", "--me")


@pytest.mark.slurm
def test_each_round_is_a_job_of_an_array_and_its_trials_record_the_node(cluster):
    folder = Path("my run; $(touch x)")
    options = {"partition": "other", "time": "90s", "account": "lab"}
    trials = headrace.sweep(**TINY, workers=[1, 2], repeats=2, out=folder, slurm=options)
    assert list(trials["status"]) == ["ok"] * 4
    assert trials["node_hardware"].str.contains(f"{trials['cores'][0]} CPU").all()
    details = json.loads(Path(trials["trial_file"][0]).read_text())["details"]
    assert details["machine"] == json.loads((folder / "manifest.json").read_text())["machine"]
    assert not Path("x").exists()

    jobs = slurm("squeue", "-h", "-r", "-t", "all", "-n", job_name(folder), "-o", "%K %P %l %a %h")
    assert sorted(jobs.splitlines()) == ["0 other 2:00 lab NO", "1 other 2:00 lab NO"]

    stored = trial_files(folder)
    headrace.resume(folder)
    assert trial_files(folder) == stored
    with pytest.raises(headrace.InputError, match=r"no partition 'gpu'.*main, other"):
        headrace.sweep(**TINY, slurm={"partition": "gpu"})


@pytest.mark.slurm
def test_after_a_lost_submitter_and_a_cancelled_job_resume_runs_each_missing_trial_once(cluster):
    allocator = faulty_malloc(Path("hang.so").absolute(), "kHang", only_trial=2)
    keys = [*TINY_ARGUMENTS, f"allocator={allocator}", "workers=1,2", "repeats=2", "timeout=10min"]
    with headrace_in_background("sweep", *keys, "--slurm", "--out", "run"):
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
    assert sorted("--nodelist=localhost" in script for script in scripts) == [False, True]


@pytest.mark.slurm
def test_figures_whose_jobs_were_cancelled_are_finished_by_resume(cluster):
    tiny = json.dumps(TINY | {"repeats": 2})
    Path("mine.yaml").write_text(
        f"set: {tiny}\nsweep: {{workers: [1, 2]}}\nplots: [{{x: workers}}]\n"
        "claims: {1: {text: It counts., paper: all, tests: "
        "[{of: {workers: 1}, above: 1, metric: tuples_in}]}}"
    )
    Path("calls.yaml").write_text(f"set: {tiny}\nprofile: {{with: strace, show: calls}}")
    slurm("scontrol", "update", "partition=other", "state=down")
    arguments = ["mine.yaml", "calls.yaml", "--slurm", "slurm.partition=other", "--out", "out"]
    with headrace_in_background("figures", *arguments) as submitter:
        wait_until(lambda: len(slurm("squeue", "-h", "-r").splitlines()) == 3)
        slurm("scancel", "--name", job_name("out"))
        _, messages = submitter.communicate(timeout=300)
    slurm("scontrol", "update", "partition=other", "state=up")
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
