"""The sentences that a report opens with."""

import re

import pytest
from analysis.synthetic import make_trials, spoil
from harness_support import headrace_in_process
from report.folders import NO_PLOTS, store_trials


@pytest.mark.parametrize("fails", [False, True])
def test_a_lead_is_clear_only_if_none_of_the_winners_trials_failed(fails, tmp_path):
    trials = make_trials(12, allocator=["glibc", "slab"])
    is_winner = trials.allocator == "slab"
    trials.loc[is_winner, "throughput_per_s"] *= 10
    trials = spoil(trials, is_winner & (trials.repeat == 0) & fails, status="failed")
    answer = headrace_in_process("report", store_trials(tmp_path, trials, NO_PLOTS)).stderr
    (sentence,) = [line for line in answer.splitlines() if "highest throughput" in line]
    assert ("a clear lead" in sentence, "does not fail" in sentence) == (not fails, fails)


def test_a_winner_whose_median_is_beaten_is_not_said_to_have_the_best_value(tmp_path):
    trials = make_trials(allocator=["glibc", "slab"]).sort_values(["allocator", "repeat"])
    speeds = [1, 2, 6, 6, 10, 20, 2, 4, 5, 5, 20, 40]
    trials = trials.assign(group=trials.repeat, throughput_per_s=[1e6 * it for it in speeds])
    answer = headrace_in_process("report", store_trials(tmp_path, trials, NO_PLOTS)).stderr
    (sentence,) = [line for line in answer.splitlines() if "highest throughput" in line]
    assert re.search(r"allocator=slab.* not by its median of 5.00 M", sentence)
