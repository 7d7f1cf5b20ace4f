"""Allocator benchmarks count allocations, and streams count tuples."""

import pytest
from analysis.shown import shown
from analysis.synthetic import make_trials
from matplotlib.figure import Figure

import headrace


@pytest.mark.parametrize(
    ("workloads", "unit"),
    [
        (["recycle", "larson", "consume", "knary"], "allocations/s"),
        (["shell_model"], "blocks/s"),
        (["larson", "sum"], "tuples/s"),
        (["relabelled"], "tuples/s"),
    ],
)
def test_the_heading_says_allocations_only_if_every_row_counts_them(workloads, unit):
    assert unit in shown(make_trials(workload=workloads)).split()


def test_each_panel_names_its_own_unit():
    trials = make_trials(workload=["larson", "sum"], workers=[1, 2])
    figure = headrace.plot(trials, x="workers", by="allocator")
    labels = [ax.get_ylabel() for ax in figure.axes]
    assert labels == ["Throughput (M allocations/s)", "Throughput (M tuples/s)"]


@pytest.mark.parametrize("workload", ["shell_model", "sum"])
def test_a_stand_in_is_labelled_one(workload):
    trials = make_trials(workload=[workload], workers=[1, 2])
    ax = Figure().add_subplot()
    headrace.plot(trials, ax=ax)
    for text in (shown(trials), headrace.plot(trials).get_suptitle(), ax.get_title()):
        assert ("stand-in for LSU3shell" in text) == (workload == "shell_model")
