"""Faults that other tools have had, under every pattern with 1, 2 and 7 workers."""

from math import inf, nan

import numpy as np
import pandas as pd
import pytest

from headrace import InputError

MINUTE_EDGES = ["2024-03-05T12:00:00", "2024-03-05T12:00:59", "2024-03-05T12:01:00"]


def check(result, **expected):
    for name, values in expected.items():
        np.testing.assert_allclose(result[name], np.array(values, float), rtol=1e-9, strict=False)
        assert len(result) == len(values)


def test_w1_an_outlier_or_infinity_stays_in_its_own_windows(windows):
    check(windows([4e18, 0.5, 0.25, 0, 0], 2, 1, aggregate="sum"), sum=[4e18, 0.75, 0.25, 0])
    result = windows([1, inf, -inf, 2, 3], 2, 1, aggregate=["sum", "max"])
    check(result, sum=[inf, nan, -inf, 5], max=[inf, inf, 2, 3])


def test_w2_variance_neither_cancels_nor_goes_negative(windows):
    check(windows(2e9 + np.array([1, 2, 3, 5]), 3, 1, aggregate="var"), var=[1, 7 / 3])
    result = windows([900.7, 0.3, 0.3, 0.3], 3, 1, aggregate=["var", "std"])
    check(result[1:], var=[0], std=[0])


def test_w3_missing_values_are_skipped(windows):
    aggregates = ["count", "sum", "min", "max", "first", "last", "mean", "var", "std", "median"]
    result = windows([nan, 6, 2, nan, nan, nan], 3, aggregate=aggregates)
    check(result, rows=[3, 3], count=[2, 0], sum=[8, 0], min=[2, nan], max=[6, nan])
    check(result, first=[6, nan], last=[2, nan], mean=[4, nan], median=[4, nan])
    check(result, var=[8, nan], std=[8**0.5, nan])


def test_w4_integer_sums_are_exact_or_an_error(windows):
    def sums(values, dtype):
        return windows(np.array(values, dtype), 2, 1, aggregate="sum")["sum"].tolist()

    assert sums([100, 90, 80], np.int8) == [190, 170]
    assert sums([2**53, 1, 2], np.int64) == [9007199254740993, 3]
    with pytest.raises(InputError, match="does not fit a signed 64-bit integer"):
        sums([2**62, 2**62], np.int64)


def test_w5_negative_times_are_in_all_their_windows(windows):
    result = windows({"t": [-7, -1, 0], "v": [1, 2, 4]}, 6, 3, time="t", aggregate="sum")
    check(result, start=[-12, -9, -6, -3, 0], end=[-6, -3, 0, 3, 6], sum=[1, 1, 2, 6, 4])


def test_w6_the_last_window_is_kept(windows):
    result = windows({"t": [0, 9, 10], "v": [1, 2, 4]}, 10, time="t", aggregate="sum")
    check(result, start=[0, 10], sum=[3, 4])
    check(windows(range(1, 7), 3, 2, aggregate="sum"), sum=[6, 12])
    result = windows(range(1, 7), 3, 2, aggregate="sum", partial=True)
    check(result, sum=[6, 12, 11], rows=[3, 3, 2], end=[3, 5, 7])


def test_w7_rows_between_hopping_windows_are_neither_used_nor_late(windows):
    data = {"t": [0, 1, 2, 4, 5, 6], "v": [1, 2, 1e308, 1e308, 4, 8]}
    result = windows(data, 2, 5, time="t", aggregate="sum", lateness=0)
    check(result, start=[0, 5], sum=[3, 12])
    assert result.attrs["late"] == 0


def test_w8_only_rows_below_the_watermark_are_late(windows):
    data = {"k": list("abaa"), "t": [11, 18, 15, 14], "v": [1, 2, 4, 8]}
    with pytest.warns(UserWarning, match="1 late row of 4"):
        result = windows(data, 10, key="k", time="t", aggregate="sum", lateness=3)
    assert (result["sum"].tolist(), result.attrs["late"]) == ([5, 2], 1)
    result = windows(data, 10, key="k", time="t", aggregate="sum")
    assert (result["sum"].tolist(), result.attrs["late"]) == ([13, 2], 0)


def test_w9_an_idle_key_loses_no_window(windows):
    data = {"k": list("abb"), "t": [1, 2, 25], "v": [1, 2, 4]}
    result = windows(data, 10, key="k", time="t", aggregate="sum", lateness=0)
    assert result[["k", "start", "sum"]].values.tolist() == [["a", 0, 1], ["b", 0, 2], ["b", 20, 4]]


def test_w11_first_and_last_go_by_time_and_then_by_input_order(windows):
    data = {"t": np.array([7, 2, 7, 2]), "v": np.array([5, 6, 7, 8])}
    for _ in range(10):
        result = windows(data, 10, time="t", aggregate=["first", "last"])
        assert result.to_numpy().tolist() == [[0, 10, 4, 6, 7]]


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_w12_times_keep_their_unit(windows, unit):
    times = np.array(MINUTE_EDGES, f"datetime64[{unit}]")
    result = windows({"t": times, "v": [1, 2, 4]}, "1min", time="t", aggregate="sum")
    np.testing.assert_array_equal(result["start"].to_numpy(), times[[0, 2]], strict=True)
    check(result, sum=[3, 4])


def test_w13_the_repeated_autumn_hour_gives_two_windows(windows):
    times = pd.to_datetime(["2023-10-29T02:30+02:00", "2023-10-29T02:30+01:00"], utc=True)
    times = times.tz_convert("Europe/Berlin")
    result = windows({"t": times, "v": [1, 2]}, "1h", time="t", aggregate="sum")
    starts = [start.isoformat() for start in result["start"]]
    assert starts == ["2023-10-29T02:00:00+02:00", "2023-10-29T02:00:00+01:00"]
    assert result["start"].dtype == times.dtype
    check(result, sum=[1, 2])


@pytest.mark.parametrize("dtype", [object, "string", pd.CategoricalDtype(["x", "y"])], ids=str)
def test_w14_missing_keys_form_their_own_group(windows, dtype):
    data = {"k": pd.Series(["x", None, "x", None], dtype=dtype), "v": [1, 2, 4, 8]}
    result = windows(data, 2, key="k", aggregate="sum")
    assert result["k"][0] == "x" and pd.isna(result["k"][1])
    check(result, sum=[5, 10])


def test_w15_a_strided_view_is_read_by_its_strides(windows):
    view = np.arange(10)[::-3]
    view.flags.writeable = False
    check(windows(view, 2, 1, aggregate="sum"), sum=[15, 9, 3])


@pytest.mark.parametrize(("times", "row"), [([*MINUTE_EDGES, "NaT"], 3), (["NaT"] * 4, 0)])
def test_w16_a_missing_time_is_an_error_that_names_its_place(windows, times, row):
    data = {"seen": np.array(times, "datetime64[ns]"), "v": [1, 2, 4, 8]}
    with pytest.raises(InputError, match=f"column 'seen' has no time in row {row} "):
        windows(data, "1min", time="seen")
