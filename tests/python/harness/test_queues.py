"""A lone tuple in a channel's slot, and the queues that a channel can be built around."""

import json
import shutil
from pathlib import Path

import pytest
from harness_support import CPUS, TINY, edit_json, forecast_of, hide_libraries, points_of, ran

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path", "shared_cache")

QUEUES = ["spsc", "boost", "moodycamel", "atomic_queue"]
FAULTY = str(Path(__file__).with_name("faulty_queue.cpp"))


def sweep_on(queue, **keys):
    return ran(headrace.sweep(channel={"queue": queue}, repeats=1, **keys))


@pytest.mark.parametrize("queue", QUEUES)
def test_a_queue_carries_every_token_and_every_stamp(queue):
    flat_out = sweep_on(queue, workload="channel", batch=[1, 7], capacity=[1, 100], tuples=20_011)
    assert flat_out["verified"].all()
    assert set(flat_out["tuples_in"]) == set(flat_out["results_out"]) == {20_011}
    assert (flat_out["threads"] == 2).all() and (flat_out["allocations"] == 0).all()
    assert flat_out["latency_samples"].between(500, 20_011).all()

    # Batches that are longer than the queue's runs are split across them.
    paced = sweep_on(
        queue, workload="channel", batch=[1, 1000], capacity=3, rate="100k", tuples=3000
    )
    assert paced["verified"].all()
    assert set(paced["latency_samples"]) == set(paced["results_out"]) == {3000}
    assert (paced["transit_p50_us"] > 0).all()
    assert (paced["transit_p50_us"] <= paced["latency_p50_us"]).all()


def test_each_queue_carries_the_messages_of_a_farm_under_each_ownership():
    farm = {"pattern": "win_farm", "workers": 2, "batch": 1, "capacity": 4, "wait": "futex"}
    trials = sweep_on(QUEUES, ownership=["wrapper", "shared_ptr"], **farm, **TINY)
    assert list(trials["verified"]) == [True] * 8
    assert (trials["allocations"] > 0).all()


def test_a_queue_runs_in_a_loop_and_under_a_manager():
    trials = sweep_on("spsc", workload=["ring", "channel"], wait=["block", "managed"], tuples=3000)
    assert list(trials["verified"]) == [True] * 4


def test_a_queue_follows_a_trace_on_one_cpu():
    trial = headrace.run(
        workload="channel",
        channel={"queue": "spsc"},
        cpus=str(CPUS[0]),
        rate="trace",
        trace={"peak": "50k"},
        duration=0.1,
    )
    assert trial["verified"] and trial["oversubscribed"]
    assert trial["results_out"] == trial["tuples_in"] > 0


def test_a_queue_of_bare_tokens_has_a_wait_policy_and_no_allocator_of_messages():
    keys = ["channel.queue=native,boost", "allocator=streamflow+jemalloc", "ownership=shared_ptr"]
    ours, library = points_of("workload=channel", *keys)
    assert set(ours) - set(library) == {"ownership", "streamflow.variant"}
    assert (ours["allocator"], library["allocator"]) == ("streamflow+jemalloc", "jemalloc")
    ours, library = points_of("workload=pipeline", *keys)
    assert library == ours | {"channel.queue": "boost"}


def test_a_library_stored_with_no_wait_policy_goes_on_polling():
    keys = {"workload": "channel", "wait": "spin", "tuples": 1000, "out": "run"}
    sweep_on("boost", **keys)
    (point,) = json.loads(Path("run/manifest.json").read_text())["points"]
    del point["wait"], point["spin.yield"]
    edit_json("run/manifest.json", points=[point])
    for go_on in (lambda: headrace.resume("run"), lambda: sweep_on("boost", **keys)):
        shutil.rmtree("run/trials")
        Path("run/trials").mkdir()
        trials = go_on()
        assert list(trials["verified"]) == [True] and trials["spin_yielded"].notna().all()


def test_a_queue_too_large_for_a_library_is_unsupported():
    status, reason = forecast_of("workload=channel", "channel.queue=boost", "batch=100k")
    assert status == "unsupported" and "lower either" in reason


