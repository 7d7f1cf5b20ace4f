"""perf.events, with the software events that every kernel has."""

import sys

import pytest
from harness_support import TINY
from internals import counter_names, probe_counter
from listed import METRICS
from plots.pictures import check_plot

import headrace
from headrace import InputError

EVENTS = {"events": "page-faults,task-clock,context-switches,cycles"}


@pytest.fixture(autouse=True)
def may_count(in_tmp_path):
    works, note = probe_counter("page-faults")
    if not works:
        pytest.skip(note)


def test_events_cover_every_thread_of_the_measured_part(capsys):
    keys = {"workload": "shell_model", "shell_model": {"scale": 1}, "workers": [1, 2]}
    trials = headrace.sweep(perf=EVENTS, repeats=1, **keys)
    # The kernel's own account of the same stretch; Python's start alone makes thousands.
    assert (trials["perf_page_faults"] - trials["minor_faults"]).abs().max() < 50
    for _, trial in trials.iterrows():
        for column, event in ("perf_cycles", "cycles"), ("perf_context_switches", "context-sw"):
            assert trial[column] > 0 or event in trial["perf_note"]
            assert trial[column] != 0

    summary = headrace.summarize(trials)
    assert summary["perf_page_faults"].tolist() == list(
        trials.sort_values("workers")["perf_page_faults"]
    )
    assert summary["perf_note"].tolist() == trials["perf_note"].tolist()
    headrace.show(trials)
    shown = capsys.readouterr().out
    assert "page-faults" in shown
    assert (trials["perf_note"][0] or "")[:20] in shown
    label = headrace.plot(trials, x="workers", y="perf_task_clock_s").axes[0].get_ylabel()
    assert label.startswith("task-clock (")


def test_events_cover_a_programs_children_and_not_the_launcher():
    touch = f"{sys.executable} -S -c 'b\"x\" * 20_000_000'; true"
    trial = headrace.exec(["sh", "-c", touch], allocator="glibc", repeats=1, perf=EVENTS).iloc[0]
    assert trial["perf_page_faults"] == pytest.approx(trial["minor_faults"], abs=80)
    assert trial["perf_cycles"] > 0 or "cycles" in trial["perf_note"]


def test_every_event_has_a_column_that_is_known_as_a_result():
    names = counter_names()
    for part in (names[:40], [*names[40:], "R01C2"]):
        trials = headrace.sweep(perf={"events": ",".join(part)}, repeats=1, **TINY)
        # A stored run keeps only the columns that are known as results.
        columns = [name for name in trials if name.startswith("perf_") and name not in METRICS]
        assert sorted(name.removesuffix("_s") for name in columns) == sorted(
            f"perf_{event.lower().replace('-', '_')}" for event in part
        )
    with pytest.raises(InputError, match="perf_ratio"):
        check_plot({"y": "perf_ratio"})


@pytest.mark.parametrize(
    ("events", "message"),
    [(["cache-mises"], "Did you mean 'cache-misses'"), ([], "0 events"), (["rxyz"], "raw code")],
)
def test_unknown_events_are_refused(events, message):
    with pytest.raises(InputError, match=message):
        headrace.run(perf={"events": events})
