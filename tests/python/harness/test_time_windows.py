"""Windows of event time, over generated input and over files."""

from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from harness_support import points_of
from internals import job_of
from listed import PATTERNS

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def write_times(*times):
    """Row i has the value 2**i, so that a sum tells which rows a window holds."""
    rows = (f"{time},{2**row}\n" for row, time in enumerate(times))
    Path("in.csv").write_text("t,v\n" + "".join(rows))


def windows_of(path="in.csv", *, window, **reading):
    trial = headrace.run(
        input={"path": path, "values": "v", "time": "t", **reading},
        window=window,
        output={"path": "out.parquet"},
    )
    assert trial["verified"], trial["error"]
    return pd.read_parquet("out.parquet")


def test_the_unit_decides_and_time_windows_tumble_by_default():
    points = points_of("window.length=2k,1.5s,1500ms,60s")
    assert [(each["window.length"], each["window.slide"]) for each in points] == [
        (2000, 25),
        ("1500ms", "1500ms"),
        ("1min", "1min"),
    ]
    assert [each.get("window.lateness") for each in points] == [None, "0s", "0s"]
    assert [each.get("time_step") for each in points] == [None, "1us", "1us"]


def test_generated_time_advances_by_its_step():
    headrace.run(
        window={"length": timedelta(milliseconds=1)},
        time_step="10us",
        keys=1,
        tuples=200,
        aggregate="count",
        output={"path": "out.csv"},
    )
    assert pd.read_csv("out.csv").values.tolist() == [
        [0, start, start + 10**6, 100] for start in (0, 10**6, 2 * 10**6)
    ]


def test_plots_order_times_by_size():
    lengths = ["1ms", "20us", "100us"]
    trials = headrace.sweep(window={"length": lengths}, keys=2, tuples=2000, repeats=1, out="run")
    labels = headrace.plot(trials).axes[0].get_xticklabels()
    assert [label.get_text() for label in labels] == ["20us", "100us", "1ms"]


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_windows_of_a_disordered_file_with_two_keys_match_pandas(suffix):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "a": random.choice(list("xy"), 500),
            "b": random.choice(list("pqr"), 500),
            "t": pd.Timestamp("1969-12-31T23:59:50+02:00")
            + pd.to_timedelta(random.integers(0, 20_000, 500), "ms"),
            "v": random.normal(size=500),
        }
    )
    getattr(frame, f"to_{suffix}")(f"in.{suffix}", index=False)
    windows = windows_of(f"in.{suffix}", key=["a", "b"], window={"length": "2s"})

    expected = frame.groupby(["a", "b", frame["t"].dt.floor("2s")])["v"].sum()
    assert list(windows.columns) == ["a", "b", "start", "end", "sum"]
    assert list(windows.set_index(["a", "b", "start"]).index) == list(expected.index)
    assert (windows["end"] - windows["start"] == pd.Timedelta("2s")).all()
    assert windows["start"][0].utcoffset() == timedelta(hours=2)
    assert list(windows["sum"]) == pytest.approx(list(expected))


@pytest.mark.parametrize(
    ("unit", "times", "first_start"),
    [
        ("s", ["1e-300", 0.29, 0.3, 0.7], "1970-01-01"),
        ("s", [1693929600.0, 1693929600.299999, 1693929600.3, 1693929600.7], "2023-09-05T16:00"),
        ("ms", [-1000, -701, -700, -300], "1969-12-31T23:59:59"),
        ("ns", [0, 299_999_999, 300_000_000, 700_000_000], "1970-01-01"),
    ],
)
def test_numbers_fall_into_the_windows_that_their_digits_say(unit, times, first_start):
    write_times(*times)
    windows = windows_of(time_unit=unit, window={"length": "100ms"})
    offsets = pd.to_timedelta([0, 200, 300, 700], "ms")
    assert list(windows["start"]) == list(pd.Timestamp(first_start) + offsets)
    assert list(windows["sum"]) == [1, 2, 4, 8]


def test_whole_days_follow_local_midnights_unless_the_clocks_change():
    def days(*times):
        local = pd.to_datetime(list(times)).tz_localize("Europe/Rome")
        pd.DataFrame({"t": local, "v": 1}).to_parquet("in.parquet")
        return windows_of("in.parquet", window={"length": "1d"})

    windows = days("2024-01-01 00:30", "2024-01-01 23:30", "2024-01-02 00:00")
    assert list(windows["sum"]) == [2, 1]
    assert windows["start"][0] == pd.Timestamp("2024-01-01", tz="Europe/Rome")
    with pytest.raises(headrace.InputError, match="clocks change"):
        days("2024-03-01", "2024-04-30")


@pytest.mark.parametrize(("lateness", "late"), [(None, 0), ("7s", 0), ("6999ms", 1), (0, 2)])
def test_a_file_loses_rows_only_to_a_lateness_that_was_given(capsys, lateness, late):
    write_times(10, 3, 11, 9)
    trial = headrace.run(
        input={"path": "in.csv", "values": "v", "time": "t", "time_unit": "s"},
        window={"length": "5s", "lateness": lateness},
    )
    assert (trial["verified"], trial["late_tuples"]) == (True, late)
    assert ("late tuple" in capsys.readouterr().err) == (late > 0)


