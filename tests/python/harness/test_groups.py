"""Which trials run side by side, and how the groups of a round stay linked."""

from itertools import count
from pathlib import Path

import pytest
from harness_support import TINY, faulty_malloc
from internals import fit_in_memory, on_each_trial

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")

IN_TURNS = TINY | {"tuples": None, "duration": "10ms", "pattern": "seq", "repeats": 1}


def sweep(**keys):
    return headrace.sweep(**IN_TURNS | keys, out="run")


def groups_of(trials, key="batch"):
    return sorted(sorted(group[key]) for _, group in trials.groupby("group"))


def test_a_large_round_is_split_and_its_first_point_links_the_groups():
    trials = sweep(batch=range(101, 111), repeats=2)
    assert groups_of(trials) == 2 * [[*range(101, 106)]] + 2 * [[101, *range(106, 111)]]
    assert (trials.groupby("group").repeat.nunique() == 1).all()
    assert list(trials.batch[trials.link]) == [101, 101]
    assert list(headrace.summarize(trials).trials) == [4] + [2] * 9


def test_rivals_stay_together_and_paced_trials_run_whole_in_a_group_of_their_own():
    trials = sweep(batch=range(101, 106), seed=[1, 2])
    assert groups_of(trials, "seed") == [[1] * 5, [1] + [2] * 5]
    mixed = headrace.sweep(**IN_TURNS, batch=[8, 16], rate=["1M", "max"])
    assert [len(set(each)) for each in mixed.groupby("group").rate.agg(list)] == [1, 1]
    assert len(mixed) == 4


@pytest.mark.parametrize(("most", "sizes"), [(1, [1] * 4), (2, [2] * 3), (3, [2, 3])])
def test_what_does_not_fit_in_memory_makes_further_linked_groups(most, sizes, monkeypatch):
    fit_in_memory(monkeypatch, most)
    trials = sweep(batch=[1, 2, 3, 4])
    assert sorted(trials.batch[~trials.link]) == [1, 2, 3, 4]
    groups = groups_of(trials)
    if most == 1:  # A link may have run before it was seen that nothing fits beside it.
        assert {len(group) for group in groups} == {1}
    else:
        assert sorted(map(len, groups)) == sizes and all(1 in group for group in groups)


def test_a_point_that_fails_is_not_used_as_a_link_again():
    broken = faulty_malloc("segv.so", "kSegfault")
    sweep(allocator=[broken, "glibc"])
    trials = sweep(allocator=[broken, "glibc"], batch=[1024, 8])
    assert list(trials.allocator[trials.link]) == ["glibc"]


def test_the_rest_of_a_group_is_resumed_under_a_new_number_beside_a_link():
    sweep(batch=[1, 2, 3], repeats=2)
    Path("run/trials/00002-000-0.json").unlink()
    trials = headrace.resume("run")
    assert groups_of(trials) == [[1, 2], [1, 2, 3], [1, 3]]


def test_a_group_with_a_disturbed_trial_runs_again_as_a_whole(monkeypatch):
    seen = count()
    on_each_trial(monkeypatch, lambda point: {"disturbed": point["batch"] == 2 and not next(seen)})
    trials = sweep(batch=[1, 2, 3], retries=2)
    assert groups_of(trials) == [[1, 2, 3], [1, 2, 3]]
    assert list(trials.batch[trials.link]) == [1, 3]
    summary = headrace.summarize(trials)
    assert list(summary.trials) == [2, 1, 2] and not summary.disturbed.any()


def test_on_a_machine_that_stays_busy_every_group_keeps_its_link(monkeypatch):
    on_each_trial(monkeypatch, lambda _: {"disturbed": True})
    assert list(headrace.summarize(sweep(batch=range(101, 110))).trials) == [2] + [1] * 8