def test_a_library_is_unavailable_until_it_is_installed(monkeypatch):
    keys = {"workload": "channel", "channel.queue": ["spsc", "moodycamel"], "tuples": 1000}
    with monkeypatch.context() as before:
        hide_libraries(before)
        trials = headrace.sweep(repeats=1, out="run", **keys).set_index("channel.queue")
        assert dict(trials["status"]) == {"spsc": "ok", "moodycamel": "unavailable"}
        assert "libreaderwriterqueue-dev" in trials.loc["moodycamel", "error"]
        findings = headrace.doctor().set_index("check")
        assert "libatomic-queue-dev" in findings.loc["atomic_queue", "remedy"]
    assert list(ran(headrace.resume("run"))["status"]) == ["ok", "ok"]


def test_a_new_queue_works_and_its_key_is_swept_stored_and_resumed():
    headrace.new("queue", "mine")
    keys = {"workload": ["channel", "pipeline"], "mine.longest_pop": [1, 100], "tuples": 5000}
    sweep_on("mine.cpp", out="run", **keys)
    next(Path("run/trials").iterdir()).unlink()
    trials = headrace.resume("run")
    assert list(trials["verified"]) == [True] * 4
    assert sorted(trials["mine.longest_pop"]) == [1, 1, 100, 100]
    (copy,) = Path("run").rglob("*mine.cpp")
    assert copy.read_bytes() == Path("mine.cpp").read_bytes()


@pytest.mark.parametrize(
    ("fault", "failed"),
    [
        ("loses", "loses an item"),
        ("loses_across_threads", "loses an item.*two threads"),
        ("duplicates", "duplicates an item"),
        ("reorders", "order"),
        ("truncates", "changes an item"),
        ("unbounded", "capacity: "),
        ("never_wraps", "stays full"),
        ("blocks", "push does not return"),
    ],
)
def test_a_faulty_queue_gets_the_failed_property_and_no_speed(fault, failed):
    with pytest.raises(headrace.InputError, match=failed):
        sweep_on(FAULTY, workload="channel", faulty_queue={"fault": fault}, out="run")
    assert not list(Path().glob("run/trials/*"))


def test_the_same_queue_without_a_fault_runs():
    assert sweep_on(FAULTY, workload="channel", tuples=5000)["verified"].all()


@pytest.mark.parametrize(
    ("keys", "allocator"),
    [
        ("workload=channel", "slots"),
        ("workload=channel batch=2", "slab"),
        ("workload=channel ownership=shared_ptr", "slab"),
        ("workload=pipeline", "slab"),
        ("workload=pipeline allocator=slots channel.queue=spsc", "slab"),
        ("workload=pipeline allocator=slots+jemalloc", "slots+jemalloc"),
        ("workload=multicast allocator=slots+jemalloc", "slab+jemalloc"),
        ("workload=ring allocator=slots", "slab"),
        ("workload=recycle allocator=slots", "slab"),
        ("batch=1", "slab"),
        ("batch=1 allocator=slots", "slots"),
        ("batch=1 allocator=slots pattern=seq", "glibc"),
        ("batch=1 allocator=slots pattern=win_farm workers=2", "slab"),
        ("batch=1 allocator=slots window.length=1s", "slab"),
    ],
)
def test_slots_are_stored_only_where_tuples_go_in_them(keys, allocator):
    (point,) = points_of(*keys.split())
    assert point["allocator"] == allocator


def test_only_slots_spare_a_tuple_its_allocation():
    keys = {"allocator": ["slots", "slab", "glibc"], "batch": 1, "repeats": 1}
    tokens = headrace.sweep(workload="channel", tuples=2000, **keys)
    for trials in (tokens, headrace.sweep(**TINY, **keys)):
        assert trials["verified"].all()
        allocations = dict(zip(trials["allocator"], trials["allocations"], strict=True))
        assert allocations == {"slots": 0, "slab": 2000, "glibc": 2000}
