"""runtime=tbb, and the package where oneTBB is absent."""

import random
from pathlib import Path

import pandas as pd
import pytest
from harness_support import forecast_of, headrace_command, ran, undrawn
from internals import job_of

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path", "shared_cache")


def verified(runtime="tbb", **keys):
    trial = headrace.run(workload="ysb", runtime=runtime, **keys)
    ran(pd.DataFrame([trial]))
    assert trial["verified"], trial["error"]
    return trial


def output_of(runtime, **keys):
    path = f"{runtime}.parquet"
    verified(runtime, **keys, output={"path": path})
    return pd.read_parquet(path).sort_values(["key", "start"], ignore_index=True)


def test_batches_that_wait_count_the_same_and_hold_back_the_events_that_end_windows():
    keys = {"window": {"length": "70ms"}, "tuples": 1_100_000}  # Over a lap.
    waiting = {"workers": 2, "batch": 97, "ysb.full_batches": True}
    pd.testing.assert_frame_equal(output_of("tbb", **keys, **waiting), output_of("native", **keys))
    paced = verified(**waiting, window={"length": "3ms"}, rate="50k", tuples=5000)
    half_a_batch_us = 1e6 * 48 / 50_000
    assert paced["latency_p99_us"] > half_a_batch_us


@pytest.mark.parametrize(
    "seed", [*range(2), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 40))]
)
def test_every_count_is_the_engines(seed):
    choose = random.Random(seed).choice
    keys = {
        "batch": [1, 7, 100, 1024][seed % 4],
        "workers": choose([3, 4]),
        "sources": [1, 2, 1, 3][seed % 4],
        "keys": choose([1, 100, 1000]),
        "window": {"length": choose(["300us", "70ms", "2s"])},
        "tuples": 100_000,
        "seed": seed,
    }
    pd.testing.assert_frame_equal(output_of("tbb", **keys), output_of("native", **keys))


@pytest.mark.parametrize("workers", [1, 3])
def test_a_paced_trial_has_latencies_and_counts_tbbs_threads(workers):
    trial = verified(workers=workers, batch=1, rate="50k", tuples=2000, window={"length": "10ms"})
    assert job_of("workload=ysb", "runtime=tbb", f"workers={workers}").threads == workers
    assert trial["threads"] == workers
    assert trial["oversubscribed"] == (workers > trial["cores"])
    assert trial["latency_samples"] == trial["results_out"] > 0
    assert "allocations" not in trial.dropna()


@pytest.mark.parametrize(
    ("argument", "advice"),
    [
        ("workload=sum", "use workload=ysb"),
        ("pattern=win_farm", "use pattern=key_farm"),
        ("window.slide=1s", "only tumbling time windows"),
        ("window.length=100", "only tumbling time windows"),
        ("window.lateness=1s", "without lateness"),
        ("sources=2", "give workers=2 or more"),
    ],
)
def test_what_the_graph_cannot_do_is_unsupported(argument, advice):
    workload = [] if argument.startswith("workload") else ["workload=ysb"]
    status, reason = forecast_of("runtime=tbb", *workload, argument)
    assert status == "unsupported"
    assert advice in reason


def test_where_libtbb_cannot_be_loaded_the_rest_still_runs(monkeypatch):
    Path("libtbb.so.12").write_text("no library")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(Path.cwd()), prepend=":")
    keys = ["workload=lookup", "lookup.table=fixed,tbb_hash", "lookup.entries=10", "tuples=100"]
    sweep = headrace_command("sweep", undrawn(), *keys, "repeats=1", "--out", "run")
    trials = headrace.load("run")
    assert sorted(trials["status"]) == ["ok", "unavailable"], sweep.stderr
    (reason,) = trials["error"].dropna()
    assert "libtbb-dev" in reason
    assert "/" not in reason
