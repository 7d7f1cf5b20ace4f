"""The system denies a trial its memory, a thread or `membarrier`."""

from pathlib import Path

import pytest
from harness_support import TINY, faulty_malloc

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def test_a_trial_that_is_killed_for_memory_fails_alone():
    library = faulty_malloc("killed.so", "kKilled", only_trial=2)
    trials = headrace.sweep(allocator=library, repeats=3, **TINY)
    assert list(trials["status"]) == ["ok", "failed", "ok"]
    assert "lack of memory" in trials["error"][1]


def test_the_kernel_would_kill_the_trial_before_the_sweep():
    headrace.exec(["cp", "/proc/self/oom_score_adj", "score"], allocator="own", repeats=1)
    assert Path("score").read_text() == "1000\n"


@pytest.mark.parametrize(
    "keys",
    [
        TINY | {"workers": 2, "timeline.interval": "10ms"},
        TINY | {"wait": "managed"},
        {"workload": "video", "workers": 2, "tuples": 20},
        {"workload": "consume", "tuples": 20_000},
        {"workload": "larson", "larson.rounds": 2},
    ],
    ids=lambda keys: keys.get("workload", "sum"),
)
def test_whichever_thread_is_refused_the_trial_ends_and_says_so(keys):
    library = faulty_malloc("threads.so", "kRefusedThread")
    refusals = 0
    while (trial := headrace.run(allocator=library, timeout="60s", **keys))["status"] != "ok":
        assert "the system refused a thread" in trial["error"]
        refusals += 1
    assert refusals >= 2


@pytest.mark.parametrize("fault", ["kNoMembarrier", "kLosesMembarrier"])
def test_without_membarrier_sleepers_are_still_woken(fault):
    keys = {"workload": "channel", "duration": "0.1s", "managed.interval": "10ms", "capacity": 16}
    library = faulty_malloc("fences.so", fault)
    trials = headrace.sweep(
        allocator=library, wait=["adaptive", "managed"], rate=["2k", "max"], repeats=1, **keys
    )
    assert trials["verified"].all(), list(trials["error"])
