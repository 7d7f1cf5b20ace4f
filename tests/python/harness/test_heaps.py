"""The four allocator benchmarks, as a user runs them."""

import pytest
from harness_support import CPUS, points_of
from internals import job_of

import headrace
from headrace import InputError

pytestmark = pytest.mark.usefixtures("in_tmp_path")
WORKLOADS = ["recycle", "larson", "consume", "knary"]
ALLOCATIONS_PER_ROUND = {"recycle": 1000, "larson": 5000, "consume": 6000, "knary": 21_845}


def test_each_runs_under_every_allocator_that_can_serve_it():
    allocators = ["glibc", "slab", "static", "pool", "streamflow"]
    trials = headrace.sweep(
        workload=WORKLOADS, allocator=allocators, workers=2, tuples=50_001, repeats=1, out="run"
    )
    assert len(trials) == len(WORKLOADS) * len(allocators)
    refused = trials[trials["status"] != "ok"]
    assert refused[["workload", "allocator", "status"]].to_numpy().tolist() == [
        ["larson", "slab", "unsupported"]
    ]
    assert "belongs to one thread" in refused["error"].iloc[0]

    ran = trials[trials["status"] == "ok"]
    assert ran["verified"].all()
    assert set(ran["tuples_in"]) == set(ran["allocations"]) == {50_001}
    assert (ran["threads"] == 2 + (ran["workload"] == "consume")).all()
    assert (ran["held_bytes"].isna() == (ran["allocator"] == "glibc")).all()
    remote_share = (ran["remote_frees"] / ran["allocations"]).groupby(ran["workload"].astype(str))
    assert remote_share.max()["recycle"] == 0
    assert remote_share.max()["knary"] < 0.05
    assert remote_share.min()["larson"] > 0.6
    assert remote_share.min()["consume"] == 1


@pytest.mark.parametrize("workload", WORKLOADS)
def test_rounds_fix_the_work_of_each_worker(workload):
    trial = headrace.run(
        workload=workload, workers=3, allocator="static", **{workload: {"rounds": 4}}
    )
    assert trial["verified"]
    assert trial["tuples_in"] == 3 * 4 * ALLOCATIONS_PER_ROUND[workload]
    assert "duration" not in trial.dropna()


@pytest.mark.parametrize("workload", WORKLOADS)
def test_the_timeout_follows_from_rounds_as_from_tuples(workload):
    tuples = 2 * 1000 * ALLOCATIONS_PER_ROUND[workload]
    by_rounds = job_of(f"workload={workload}", "workers=2", f"{workload}.rounds=1000")
    by_tuples = job_of(f"workload={workload}", "workers=2", f"tuples={tuples}")
    assert by_rounds.timeout_s == by_tuples.timeout_s


def test_rounds_displace_the_length_of_their_own_workload_only(capsys):
    recycle, larson = points_of("workload=recycle,larson", "recycle.rounds=5")
    assert "duration" not in recycle
    assert larson["duration"] == 1
    assert "recycle.rounds" not in larson

    (point,) = points_of("workload=knary", "knary.rounds=5", "tuples=100")
    assert "tuples" not in point
    assert "tuples is ignored" in capsys.readouterr().err


def test_a_duration_ends_even_a_thread_with_a_long_life():
    trial = headrace.run(
        workload="larson", larson={"replacements": "1000M"}, duration="20ms", warmup="5ms"
    )
    assert trial["verified"]
    assert trial["allocator"] == "glibc"
    assert trial["warmup_tuples"] > 0
    assert 0 < trial["tuples_in"] < 10**9


def test_the_seed_decides_which_objects_are_replaced():
    trials = headrace.sweep(workload="larson", seed=[1, 2], tuples=50_000, repeats=2, out="run")
    assert trials.groupby("seed")["remote_frees"].nunique().tolist() == [1, 1]
    assert trials["remote_frees"].nunique() == 2


def test_consumers_may_outnumber_the_cpus():
    cpu = CPUS[0]
    trial = headrace.run(workload="consume", workers=8, cpus=cpu, consume={"rounds": 20})
    assert trial["verified"]
    assert trial["oversubscribed"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"workload": "recycle", "recycle.min_size": 300}, "above recycle.max_size=256"),
        ({"workload": "larson", "larson.max_size": 4}, "out of range"),
        ({"workload": "consume", "consume.objects": 0}, "out of range"),
        ({"workload": "knary", "knary.depth": 40}, "lower knary.depth"),
        ({"workload": "knary", "knary.depth": 19, "knary.rounds": 10**12}, "10\\^18 allocations"),
        ({"workload": "recycle", "allocator": "static"}, "give tuples"),
    ],
)
def test_senseless_settings_are_refused_before_the_trial(keys, message):
    with pytest.raises(InputError, match=message):
        headrace.run(**keys)


def test_objects_that_cannot_fit_are_refused():
    with pytest.raises(headrace.InputError, match="GiB can be spared"):
        headrace.sweep(workload="consume", consume={"size": "1000M", "objects": "1M"}, repeats=1)
