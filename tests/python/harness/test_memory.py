"""Ownership schemes and the allocators of messages, through whole trials."""

from pathlib import Path

import pytest
from harness_support import (
    TINY,
    compile_library,
    faulty_malloc,
    headrace_in_process,
    library_without_malloc,
    points_of,
)

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")

OWNERSHIPS = ["wrapper", "shared_ptr", "copy"]


def test_multicast_counts_a_message_for_each_token_or_each_copy():
    trials = headrace.sweep(
        workload="multicast",
        workers=4,
        multicast={"group": [1, 3]},
        ownership=OWNERSHIPS,
        tuples=5000,
        repeats=1,
        out="run",
    )
    assert len(trials) == 6 and trials["verified"].all()
    group = trials["multicast.group"]
    assert (trials["results_out"] == 5000 * group).all()
    assert (trials["allocations"] == 5000 * group.where(trials["ownership"] == "copy", 1)).all()
    assert (trials["remote_frees"] == trials["allocations"]).all()
    assert "pattern" not in trials and "window.length" not in trials


def test_a_group_larger_than_the_farm_is_unsupported_and_the_rest_runs():
    keys = {"workload": "multicast", "multicast.group": 2, "tuples": 100}
    trials = headrace.sweep(workers=[1, 2], repeats=1, out="run", **keys)
    assert dict(zip(trials["workers"], trials["status"], strict=True)) == {
        1: "unsupported",
        2: "ok",
    }


def test_multicast_fails_when_a_token_is_spoilt():
    library = faulty_malloc("flips.so", "kFlipBits")
    trial = headrace.run(workload="multicast", allocator=library, tuples=100_000, batch=500)
    assert trial["status"] == "failed" and "wrong result: worker 0" in trial["error"]


@pytest.mark.parametrize("pattern", headrace.list("patterns")["name"])
def test_shared_pointers_and_the_static_allocator_work_under_every_pattern(pattern):
    trial = headrace.run(
        pattern=pattern,
        workers=2,
        chain=False,
        ownership="shared_ptr",
        allocator="static",
        batch=3,
        **TINY,
    )
    assert trial["verified"] and trial["ownership"] == "shared_ptr"
    crossing = trial["results_out"] if pattern == "late_merge" else 2000
    assert trial["allocations"] > crossing / 3


def test_wrapper_and_copy_are_one_point_where_no_message_has_two_receivers():
    points = points_of("pattern=key_farm", "ownership=wrapper,shared_ptr,copy")
    assert [point.get("ownership") for point in points] == [None, "shared_ptr"]


@pytest.mark.parametrize("top", ["slab", "static", "pool", "streamflow"])
def test_our_allocators_stack_on_a_preloaded_malloc_and_say_what_they_hold(top):
    library = faulty_malloc("base.so")
    trial = headrace.run(workload="multicast", allocator=f"{top}+{library}", tuples=50_000)
    assert trial["verified"] and trial["malloc_library"] == "base.so"
    held_for_every_token = trial["held_bytes"] > 50_000 * 64
    assert trial["held_bytes"] > 0 and held_for_every_token == (top == "static")


def test_what_a_malloc_holds_is_not_known():
    assert headrace.run(workload="multicast", allocator="glibc", tuples=100)["held_bytes"] is None


def test_the_external_allocator_serves_only_the_hop_into_the_pattern():
    keys = {"workload": "multicast", "chain": False, "tuples": 200_000, "capacity": 64}
    both = headrace.run(allocator="static", **keys)["held_bytes"]
    inner = headrace.run(allocator="static", external_allocator="malloc", **keys)["held_bytes"]
    outer = headrace.run(allocator="glibc", external_allocator="static", **keys)["held_bytes"]
    assert inner == pytest.approx(outer, rel=0.001) and 1.7 < both / inner <= 2
    assert "external_allocator" not in points_of("external_allocator=malloc")[0]


def test_the_variant_applies_only_to_streamflow():
    points = points_of("allocator=slab,streamflow", "streamflow.variant=headers,headerless")
    assert [point.get("streamflow.variant") for point in points] == [None, "headers", "headerless"]


def test_static_takes_no_page_fault_for_its_messages_while_the_clock_runs():
    trial = headrace.run(workload="multicast", allocator="static", tuples=500_000)
    assert trial["minor_faults"] < trial["held_bytes"] / 4096 / 10


@pytest.mark.parametrize(
    "keys",
    [
        {"workload": "ysb", "tuples": 300_000},
        {"workload": "sum", "tuples": 20_000, "rate": "100k"},
        {"workload": "algotrader", "keys": 5, "tuples": 2000, "pattern": "win_farm", "workers": 3},
    ],
)
def test_static_is_sized_for_rare_results_and_for_batches_that_follow_the_pace(keys):
    assert headrace.run(allocator="static", **keys)["verified"]


def test_static_without_tuples_is_unsupported_and_says_what_to_give():
    trials = headrace.sweep(allocator=["slab", "static"], duration="20ms", repeats=1, out="run")
    refused = trials.set_index("allocator").loc["static"]
    assert refused["status"] == "unsupported" and "give tuples" in refused["error"]


@pytest.mark.parametrize("command", [["run"], ["sweep", "repeats=1"]])
def test_static_refuses_what_cannot_fit(command):
    done = headrace_in_process(
        *command, "workload=multicast", "allocator=static", "tuples=1000000M"
    )
    assert done.returncode == 2
    assert "GiB can be spared; lower tuples" in " ".join((done.stdout + done.stderr).split())


def test_a_malloc_whose_aligned_new_fails_is_refused_with_that_reason():
    Path("broken.cpp").write_text(
        "#include <new>\n"
        "void* operator new(std::size_t, std::align_val_t) { throw std::bad_alloc(); }\n"
    )
    with pytest.raises(headrace.InputError, match="aligned operator new of C\\+\\+ fails"):
        headrace.run(allocator=compile_library("broken.so", "broken.cpp"))


@pytest.mark.parametrize("top", ["", "slab+", "streamflow+"])
def test_a_library_that_does_not_serve_malloc_gets_no_score(top):
    """Case S7."""
    Path("text.so").write_text("not a library")
    for library in ("absent.so", "text.so", library_without_malloc("idle.so")):
        with pytest.raises(headrace.InputError, match=Path(library).name):
            headrace.run(workload="multicast", allocator=top + library)
