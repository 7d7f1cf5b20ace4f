"""A lone tuple in a channel's slot, and the queue libraries in place of the channel."""

import pytest
from harness_support import TINY, job_of, points_of

import headrace
from headrace import _core
from headrace._schema.queues import QUEUE_LIBRARIES

pytestmark = pytest.mark.usefixtures("in_tmp_path")

LIBRARIES = [
    pytest.param(
        name,
        marks=pytest.mark.skipif(
            name not in _core.queue_libraries(), reason=f"needs {library.debian_package}"
        ),
    )
    for name, library in QUEUE_LIBRARIES.items()
]


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_library_carries_every_token_and_every_stamp(library):
    keys = {"workload": "channel", "channel.queue": library, "repeats": 1}
    flat_out = headrace.sweep(batch=[1, 7], capacity=[1, 100], tuples=20_011, **keys)
    assert flat_out["verified"].all()
    assert set(flat_out["tuples_in"]) == set(flat_out["results_out"]) == {20_011}
    assert (flat_out["threads"] == 2).all() and (flat_out["allocations"] == 0).all()
    assert flat_out["latency_samples"].between(500, 20_011).all()

    # Batches that are longer than the queue's runs are split across them.
    paced = headrace.sweep(batch=[1, 1000], capacity=3, rate="100k", tuples=3000, **keys)
    assert paced["verified"].all()
    assert set(paced["latency_samples"]) == set(paced["results_out"]) == {3000}
    assert (paced["transit_p50_us"] > 0).all()
    assert (paced["transit_p50_us"] <= paced["latency_p50_us"]).all()


@pytest.mark.parametrize("library", LIBRARIES[:1])
def test_a_library_follows_a_trace_on_one_cpu(library):
    trial = headrace.run(
        workload="channel",
        channel={"queue": library},
        cpus=str(_core.allowed_cpus()[0]),
        rate="trace",
        trace={"peak": "50k"},
        duration=0.1,
    )
    assert trial["verified"] and trial["oversubscribed"]
    assert trial["results_out"] == trial["tuples_in"] > 0


def test_a_library_has_no_wait_policy_and_no_allocator_of_messages():
    points = points_of(
        "workload=channel",
        "channel.queue=native,boost",
        "wait=spin,backoff2",
        "allocator=slab+jemalloc",
        "ownership=shared_ptr",
        "rate=trace",
    )
    ours, _, library = points
    assert set(ours) - set(library) == {"wait", "spin.yield", "ownership", "trace.capacity_of"}
    assert (ours["allocator"], library["allocator"]) == ("slab+jemalloc", "jemalloc")
    with pytest.raises(headrace.InputError, match="channel of this engine"):
        points_of("workload=channel", "channel.queue=boost", "wait=spin,block")


def test_a_queue_too_large_for_a_library_is_unsupported():
    status, reason = job_of("workload=channel", "channel.queue=boost", "batch=100k").obstacle
    assert status == "unsupported" and "lower either" in reason


def test_a_library_that_was_not_built_in_is_unavailable(monkeypatch):
    monkeypatch.setattr(_core, "queue_libraries", lambda: ["boost"])
    status, reason = job_of("workload=channel", "channel.queue=moodycamel").obstacle
    assert status == "unavailable" and "libreaderwriterqueue-dev" in reason
    findings = headrace.doctor().set_index("check")
    assert findings.loc[QUEUE_LIBRARIES["boost"].title, "ok"]
    assert "libatomic-queue-dev" in findings.loc["atomic_queue", "remedy"]


@pytest.mark.parametrize(
    ("keys", "allocator"),
    [
        ("workload=channel", "slots"),
        ("workload=channel batch=2", "slab"),
        ("workload=channel ownership=shared_ptr", "slab"),
        ("workload=pipeline", "slab"),
        ("workload=pipeline allocator=slots+jemalloc", "slots+jemalloc"),
        ("workload=multicast allocator=slots+jemalloc", "slab+jemalloc"),
        ("workload=ring allocator=slots", "slab"),
        ("workload=larson allocator=slots", "slab"),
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
