"""Time columns of text files."""

from datetime import UTC, datetime

import pandas as pd
import pyarrow as pa
import pytest

import headrace

FAR_DATES = pytest.mark.skipif(pd.__version__ < "3", reason="pandas 2 parses only to nanoseconds")


def column(*cells):
    return "k;t\n" + "".join(f"a;{cell}\n" for cell in cells)


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("2024-01-31", "2024-01-31"),
        ("2024-01", "2024-01-01"),
        ("2024-01-31 14:30:05.25", "2024-01-31T14:30:05.25"),
        ("2024-01-31 14:30:05,25", "2024-01-31T14:30:05.25"),
        ("20240131T143005", "2024-01-31T14:30:05"),
        ("2024/1/2 9:05", "2024-01-02T09:05"),
        ("2024-01-31 24:00:00", "2024-02-01"),
        ("1/31/2024 2:30:05 PM", "2024-01-31T14:30:05"),
        ("1/31/2024, 12:30\u202fAM", "2024-01-31T00:30"),
        ("1/31/24 12 p.m.", "2024-01-31T12:00"),
        ("31/01/99", "1999-01-31"),
        ("29-02-2024", "2024-02-29"),
        ("01.02.2024 14:30", "2024-02-01T14:30"),
        ("05-Jan-24", "2024-01-05"),
        ("Monday, September 2nd, 2024", "2024-09-02"),
        pytest.param("3 Mar 1500", "1500-03-03", marks=FAR_DATES),
        ("04/04/2024", "2024-04-04"),
    ],
)
def test_dates_read_as_written(read, cell, expected):
    times = read(column("NA", cell, ""), "t:time")
    assert times == [[None, datetime.fromisoformat(expected), None]]


def test_numbers_stay_numbers(arrays):
    assert arrays(column(1415624019862), "t:time")[0].equals(pa.array([1415624019862]))
    assert arrays(column(1, 2.5), "t:time")[0].equals(pa.array([1.0, 2.5]))


@pytest.mark.parametrize(
    ("cells", "zone"),
    [
        (["2024-01-31T12:00:00Z", "2024-01-31T12:00:00+00:00"], "UTC"),
        (["2024-01-31T13:00:00+0100", "2024-01-31T13:00:00+01:00"], "+01:00"),
        (["2024-01-31T08:30:00-03:30", "31/01/2024 8:30 AM -0330"], "-03:30"),
        (["2024-01-31T13:00:00+01:00"] * 3 + ["2024-01-31T14:00:00+02:00"], "UTC"),
        (["Wed, 31 Jan 2024 12:00:00 GMT", "31 Jan 2024 13:00 UTC+1"], "UTC"),
    ],
)
def test_the_zone_is_kept_or_is_utc_where_offsets_differ(arrays, tiny_chunks, cells, zone):
    (times,) = arrays(column(*cells), "t:time")
    assert times.type.tz == zone
    assert set(times.to_pylist()) == {datetime(2024, 1, 31, 12, tzinfo=UTC)}


@pytest.mark.parametrize("day", ["1970-01-01", "1/1/1970"])
def test_a_late_nanosecond_is_kept(arrays, tiny_chunks, day):
    (times,) = arrays(column(*[f"{day} 00:00:01"] * 5, f"{day} 00:00:01.000000001"), "t:time")
    assert times.cast(pa.int64()).to_pylist() == [10**9] * 5 + [10**9 + 1]


@pytest.mark.parametrize(("last", "month"), [("13/02/2024", 2), ("02/13/2024", 1)])
def test_a_late_date_settles_the_order(read, tiny_chunks, last, month):
    assert read(column(*["01/02/2024"] * 20, last), "t:time")[0][0].month == month


@pytest.mark.parametrize(
    ("order", "expected"), [("dmy", (2003, 2, 1)), ("mdy", (2003, 1, 2)), ("ymd", (2001, 2, 3))]
)
def test_an_ambiguous_order_is_asked_about(read, refusal, order, expected):
    file = column("01-02-03")
    message = refusal(file, "t:time")
    assert all(fact in message for fact in ("line 2", "column 't'", "'01-02-03'", "more than one"))
    assert f"--date-order {order}" in message
    assert read(file, "t:time", date_order=order) == [[datetime(*expected)]]