def test_a_sweep_warns_once_of_late_tuples(capsys):
    write_times(10, 3, 11, 9)
    headrace.sweep(
        input={"path": "in.csv", "values": "v", "time": "t", "time_unit": "s"},
        window={"length": "5s", "lateness": ["0s", "2s", "1h"]},
        repeats=2,
        out="run",
    )
    assert capsys.readouterr().err.count("4 trials dropped up to 2 late tuples") == 1


def test_laps_of_a_small_file_may_span_more_than_nanoseconds_could():
    write_times("2000-01-01", "2010-01-01", "2020-01-01")
    trial = headrace.run(
        input={"path": "in.csv", "values": "v", "time": "t"}, window={"length": "1d"}, tuples=30_000
    )
    assert (trial["verified"], trial["tuples_in"]) == (True, 30_000)


@pytest.mark.parametrize(
    ("times", "reading", "total"),
    [
        ([1, 2, 3, 4], {"time": None, "from": 1, "to": 3}, 2 + 4),
        ([1, 2, 3, 4], {"time": None, "to": "1k"}, 15),
        ([4, 0.3, 3, 0.2], {"time_unit": "s", "from": 0.3, "to": 4}, 2 + 4),
        ([4, 0.3, 3, 0.2], {"time_unit": "s", "from": "1970-01-01T00:00:03Z"}, 1 + 4),
        (["2024-01-01T09:00+01:00", "2024-01-01T10:00+01:00"], {"from": "2024-01-01T10:00"}, 2),
        (["2024-01-01T09:00+01:00", "2024-01-01T10:00+01:00"], {"to": "2024-01-01T09:00Z"}, 1),
    ],
)
def test_from_and_to_select_a_part(times, reading, total):
    write_times(*times)
    assert windows_of(window={"length": 1, "slide": 1}, **reading)["sum"].sum() == total


def test_count_windows_ignore_the_column_of_times(capsys):
    write_times(1, "", 3)
    assert list(windows_of(window={"length": 3})["sum"]) == [7]
    assert "input.time is ignored" in capsys.readouterr().err


def test_a_list_of_key_columns_survives_storing_and_resuming():
    Path("in.csv").write_text("a,b,v\n" + "x,p,1\nx,q,1\n" * 4)
    keys = {"input": {"path": "in.csv", "values": "v", "key": ["a", ["a", "b"]]}, "repeats": 1}
    keys["window"] = {"length": 3, "slide": 1}
    headrace.sweep(**keys, out="run")
    Path("run/trials/00001-000-0.json").unlink()
    for trials in (headrace.resume("run"), headrace.sweep("run/experiment.yaml", out="run")):
        assert list(trials["input.key"]) == ["a", ("a", "b")]
        assert list(trials["results_out"]) == [6, 4]
    labels = headrace.plot(trials).axes[0].get_xticklabels()
    assert [label.get_text() for label in labels] == ["a", "[a,b]"]


def test_the_default_timeout_follows_the_work_but_stays_finite():
    def timeout_s(*arguments):
        return job_of(*arguments).timeout_s

    short = timeout_s("window.length=1s")
    assert 60 < short < 600
    assert short < timeout_s("window.length=1s", "time_step=10ns")
    assert short < timeout_s("window.length=1s", "window.lateness=1min")
    assert short < timeout_s("window.length=1s", "window.slide=10us")
    assert timeout_s("window.length=365d", "window.slide=1s", "time_step=1ns") < 2 * 86400
    write_times(1, 2, 3)
    file = ["input.path=in.csv", "input.values=v", "input.time=t", "input.time_unit=ms"]
    assert timeout_s(*file, "window.length=1d") < 600
    assert timeout_s(*file, "window.length=1d", "duration=1s") > 600


@pytest.mark.parametrize(("name", "late"), [("d-1.csv", 1544), ("d-2.csv", 3666)])
def test_real_events_have_the_known_late_rows_under_every_pattern(real_data, name, late):
    trials = headrace.sweep(
        input={
            "path": real_data / "out_of_order" / name,
            "key": "S.Device.ID",
            "values": "S.Http.Content.Length",
            "time": "S.Client.Detection.Time",
            "time_unit": "ms",
        },
        window={"length": "10s", "slide": "2s", "lateness": ["0s", None]},
        pattern=PATTERNS,
        workers=2,
        repeats=1,
        out="run",
    )
    assert trials["verified"].all()
    assert list(trials["late_tuples"]) == [late] * len(PATTERNS) + [0] * len(PATTERNS)


def test_real_trades_give_the_known_minutes(real_data):
    trades = real_data / "trades" / "nasdaq_trades.csv"
    headrace.run(
        input={"path": trades, "key": "id", "values": "price", "time": "timestamp"},
        output={"path": "out.csv"},
        window={"length": "1min"},
        aggregate="mean",
    )
    windows = pd.read_csv("out.csv", parse_dates=["start", "end"])
    assert (len(windows), windows["mean"].sum()) == (540, pytest.approx(169154.910599, abs=1e-6))
    assert windows["start"].min() == pd.Timestamp("2023-09-05T16:00Z")
    assert windows["end"].max() == pd.Timestamp("2023-09-05T17:00Z")
