"""The folder of a run: what it holds, and how it is resumed."""

import fcntl
import json
import random
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from harness_support import (
    TINY,
    TINY_ARGUMENTS,
    edit_json,
    headrace_in_process,
    trial_files,
    undrawn,
)
from listed import METRICS

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def small_sweep(**keys):
    return headrace.sweep(**{"out": "run", "batch": [8, 1], "repeats": 2, **TINY, **keys})


def test_a_sweep_has_a_row_per_trial_with_keys_then_results():
    trials = small_sweep(pattern=["seq", "key_farm"], batch=8, workers=[2, 1])
    assert list(trials.columns[-len(METRICS) - 1 :]) == [*METRICS, "trial_file"]
    assert list(trials["workers"].fillna(0)) == [0, 0, 2, 2, 1, 1]
    assert list(trials["repeat"]) == [0, 1] * 3
    assert trials["verified"].all()
    assert trials.attrs["axes"] == {"pattern": ["seq", "key_farm"], "workers": [2, 1]}
    assert list(headrace.summarize(trials)["trials"]) == [2, 2, 2]
    assert trials.equals(headrace.load("run"))


def test_a_rows_keys_can_be_fed_back():
    trials = small_sweep(pattern=["seq", "key_farm"], batch=8, rate=["1M", "max"], repeats=1)
    for _, row in trials.drop(columns=[*METRICS, "repeats", "trial_file"]).iterrows():
        again = headrace.run(**row)
        assert again.drop(METRICS).to_dict() == row.dropna().to_dict()


def test_each_round_runs_every_point_once_in_a_new_order():
    small_sweep(batch=[1, 2, 3, 4, 5], repeats=3)
    trials = sorted(map(json.loads, trial_files("run").values()), key=lambda t: t["started"])
    assert [trial["columns"]["repeat"] for trial in trials] == [0] * 5 + [1] * 5 + [2] * 5
    rounds = [tuple(trial["keys"]["batch"] for trial in trials[i : i + 5]) for i in (0, 5, 10)]
    assert all(sorted(order) == [1, 2, 3, 4, 5] for order in rounds)
    assert len(set(rounds)) == 3
    assert all(trial["details"] for trial in trials)


def test_the_stored_experiment_repeats_the_run():
    Path("study.yaml").write_text(
        "sweep: {pattern: [seq, key_farm], rate: [1M, max]}\n"
        "variants: {'no': {batch: 1}, '007': {batch: 9, chain: false}}"
    )
    headrace.sweep("study.yaml", out="run", repeats=1, **TINY)
    stored = trial_files("run")
    Path("study.yaml").unlink()
    trials = headrace.sweep("run/experiment.yaml", out="run")
    assert trial_files("run") == stored
    assert set(trials["variant"]) == {"no", "007"}
    assert "wait: adaptive" in Path("run/experiment.yaml").read_text()


def test_no_stored_file_reveals_a_path_or_the_host(tmp_path, private_cache):
    Path("in.csv").write_text("v\n" + "1\n" * 50)
    keys = {"input": {"path": "in.csv", "values": "v"}, "window": {"length": 5}}
    headrace.sweep(out="run", repeats=1, **keys)
    stored = "".join(path.read_text() for path in Path("run").rglob("*") if path.is_file())
    assert "in.csv" in stored
    for secret in (tmp_path, private_cache, sys.prefix, "/lib/", f'"{socket.gethostname()}"'):
        assert str(secret) not in stored


