"""Time columns of every kind, origins, and days that follow a zone."""

import random
import warnings
from collections import defaultdict
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from math import nan
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from headrace import windows

pytestmark = [pytest.mark.usefixtures("any_blocks"), pytest.mark.filterwarnings("error")]


def sums(times, length, slide=None, **arguments):
    """The values are powers of two, so a sum tells which rows a window holds."""
    data = {"t": times, "v": 2 ** np.arange(len(times))}
    return windows(data, length, slide, time="t", aggregate="sum", **arguments)


def spelt(column):
    return [moment.isoformat() for moment in column]


def zoned(zone, *moments):
    return pd.to_datetime(list(moments), utc=True, format="ISO8601").tz_convert(zone)


@pytest.mark.parametrize(
    "length",
    [
        "90s",
        "1.5min",
        "1min 30s",
        "90000 ms",
        timedelta(seconds=90),
        pd.Timedelta("90s"),
        np.timedelta64(90, "s"),
        pd.offsets.Second(90),
    ],
    ids=repr,
)
def test_a_duration_can_be_given_in_many_ways(length):
    assert sums(np.array([0, 89, 90], "M8[s]"), length)["sum"].tolist() == [3, 4]


def test_a_bare_number_on_timestamps_is_in_their_unit_and_says_so():
    with pytest.warns(UserWarning, match=r"length=90 has no unit.*datetime64\[ms\]"):
        assert sums(np.array([0, 89, 90], "M8[ms]"), 90)["sum"].tolist() == [3, 4]


@pytest.mark.parametrize("dtype", ["f8", "f4", ">f4"])
@pytest.mark.parametrize("length", [0.1, "0.1", Decimal("0.1"), np.float32(0.1), 0.3 - 0.2])
def test_a_tenth_is_the_decimal_that_was_typed(dtype, length):
    times = (np.arange(-100, 100) / 10).astype(dtype)
    result = windows({"t": times}, length, time="t", aggregate="count")
    assert result["start"].tolist() == times.tolist()
    assert result["end"][:-1].tolist() == times[1:].tolist()
    assert result["start"].dtype == times.dtype.newbyteorder("=")


@pytest.mark.parametrize("offset", [0, 1_700_000_000])
def test_a_float_just_below_a_bound_is_in_the_window_before(offset):
    bounds = (offset * 1000 + np.arange(1, 200)) / 1000
    times = np.sort([*bounds, *np.nextafter(bounds, -1)])
    result = windows({"t": times, "v": times}, 0.001, time="t", aggregate=["min", "max"])
    assert result["rows"].tolist() == [1, *[2] * 198, 1]
    assert (result["start"] <= result["min"]).all() and (result["max"] < result["end"]).all()


def test_a_computed_length_is_the_fraction_that_it_stands_for():
    frames = np.arange(90) / 30
    assert windows({"t": frames}, 1 / 30, time="t", aggregate="count")["start"].tolist() == [
        *frames
    ]


def test_neighbouring_floats_keep_their_order():
    times = [np.nextafter(1.7e9, 2e9), 1.7e9]
    result = windows({"t": times, "v": [1, 2]}, 60, time="t", aggregate="first")
    assert result["first"].tolist() == [2]


def test_a_float_on_the_watermark_is_not_late():
    with pytest.warns(UserWarning, match="1 late row"):
        assert sums([0.8, 0.7, 0.69], 1, lateness=0.1)["sum"].tolist() == [3]


def test_floats_beyond_exact_integers_still_make_windows():
    assert sums([1.7e18, 1.7e18 + 2e9], 1e9)["start"].tolist() == [1.7e18, 1.700000002e18]


def test_bounds_take_the_columns_type_unless_it_cannot_hold_them():
    assert sums(np.array([3, 100], "i1"), 10)["start"].dtype == "i1"
    assert sums(np.array([3, 127], "i1"), 10)["end"].tolist() == [10, 130]
    assert sums(np.array([3], "u8"), 10, 5)["start"].tolist() == [-5, 0]
    assert sums([1, 2], 1, 0.5)["start"].tolist() == [0.5, 1, 1.5, 2]
    assert sums(np.array([0.7], "f2"), 0.1)["start"].tolist() == [np.float16(0.7)]


@pytest.mark.parametrize(
    ("unit", "times"),
    [
        ("s", [1700000000.1, 1700000000.199, 1700000000.2]),
        ("ms", [1700000000100, 1700000000199, 1700000000200]),
        ("ms", [1700000000100.0, 1700000000199.9, 1700000000200.0]),
        ("ns", [1700000000_100000000, 1700000000_199999999, 1700000000_200000000]),
    ],
)
def test_a_time_unit_turns_numbers_into_timestamps(unit, times):
    result = sums(times, "100ms", time_unit=unit)
    assert spelt(result["start"]) == ["2023-11-14T22:13:20.100000", "2023-11-14T22:13:20.200000"]
    assert result["sum"].tolist() == [3, 4]


