"""Session windows, over every kind of time."""

import numpy as np
import pandas as pd
import pytest

import headrace


def sessions_of(times, gap, **arguments):
    found = headrace.windows({"t": times}, gap=gap, time="t", aggregate="count", **arguments)
    return list(zip(found["start"], found["end"], strict=True))


def test_a_pause_of_the_gap_ends_a_session_and_a_row_between_two_joins_them():
    assert sessions_of([0, 4, 9], 5) == [(0, 9), (9, 14)]
    assert sessions_of([0, 8, 4], 5) == sessions_of([0, 8, 4], 5, lateness=4) == [(0, 13)]
    with pytest.warns(UserWarning, match="1 late row"):
        assert sessions_of([0, 8, 4], 5, lateness=3) == [(0, 5), (8, 13)]


def test_only_patterns_that_keep_a_key_together_run_sessions(pattern, refusal):
    query = {"gap": 5, "time": "t", "aggregate": "count", "pattern": pattern, "workers": 2}
    if pattern in ("seq", "key_farm"):
        assert list(headrace.windows({"t": [0, 9]}, **query)["end"]) == [5, 14]
    else:
        assert "use seq or key_farm" in refusal({"t": [0, 9]}, **query)


def test_floats_are_the_decimals_that_they_print_as():
    assert sessions_of([0.1, 0.3, 0.45], 0.2) == [(0.1, 0.3), (0.3, 0.65)]
    assert sessions_of([1, 2, 4], 1.5) == [(1, 3.5), (4, 5.5)]


def test_the_bounds_keep_the_fraction_of_a_second():
    found = sessions_of([1700000000.000001, 1700000000.250001], "250ms", time_unit="s")
    first, second, third = pd.date_range("2023-11-14 22:13:20.000001", periods=3, freq="250ms")
    assert found == [(first, second), (second, third)]


def test_a_gap_of_a_day_is_elapsed_time_where_the_clocks_change():
    noons = pd.DatetimeIndex(["2024-03-30 12:00", "2024-03-31 12:00"], tz="Europe/Berlin")
    [(start, end)] = sessions_of(noons, "1d")
    assert (start, end.isoformat()) == (noons[0], "2024-04-01T12:00:00+02:00")


def test_a_function_gets_the_rows_of_each_session_in_order():
    data = {"k": [1, 1, 2, 1, 1], "t": [8, 0, 3, 4, 20], "v": [1, 2, 3, 4, 5]}
    found = headrace.windows(data, gap=5, time="t", key="k", aggregate=lambda v: v.tolist())
    assert list(found["function"]) == [[2, 4, 1], [5], [3]]


def test_a_shuffled_table_has_the_sessions_of_the_sorted_one():
    random = np.random.default_rng(5)
    times = np.sort(random.integers(400_000, size=100_000))
    firsts = np.flatnonzero(np.diff(times, prepend=-9) >= 9)
    ends = times[np.append(firsts[1:], len(times)) - 1] + 9
    assert sessions_of(random.permutation(times), 9) == list(zip(times[firsts], ends, strict=True))


@pytest.mark.filterwarnings("ignore:Dropped")
@pytest.mark.parametrize(("lateness", "late"), [(None, 0), (100, 421)])
def test_the_sessions_of_a_mobile_network_are_those_of_pandas(real_data, lateness, late):
    path, key, time = real_data / "out_of_order/d-1.csv", "S.Device.ID", "S.Client.Detection.Time"
    query = {"key": key, "time": time, "aggregate": "count", "lateness": lateness, "workers": 2}
    found = headrace.windows(path, gap=505, **query)
    rows = pd.read_csv(path, sep=";")
    if lateness:
        rows = rows[rows[time] >= rows[time].cummax() - lateness]
    rows = rows.sort_values([key, time])
    session = (~(rows.groupby(key)[time].diff() < 505)).cumsum()
    expected = rows.groupby(session)[time].agg(["min", "max", "size"]).add([0, 505, 0])
    assert found[["start", "end", "rows"]].values.tolist() == expected.values.tolist()
    assert (found.attrs["late"], 8 < len(found) < len(rows)) == (late, True)