@pytest.mark.parametrize(
    ("first", "second", "problem"),
    [
        ("13/01/2024", "01/13/2024", "--date-order dmy, which '13/01/2024' above it needs"),
        ("2024-01-31", "2023-02-29", "not a valid date"),
        ("2024-01-31", "2024-01-31 25:00", "not a valid date"),
        ("2024-01-31", "1/31/2024 13:00 PM", "not a valid date"),
        ("2024-01-31", "2024-01-31 10:00 EST", "not a valid date"),
        ("2024-01-31", "1706659200", "not a valid date"),
        ("1706659200", "2024-01-31", "not a number"),
        ("2024-01-31 10:00Z", "2024-01-31 10:00+25:00", "not a valid date"),
        ("2024-01-31 10:00Z", "2024-01-31 11:00", "has no time zone"),
        ("2024-01-31 10:00", "2024-01-31 11:00Z", "has a time zone"),
        pytest.param(
            "2024-01-31 10:00:00.000000001", "9999-12-31", "outside the years", marks=FAR_DATES
        ),
    ],
)
def test_a_bad_time_is_named(refusal, first, second, problem):
    message = refusal(column(first, second, first), "t:time")
    assert f"line 3, column 't': '{second}'" in message
    assert problem in message


@pytest.mark.parametrize("mark", "/.-")
def test_a_short_year_may_come_first_with_any_separator(read, refusal, mark):
    file = column("24/01/30", "24/01/31", "24/02/01").replace("/", mark)
    assert "--date-order dmy or --date-order ymd" in refusal(file, "t:time")
    assert read(file, "t:time", date_order="ymd")[0][-1] == datetime(2024, 2, 1)


def test_times_without_an_offset_follow_the_clocks_of_the_given_zone(read, refusal):
    times = read(column("2024-07-01 14:00"), "t:time", time_zone="europe/berlin")
    assert times == [[datetime(2024, 7, 1, 12, tzinfo=UTC)]]
    for cell in ("2024-03-31 02:30", "27.10.2024 02:30"):
        message = refusal(column(cell), "t:time", time_zone="Europe/Berlin")
        assert f"line 2, column 't': '{cell}' is skipped or repeated" in message


def test_a_wrong_order_option_is_named(refusal):
    assert "with --date-order mdy" in refusal(column("31/01/2024"), "t:time", date_order="mdy")


def days_in(path, dates, **options):
    path.write_text("t,v\n" + "".join(f"{date},1\n" for date in dates))
    return [str(start.date()) for start in headrace.windows(path, "1d", time="t", **options).start]


@pytest.mark.usefixtures("tiny_chunks")
@pytest.mark.parametrize(
    "dates", [pd.date_range("2024-01-30", periods=3), pd.date_range("2023", periods=14, freq="MS")]
)
def test_named_months_follow_the_day_unless_the_column_speaks_against_it(tmp_path, dates):
    path, expected = tmp_path / "dates.csv", list(dates.strftime("%Y-%m-%d"))
    assert days_in(path, dates.strftime("%d-%b-%y")) == expected
    with pytest.raises(headrace.InputError, match=r"line 2.*date_order=ymd"):
        days_in(path, dates.strftime("%y-%b-%d"))
    assert days_in(path, dates.strftime("%y-%b-%d"), date_order="ymd") == expected
    assert days_in(path, ["01-Feb-24", "01-Mar-24"]) == ["2024-02-01", "2024-03-01"]


@pytest.mark.parametrize(
    ("times", "length"),
    [
        (["1.700000000999999999e9", "1.700000001e9"], "1s"),
        (["1700000000999999999E-9", "1700000001"], "1s"),
        # As NumPy saves floats: the digits after the 17th were never meant.
        ([f"{1700000000.2:.18e}", f"{1700000000.3:.18e}"], "100ms"),
    ],
)
def test_times_with_an_exponent_stay_on_their_side_of_a_bound(save, times, length):
    path = save("t,v\n" + "".join(f"{time},1\n" for time in times))
    assert list(headrace.windows(path, length, time="t", time_unit="s").rows) == [1, 1]
