"""Trials that crash, hang or lie, and sweeps that are stopped. All with real processes."""

import os
import signal
from pathlib import Path

import pytest
from harness_support import (
    TINY,
    TINY_ARGUMENTS,
    faulty_malloc,
    hanging_processes,
    headrace_in_background,
    headrace_in_process,
    is_alive,
    trial_files,
    wait_until,
)

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def five_trials_of_which_the_third_hangs():
    library = faulty_malloc("hang.so", "kHang", only_trial=3)
    return ["sweep", *TINY_ARGUMENTS, f"allocator={library}", "repeats=5", "--out", "run"]


@pytest.mark.usefixtures("no_pictures")
def test_s1_failures_are_stored_with_their_reasons_and_the_sweep_goes_on():
    raises, segfaults = faulty_malloc("raise.so", "kRaise"), faulty_malloc("segv.so", "kSegfault")
    allocators = f"allocator=glibc,{raises},{segfaults},slab"
    keys = ["keys=200k", "window.length=2", "window.slide=1", "tuples=10k", "repeats=1"]
    done = headrace_in_process("sweep", *keys, allocators, "--out", "run")

    trials = headrace.load("run")
    assert done.returncode == 1
    assert list(trials["status"]) == ["ok", "failed", "failed", "ok"]
    assert "bad_alloc" in trials["error"][1]
    assert "Segmentation fault" in trials["error"][2]
    assert list(trials["throughput_per_s"].isna()) == [False, True, True, False]
    assert "Segmentation fault" in done.stderr


def test_a_wrong_result_fails_the_trial_and_has_no_speed():
    Path("in.csv").write_text("v\n" + "".join(f"{1000 + row % 997}.5\n" for row in range(20_000)))
    keys = {"input": {"path": "in.csv", "values": "v"}, "output": {"path": "out.csv"}}
    keys |= {"window": {"length": 100, "slide": 50}, "evaluation": "whole"}

    trial = headrace.run(allocator=faulty_malloc("wrong.so", "kCorruptCopies"), **keys)
    assert (trial["status"], trial["verified"]) == ("failed", False)
    assert trial["error"].startswith("wrong result")
    assert trial["malloc_library"] == "wrong.so"
    assert trial[["throughput_per_s", "wall_s", "latency_p50_us", "tuples_per_j"]].isna().all()
    assert not Path("out.csv").exists()
    assert headrace.run(allocator=faulty_malloc("right.so"), **keys)["verified"]


def test_a_trial_that_checks_nothing_is_not_verified():
    Path("short.csv").write_text("v\n1\n2\n")
    done = headrace_in_process("run", "input.path=short.csv", "input.values=v", "--json")
    assert done.returncode == 1
    assert '"verified": false' in done.stdout


def test_a_crash_keeps_its_last_words_but_no_local_path():
    trial = headrace.run(allocator=faulty_malloc("abort.so", "kAbort"), **TINY)
    assert "signal 6 (Aborted)" in trial["error"] and "/" not in trial["error"]
    assert trial["error"].endswith(" heap.c:7: heap is corrupt")


def test_a_clean_exit_without_a_result_is_a_failure():
    trial = headrace.run(allocator=faulty_malloc("exit.so", "kExitEarly"), **TINY)
    assert trial["status"] == "failed" and "without a result" in trial["error"]


def test_a_flood_of_output_does_no_harm():
    assert headrace.run(allocator=faulty_malloc("flood.so", "kFlood"), **TINY)["verified"]


def test_fail_fast_stops_at_the_first_failure():
    library = faulty_malloc("segv.so", "kSegfault", only_trial=2)
    trials = headrace.sweep(allocator=library, repeats=4, fail_fast=True, **TINY)
    assert list(trials["status"]) == ["ok", "failed"]


@pytest.mark.usefixtures("no_pictures")
def test_a_failure_is_retried_only_on_request_and_stays_on_record():
    library = faulty_malloc("segv.so", "kSegfault", only_trial=1)
    headrace.sweep(allocator=library, repeats=2, out="run", **TINY)
    assert list(headrace.resume("run")["status"]) == ["failed", "ok"]

    assert headrace_in_process("resume", "run", "--retry-failed").returncode == 0
    trials = headrace.resume("run", retry_failed=True)
    assert trials[["repeat", "status"]].values.tolist() == [[0, "failed"], [0, "ok"], [1, "ok"]]


@pytest.mark.usefixtures("no_pictures")
@pytest.mark.usefixtures("unlocked")
def test_s4_a_timeout_kills_every_descendant_and_later_trials_run():
    done = headrace_in_process(*five_trials_of_which_the_third_hangs(), "timeout=3s")
    assert done.returncode == 1
    assert list(headrace.load("run")["status"]) == ["ok", "ok", "timeout", "ok", "ok"]
    assert not any(map(is_alive, hanging_processes()))


@pytest.mark.usefixtures("unlocked")
def test_s4_ctrl_c_keeps_finished_trials_and_leaves_no_descendant():
    with headrace_in_background(*five_trials_of_which_the_third_hangs()) as sweep:
        hanging = hanging_processes()
        os.killpg(sweep.pid, signal.SIGINT)
        _, errors = sweep.communicate(timeout=60)
    assert sweep.returncode == 130
    assert not any(map(is_alive, hanging))
    assert "headrace resume run" in errors
    assert "Traceback" not in errors
    assert list(headrace.load("run")["status"]) == ["ok", "ok"]


@pytest.mark.usefixtures("unlocked")
def test_kill_9_leaves_no_descendant_and_resume_runs_only_what_is_missing():
    with headrace_in_background(*five_trials_of_which_the_third_hangs()) as sweep:
        hanging = hanging_processes()
        with pytest.raises(headrace.InputError, match="Another headrace is writing"):
            headrace.resume("run")
        os.killpg(sweep.pid, signal.SIGKILL)
    wait_until(lambda: not any(map(is_alive, hanging)), patience_s=30)
    finished = trial_files("run")
    assert len(finished) == 2

    trials = headrace.resume("run")
    assert list(trials["repeat"]) == [0, 1, 2, 3, 4]
    assert trials["verified"].all()
    assert finished.items() <= trial_files("run").items()


def test_one_trial_runs_at_a_time_on_a_machine():
    with headrace_in_background(*five_trials_of_which_the_third_hangs()) as sweep:
        hanging_processes()
        with headrace_in_background("run", "pattern=seq", *TINY_ARGUMENTS) as second:
            assert "Waiting for another headrace trial" in second.stderr.readline()
            sweep.kill()
            assert second.wait(timeout=120) == 0


def test_a_trials_peak_memory_is_not_that_of_its_caller():
    ballast = b"x" * 200 * 2**20
    assert 0 < headrace.run(**TINY)["peak_rss_bytes"] < len(ballast) / 2