def test_a_window_finer_than_the_column_gets_finer_bounds():
    result = sums(np.array([1, 2], "M8[s]"), "1500us", "1ms")
    assert result["start"].dtype == "M8[us]"
    assert result["start"].to_numpy().view("i8").tolist() == [999000, 1000000, 1999000, 2000000]


DATES = [date(2024, 1, 4), date(2024, 1, 10), date(2024, 1, 11)]


@pytest.mark.parametrize(
    "times",
    [
        DATES,
        np.array(DATES, "M8[D]"),
        np.array(DATES, ">M8[h]"),
        np.array([pd.Timestamp(day) for day in DATES], object),
        pa.array(DATES, pa.date32()),
        pa.array(DATES, pa.date64()),
        pd.array(DATES, "date32[pyarrow]"),
        pd.array(pd.to_datetime(DATES), "timestamp[ms][pyarrow]"),
        pd.PeriodIndex(DATES, freq="D"),
        pd.Categorical(pd.to_datetime(DATES)),
    ],
)
def test_dates_of_every_type_give_timestamps(times):
    result = sums(times, "7d")
    assert spelt(result["start"]) == ["2024-01-04T00:00:00", "2024-01-11T00:00:00"]
    assert result["sum"].tolist() == [3, 4]


@pytest.mark.parametrize(
    "times",
    [
        np.array([0, 59, 60], "m8[s]"),
        np.array([timedelta(seconds=seconds) for seconds in (0, 59, 60)], object),
        pa.array([0, 59_000, 60_000], pa.duration("ms")),
        pa.array([0, 59, 60], pa.time32("s")),
        [time(0, 0, 0), time(0, 0, 59), time(0, 1)],
    ],
)
def test_durations_and_clock_times_give_durations(times):
    result = sums(times, "1min")
    assert result["end"].tolist() == [timedelta(minutes=1), timedelta(minutes=2)]
    assert result["sum"].tolist() == [3, 4]


def test_objects_with_different_offsets_are_compared_in_utc():
    zones = [timezone(timedelta(hours=hours)) for hours in (0, 0, 1)]
    result = sums([datetime(2024, 1, 1, 12, tzinfo=zone) for zone in zones], "1h")
    assert spelt(result["start"]) == ["2024-01-01T11:00:00+00:00", "2024-01-01T12:00:00+00:00"]


def test_the_time_may_be_the_index():
    series = pd.Series([1, 2, 4], pd.to_datetime(DATES))
    assert windows(series, "7d", time="index")["mean"].tolist() == [1.5, 4]
    assert windows(series.rename_axis("day"), "7d", time="day")["mean"].tolist() == [1.5, 4]


@pytest.mark.parametrize(
    "origin", ["2024-01-01", date(2024, 1, 1), np.datetime64("2030-01-07"), timedelta(days=4)]
)
def test_the_origin_moves_weeks_to_mondays(origin):
    result = sums(DATES, "7d", origin=origin)
    assert spelt(result["start"]) == ["2024-01-01T00:00:00", "2024-01-08T00:00:00"]


def test_an_origin_without_a_zone_is_in_the_columns():
    times = zoned("Asia/Kolkata", "2024-01-01T10:10+05:30")
    assert spelt(sums(times, "1h")["start"]) == ["2024-01-01T09:30:00+05:30"]
    assert spelt(sums(times, "1h", origin="2024-01-01")["start"]) == ["2024-01-01T10:00:00+05:30"]


@pytest.mark.parametrize(
    "times",
    [
        [None, None, 1, None, 12],
        [nan, nan, 1, nan, 12],
        pd.array([None, None, 1, None, 12], "Int32"),
        np.ma.masked_equal([7, 7, 1, 7, 12], 7),
    ],
)
def test_rows_without_a_time_can_be_dropped_and_counted(times):
    data = {"k": list("aabac"), "t": times, "v": [1, 2, 4, 8, 16]}
    with pytest.warns(UserWarning, match=r"\b3 rows without a time.*'t'"):
        result = windows(data, 10, key="k", time="t", missing_time="drop")
    assert result[["k", "start", "mean"]].values.tolist() == [["b", 0, 4], ["c", 10, 16]]
    assert result.attrs == {"late": 0, "missing_time": 3}


def test_only_missing_times_leave_no_window():
    with pytest.warns(UserWarning, match="Dropped 2 rows"):
        assert sums(zoned("Europe/Berlin", None, None), "1d", missing_time="drop").empty


