"""rate=trace: the curves, their peaks, and what is dropped."""

from pathlib import Path
from types import SimpleNamespace

import internals
import pandas as pd
import pytest
from harness_support import TINY, trial_files
from internals import job_of

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")

TRACE = {"workload": "channel", "rate": "trace"}


def trace_in(text, *arguments):
    Path("rates.csv").write_text(text)
    settings = job_of("workload=channel", "rate=trace", "trace.path=rates.csv", *arguments).settings
    return settings["trace.ends"], settings["trace.rates"]


def offered(trial):
    return trial["tuples_in"] + trial["dropped_tuples"]


def test_a_rate_holds_until_the_next_time_and_the_last_for_a_usual_step():
    ends, rates = trace_in("t,n\n10,4\n11,0\n12,8\n14,2\n")
    assert ends == pytest.approx([0.2, 0.4, 0.8, 1]) and rates == [0.5, 0, 1, 0.25]


def test_columns_are_chosen_by_name_and_the_newest_row_may_come_first():
    text = "site;load;when\na;1,5;2024-01-02\na;3;2024-01-01\n"
    assert trace_in(text, "trace.time=when", "trace.rate=load") == ([0.5, 1], [1, 0.5])


def test_a_column_named_as_times_need_not_come_first():
    assert trace_in("load,Time\n1,0\n2,5\n") == ([0.5, 1], [0.5, 1])


def test_steps_under_a_millisecond_are_merged_without_changing_the_shape():
    rows = "".join(f"{row},{3 if row < 500 else row % 3}\n" for row in range(1001, 0, -1))
    ends, rates = trace_in(f"t,n\n{rows}", "duration=2ms")
    assert ends == [0.5, 1] and rates == pytest.approx([1, 1 / 3], rel=0.01)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("t,n\n1,5\n2,-1\n", "line 3: .*'n'.*negative"),
        ("t,n\n1,5\n2,\n3,4\n", "line 3: column 'n' has no finite rate"),
        ("t,n\n1,5\n,6\n3,4\n", "line 3: column 't' has no time"),
        ("t,n\n1,5\n3,6\n3,4\n", "line 4: .*'t'.*not after"),
        ("t,n\n1,0\n2,0\n", "no rate above 0"),
        ("t,n\n", "no rate above 0"),
        ("n\n1\n2\n", "has one column"),
    ],
)
def test_a_bad_trace_is_refused_with_its_place(text, message):
    with pytest.raises(headrace.InputError, match=message):
        trace_in(text)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"tuples": 10}, "Give duration"),
        ({"trace.peak": "fast"}, "is not a peak"),
        ({"trace.peak": "0x"}, "out of range"),
        ({"trace.path": "absent.csv"}, "trace.path=absent.csv: there is no such file"),
    ],
)
def test_bad_keys_are_refused(keys, message):
    with pytest.raises(headrace.InputError, match=message):
        headrace.run(**TRACE, **keys)


def test_every_tuple_that_is_offered_is_sent_or_counted_as_dropped():
    Path("rates.csv").write_text("t,n\n0,1\n1,0\n2,4\n3,1\n")
    for peak in (4000, 4 * 10**10):
        trial = headrace.run(**TRACE, trace={"path": "rates.csv", "peak": peak}, duration="0.2s")
        assert trial["verified"] and trial["trace_peak_per_s"] == peak
        assert offered(trial) == pytest.approx(peak * 0.2 * 6 / 16, abs=1)
    assert trial["dropped_tuples"] > trial["tuples_in"] and not trial["kept_up"]


def test_windows_are_right_although_tuples_are_dropped():
    keys = {name: value for name, value in TINY.items() if name != "tuples"}
    trial = headrace.run(
        rate="trace", trace={"peak": "10000M"}, duration="0.3s", warmup="10ms", sources=2, **keys
    )
    assert trial["verified"] and trial["dropped_tuples"] > 0


def test_all_policies_of_a_sweep_get_one_measured_peak_also_when_it_is_resumed():
    keys = {"wait": ["block", "spin"], "trace.peak": "0.01x", "duration": "0.1s", "repeats": 2}
    first = headrace.sweep(**TRACE, **keys, out="run")
    Path("run/trials", max(trial_files("run"))).unlink()
    resumed = headrace.resume("run")
    assert len(resumed) == 4 and resumed["verified"].all()
    assert set(resumed["trace_peak_per_s"]) == {first["trace_peak_per_s"].iloc[0]}


@pytest.mark.parametrize(
    ("name", "rows"),
    [("nyc_taxi", 10_320), ("Twitter_volume_AAPL", 15_902), ("elb_request_count_8c0756", 4032)],
)
def test_real_traces_are_read_whole(real_data, name, rows):
    path = real_data / "rates" / f"{name}.csv"
    settings = job_of(
        "workload=channel", "rate=trace", f"trace.path={path}", "duration=60"
    ).settings
    values = pd.read_csv(path)["value"]
    assert len(settings["trace.ends"]) == rows
    assert settings["trace.rates"] == pytest.approx((values / values.max()).tolist())


@pytest.mark.parametrize(("sustained", "capacity"), [(5000.0, 5000), (900.0, 2000), (None, 2000)])
def test_a_capacity_is_the_most_that_is_carried_flat_out_or_paced(sustained, capacity, monkeypatch):
    run_job = internals.run_job

    def with_known_rates(job, *arguments):
        if "trace.rates" in job.settings:
            return run_job(job, *arguments)
        low = sustained if job.settings.get("sustainable") else None
        columns = {"status": "ok", "throughput_per_s": 2000.0, "sustainable_low_per_s": low}
        return SimpleNamespace(columns=columns)

    internals.patch(monkeypatch, run_job=with_known_rates)
    assert headrace.run(**TRACE, duration="0.1s")["trace_peak_per_s"] == 1.5 * capacity
