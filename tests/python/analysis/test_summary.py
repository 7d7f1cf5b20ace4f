from math import comb

import numpy as np
import pandas as pd
import pytest
from analysis.synthetic import make_trials, spoil, without_attrs

from headrace import InputError, compare, summarize

VARIANTS = {
    "ours": {"allocator": "slab", "ownership": "wrapper"},
    "theirs": {"allocator": "glibc", "ownership": "shared_ptr"},
}


@pytest.mark.parametrize("count", [1, 5, 6, 8, 9, 12, 15, 17, 20, 101])
def test_the_interval_is_the_narrowest_that_covers_95_percent(count):
    def coverage(rank):
        return sum(comb(count, below) for below in range(rank, count - rank + 1)) / 2**count

    trials = pd.DataFrame({"repeat": range(count), "wall_s": np.arange(1.0, count + 1)})
    rank = int(summarize(trials).wall_s_low.fillna(0)[0])
    assert coverage(rank) >= 0.95 > coverage(rank + 1)


@pytest.mark.parametrize(("repeats", "rank"), [(6, 1), (9, 2), (20, 6)])
def test_medians_and_intervals_come_from_each_points_own_trials(repeats, rank):
    trials = make_trials(repeats, workers=[1, 2], allocator=["slab", "glibc"])
    summary = summarize(trials)
    assert list(summary.allocator) == ["slab", "glibc"] * 2
    for point in summary.itertuples():
        own = trials[(trials.workers == point.workers) & (trials.allocator == point.allocator)]
        values = sorted(own.throughput_per_s)
        assert point.trials == repeats
        assert point.throughput_per_s == pytest.approx(np.median(values))
        assert point.throughput_per_s_low == values[rank - 1]
        assert point.throughput_per_s_high == values[-rank]


def test_a_failed_trial_never_counts_even_if_it_has_numbers():
    trials = make_trials()
    trials.loc[0, ["status", "throughput_per_s", "oversubscribed"]] = ["failed", 1e15, True]
    point = summarize(trials).iloc[0]
    assert (point.trials, point.failed, point.status) == (5, 1, "ok")
    assert point.throughput_per_s == trials.throughput_per_s[1:].median()
    assert np.isnan(point.throughput_per_s_low)
    assert not point.oversubscribed


def test_a_point_that_never_ran_has_its_reason_and_only_nulls():
    trials = make_trials(allocator=["slab", "hoard"])
    point = summarize(spoil(trials, trials.allocator == "hoard", "unavailable", "no Hoard")).iloc[1]
    assert list(point[["trials", "failed", "status", "error"]]) == [0, 0, "unavailable", "no Hoard"]
    assert point[["power_w", "verified", "oversubscribed", "energy_source"]].isna().all()


def test_one_bad_trial_flags_its_point():
    trials = make_trials(rate=[1000])
    trials.loc[0, ["kept_up", "verified", "oversubscribed"]] = [False, False, True]
    point = summarize(trials).iloc[0]
    assert (point.kept_up, point.verified, point.oversubscribed) == (False, False, True)


def test_measured_and_estimated_energy_are_not_mixed():
    trials = make_trials()
    trials.loc[:1, "energy_source"] = "rapl"
    trials.loc[:1, "power_w"] = [100.0, 102.0]
    point = summarize(trials).iloc[0]
    assert (point.power_w, point.energy_source, point.trials) == (101, "rapl", 6)


@pytest.mark.parametrize("strip", [False, True])
@pytest.mark.parametrize(
    ("sweep", "axes"),
    [
        ({"rate": [100_000, "max"]}, ["rate"]),
        ({"rate": [1000, "max"], "pacing": ["sleep", "spin"]}, ["rate", "pacing"]),
        ({"pattern": ["seq", "key_farm"]}, ["pattern"]),
        ({"pattern": ["seq", "key_farm"], "workers": [1, 2]}, ["pattern", "workers"]),
        ({"workers": [1, 2], "variants": VARIANTS}, ["workers", "variant"]),
        ({"input.values": [["a"], ["a", "b"]]}, ["input.values"]),
        ({"skew": [0, 1 / 3, 2 / 3]}, ["skew"]),
        ({"skew": [0, 0.5], "repeats": 1}, ["skew"]),
    ],
)
def test_keys_that_follow_from_others_are_not_axes(sweep, axes, strip):
    trials = make_trials(**sweep)
    trials = without_attrs(trials) if strip else trials
    assert list(compare(trials, trials))[: len(axes) + 1] == [*axes, "metric"]


@pytest.mark.parametrize("repeats", [1, 2, 6])
@pytest.mark.parametrize("copies", [1, 2])
def test_columns_computed_from_results_do_not_split_points(repeats, copies):
    trials = without_attrs(make_trials(repeats * copies, workers=[1, 2], skew=[0, 0.5]))
    trials["repeat"] %= repeats
    trials["speed"] = trials.throughput_per_s / trials.workers
    trials["growth"] = trials.peak_rss_bytes - trials.baseline_rss_bytes
    summary = summarize(trials)
    assert list(summary.trials) == [repeats * copies] * 4
    assert list(summary.speed) == pytest.approx(list(summary.throughput_per_s / summary.workers))


@pytest.mark.parametrize("repeats", [1, 6])
@pytest.mark.parametrize("labels", [("old", "new"), (2.4, 3.2), (1, 2)])
def test_a_label_on_concatenated_runs_keeps_them_apart(labels, repeats):
    runs = [make_trials(repeats, workers=[1, 2]).assign(machine=label) for label in labels]
    assert list(summarize(pd.concat(runs)).trials) == [repeats] * 4


def test_values_sort_by_meaning_when_the_sweeps_order_is_lost():
    trials = without_attrs(make_trials(1, rate=["max", 1_000_000, 20_000]))
    assert list(summarize(trials).rate) == [20_000, 1_000_000, "max"]
    trials = without_attrs(make_trials(1, **{"window.length": ["1s", "200ms", "2min"]}))
    assert list(summarize(trials)["window.length"]) == ["200ms", "1s", "2min"]


def test_no_trials_make_an_empty_summary():
    assert summarize(make_trials().head(0)).empty


def test_what_is_not_a_frame_of_trials_is_refused():
    trials = make_trials()
    for given, message in (
        ("results/first", "got a str"),
        (summarize(trials), "already a summary"),
        (trials.assign(failed=False), "own column 'failed'"),
        (trials.assign(power_w="high"), "'power_w' must hold numbers"),
    ):
        with pytest.raises(InputError, match=message):
            summarize(given)