def test_the_cost_does_not_follow_the_span():
    assert sums([-(2**61), 2**61], 2, 1)["sum"].tolist() == [1, 1, 2, 2]


@pytest.mark.parametrize("convert", [lambda times: times, pa.array], ids=["pandas", "arrow"])
@pytest.mark.parametrize("unit", ["s", "ns"])
def test_days_follow_local_midnights(convert, unit):
    moments = ["2023-03-26T23:59+02:00", "2023-10-29T00:00+02:00", "2023-10-29T23:59+01:00"]
    result = sums(convert(zoned("Europe/Berlin", *moments).as_unit(unit)), "1d")
    assert spelt(result["start"]) == ["2023-03-26T00:00:00+01:00", "2023-10-29T00:00:00+02:00"]
    assert spelt(result["end"]) == ["2023-03-27T00:00:00+02:00", "2023-10-30T00:00:00+01:00"]
    assert result["sum"].tolist() == [1, 6]


def test_days_at_a_fixed_offset_follow_its_midnights():
    times = zoned(timezone(timedelta(hours=-5)), "2024-01-01T23:00-05:00")
    assert spelt(sums(times, "1d")["start"]) == ["2024-01-01T00:00:00-05:00"]


CLOCK_CHANGES = {
    "Europe/Berlin": ["2023-03-26", "2023-10-29"],
    "America/Sao_Paulo": ["2017-10-15", "2018-02-18"],  # Skips midnight.
    "America/Havana": ["2023-11-05"],  # Repeats midnight.
    "America/St_Johns": ["2006-10-29"],  # Goes back into the day before.
    "Australia/Lord_Howe": ["2023-10-01", "2023-04-02"],  # By half an hour.
    "Pacific/Apia": ["2011-12-30"],  # Skips a day.
}


@pytest.mark.parametrize("name", CLOCK_CHANGES)
def test_local_days_match_a_walk_along_the_clock(name):
    warnings.filterwarnings("ignore", "Dropped")
    zone, draw, step = ZoneInfo(name), random.Random(name), timedelta(minutes=30)
    for change in CLOCK_CHANGES[name] * 6:
        middle = datetime.fromisoformat(change).replace(tzinfo=UTC)
        walk = [middle + step * steps for steps in range(-400, 400)]
        walls = [(moment, moment.astimezone(zone).replace(tzinfo=None)) for moment in walk]
        length, slide = (timedelta(days=draw.randint(1, 3)) for _ in range(2))
        origin = datetime(2000, 1, 1) + draw.choice([0, 0, 5, 19]) * step
        lateness = draw.choice([None, 2 * step, 48 * step])
        times = [walk[at + draw.randint(-4, 4)] for at in range(320, 480)]

        def reached(wall, walls=walls):
            return next(moment for moment, shown in walls if shown >= wall)

        first = origin + (walls[100][1] - origin) // slide * slide + slide
        starts = [start for count in range(9) if (start := first + count * slide) < walls[550][1]]
        bounds = [(reached(start), reached(start + length)) for start in starts]
        expected = defaultdict(list)
        for row, moment in enumerate(times):
            if lateness is None or moment >= max(times[: row + 1]) - lateness:
                for start, end in bounds:
                    if start <= moment < end:
                        expected[start, end].append((moment, row))

        data = {"t": pd.DatetimeIndex(times).tz_convert(zone), "v": range(len(times))}
        result = windows(
            data, length, slide, time="t", aggregate="last", origin=origin, lateness=lateness
        )
        for bound in ("start", "end"):
            result[bound] = result[bound].dt.tz_convert(UTC)
        assert list(result.itertuples(index=False, name=None)) == [
            (*window, len(rows), max(rows)[1]) for window, rows in sorted(expected.items())
        ]


def test_lateness_over_local_days_is_elapsed_time():
    times = zoned("Europe/Berlin", "2023-10-29T02:10+01:00", "2023-10-29T02:50+02:00")
    assert sums(times, "1d", lateness="20min")["sum"].tolist() == [3]
    with pytest.warns(UserWarning, match="1 late row"):
        assert sums(times, "1d", lateness="19min").attrs["late"] == 1


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/New_York", "+05:30"])
def test_a_duration_as_origin_counts_from_local_midnight(zone):
    data = {"t": pd.to_datetime(["2024-01-10 06:30"]).tz_localize(zone), "v": [1]}
    origins = {
        "6h": "2024-01-10 06:00",
        "-2h": "2024-01-09 22:00",
        0: "2024-01-10",
        None: "2024-01-10",
    }
    for origin, start in origins.items():
        result = windows(data, "1d", time="t", origin=origin)
        assert result["start"][0] == pd.Timestamp(start, tz=zone)