def test_s3_sweeps_started_in_one_second_get_a_folder_each():
    script = f"""
import multiprocessing, time
from headrace import sweep

sweep(**{TINY}, repeats=1, out="first")  # Imports what all eight need.
time.strftime = lambda *_: "the-same-second"
forked = multiprocessing.get_context("fork").Process
sweeps = [forked(target=sweep, kwargs=dict({TINY}, repeats=2, seed=seed)) for seed in range(8)]
for each in sweeps:
    each.start()
for each in sweeps:
    each.join()
assert [each.exitcode for each in sweeps] == [0] * 8
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=300)
    runs = [headrace.load(folder) for folder in Path("results").iterdir()]
    assert sorted(list(trials["seed"]) for trials in runs) == [[seed] * 2 for seed in range(8)]


def test_s3_a_different_sweep_does_not_replace_a_run():
    small_sweep()
    stored = trial_files("run")
    for batch in ([8, 2], 8):
        with pytest.raises(headrace.InputError, match=r"different sweep \(it differs in batch\)"):
            small_sweep(batch=batch)
    with pytest.raises(headrace.InputError, match=r"different sweep \(it has 2 repeats\)"):
        small_sweep(batch=[8, 1, 2], repeats=1)
    assert trial_files("run") == stored


def test_the_same_sweep_in_any_order_completes_the_run():
    small_sweep()
    Path("run/trials/00000-001-0.json").unlink()
    kept = trial_files("run")
    assert list(small_sweep(batch=[1, 8])["batch"]) == [8, 8, 1, 1]
    assert kept.items() < trial_files("run").items()


def test_a_damaged_trial_is_named_left_out_and_run_again(capsys):
    small_sweep()
    Path("run/trials/00001-000-0.json").write_text('{"format": 1, "ke')
    assert len(headrace.load("run")) == 3
    assert "00001-000-0.json is damaged" in capsys.readouterr().err
    assert len(headrace.resume("run")) == 4
    assert Path("run/trials/00001-000-0.damaged").read_text() == '{"format": 1, "ke'


def test_a_changed_byte_of_a_histogram_is_damage_exactly_if_it_breaks_the_json():
    small_sweep(batch=1, repeats=1)
    path = Path("run/trials/00000-000-0.json")
    whole = path.read_bytes()
    start = whole.index(b"[[", whole.index(b"latency_histogram_ns"))
    end = whole.index(b"]]", start) + 2
    chance, seen = random.Random(1), set()
    for _ in range(80):
        content = bytearray(whole)
        content[chance.randrange(start, end)] = chance.choice(b"07[], \0")
        path.write_bytes(content)
        try:
            rows = int(bool(json.loads(content)))
        except ValueError:
            rows = 0
        assert len(headrace.load("run")) == rows, content[start:end]
        seen.add(rows)
    assert seen == {0, 1}


def test_a_newer_format_and_a_damaged_manifest_are_refused():
    small_sweep(repeats=1)
    edit_json("run/manifest.json", format=2)
    for call in (headrace.load, headrace.resume):
        with pytest.raises(headrace.InputError, match=r"format 2.*Upgrade"):
            call("run")
    edit_json("run/manifest.json", format=1, points=[3])
    with pytest.raises(headrace.InputError, match="damaged"):
        headrace.load("run")


def test_resuming_on_another_build_draws_a_warning(capsys):
    small_sweep(repeats=1)
    headrace.resume("run")
    assert "has changed" not in capsys.readouterr().err
    edit_json("run/manifest.json", build={"version": "0.0.1"})
    headrace.resume("run")
    assert re.search(r"build has changed.*\(version\)", capsys.readouterr().err)


def test_a_dry_run_lists_points_and_writes_nothing():
    points = small_sweep(dry_run=True)
    assert points[["batch", "status"]].values.tolist() == [[8, "ready"], [1, "ready"]]
    assert not any(Path().iterdir())


@pytest.mark.parametrize(("batch", "warned"), [(1024, True), (1, False)])
def test_sweeping_allocators_over_large_batches_draws_a_warning(capsys, batch, warned):
    headrace.sweep(allocator=["glibc", "slab"], batch=batch, dry_run=True)
    assert ("once per batch" in capsys.readouterr().err) == warned


def test_a_sweep_says_once_that_it_waits(monkeypatch, capsys):
    flock = fcntl.flock

    def always_contended(descriptor, operation):
        name = Path(f"/proc/self/fd/{descriptor}").resolve().name
        if name == "headrace-trial.lock" and operation & fcntl.LOCK_NB:
            raise BlockingIOError
        flock(descriptor, operation)

    monkeypatch.delenv("HEADRACE_IN_TRIAL", raising=False)
    monkeypatch.setattr(fcntl, "flock", always_contended)
    assert len(headrace.sweep(**TINY, repeats=3, out="run")) == 3
    assert capsys.readouterr().err.count("Waiting") == 1


def test_a_plot_that_cannot_be_drawn_does_not_fail_a_finished_sweep():
    done = headrace_in_process("sweep", undrawn(), *TINY_ARGUMENTS, "repeats=1", "--out", "run")
    assert done.returncode == 0
    assert re.search("Warning.*plots.*source_lag_p99_us", done.stderr)
