"""Results that have names of their own, among them quantiles and weighted means."""

from math import inf, nan

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import headrace


def result_of(data, *wanted):
    [result] = headrace.windows(data, len(next(iter(data.values()))), aggregate={"x": wanted})["x"]
    return result


def bars_of(price, size):
    ends = {"open": "first", "high": "max", "low": "min", "close": "last"}
    return {name: (price, aggregate) for name, aggregate in ends.items()} | {
        "volume": (size, "sum"),
        "vwap": (price, "weighted_mean", size),
    }


def bars_in_pandas(trades, key, time, price, size):
    by = [trades[key], trades[time].dt.floor("1min").rename("start")]
    groups = trades.assign(paid=trades[price] * trades[size]).groupby(by)
    bars = groups[price].ohlc().assign(volume=groups[size].sum())
    return bars.assign(vwap=groups["paid"].sum() / bars["volume"], p95=groups[price].quantile(0.95))


def test_bars_of_real_trades_are_those_of_pandas(real_data, pattern):
    path = real_data / "trades/btc_trades.csv"
    trades = pd.read_csv(path, parse_dates=["timestamp"], date_format="ISO8601")
    expected = bars_in_pandas(trades, "side", "timestamp", "price", "amount")
    bars = bars_of("price", "amount")
    for named in (bars, bars | {"p95": ("price", "quantile", 0.95)}):
        query = {"time": "timestamp", "key": "side", "pattern": pattern, "workers": 2}
        found = headrace.windows(path, "1min", aggregate=named, **query)
        assert list(found) == ["side", "start", "end", "rows", *named]
        assert list(zip(found["side"], found["start"], strict=True)) == list(expected.index)
        np.testing.assert_allclose(found[list(named)], expected[list(named)], rtol=1e-12)


@pytest.mark.parametrize("level", [0, 0.01, 0.3, 0.5, 0.95, 1])
@pytest.mark.parametrize("slide", [7, 500])
def test_quantiles_of_long_windows_are_those_of_numpy(level, slide):
    values = np.random.default_rng(1).normal(size=3000).cumsum().round(1)
    found = headrace.windows({"v": values}, 500, slide, aggregate={"q": ("v", "quantile", level)})
    windows = np.lib.stride_tricks.sliding_window_view(values, 500)[::slide]
    np.testing.assert_allclose(found["q"], np.quantile(windows, level, axis=1), atol=1e-12)


@pytest.mark.parametrize(
    ("values", "level", "expected"),
    [([1, 2, inf], 0.5, 2), ([1, inf], 0.25, inf), ([-1e308, 1e308], 0.75, 0.5e308)],
)
def test_a_quantile_beside_extreme_values(values, level, expected):
    assert result_of({"v": values}, "v", "quantile", level) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("values", "weights", "expected"),
    [
        ([1, 3, nan, 9], [1, 3, 5, nan], 2.5),
        ([1, 3], [0, 0], nan),
        ([1e200, 3e200], [1e200, 3e200], 2.5e200),
        ([1e-200, 3e-200], [1e-200, 3e-200], 2.5e-200),
        ([1, 3], [1.5e308, 1.5e308], 2),
        (np.array([2**64 - 1, 1], np.uint64), [1, 1], 2.0**63),
    ],
)
def test_a_weighted_mean_is_given_wherever_it_fits_a_float(values, weights, expected):
    found = result_of({"v": values, "w": weights}, "v", "weighted_mean", "w")
    assert found == pytest.approx(expected, rel=1e-12, abs=0, nan_ok=True)


@pytest.mark.parametrize("rows", [0, 4])
@pytest.mark.parametrize(
    "values",
    [
        [2**53 + 1, 1, 2**60 + 1, -3],
        pd.array([2**53 + 1, None, None, None], "Int64"),
        np.array([2**64 - 1, 1, 2**63, 7], np.uint64),
        [1.5e308, 1.5e308, nan, 1e-200],
    ],
    ids=["integers", "missing integers", "unsigned", "huge floats"],
)
def test_they_have_the_values_and_types_of_each_aggregate_alone(values, rows):
    data = pd.DataFrame({"v": values})[:rows]
    names = ["count", "mean", "min", "max", "std", "first", "last", "median"]
    names += ["sum"] * (data["v"].dtype != np.uint64)
    named = headrace.windows(data, 2, aggregate={name: ("v", name) for name in names})
    for name in names:
        alone = headrace.windows(data, 2, aggregate=name)
        assert_frame_equal(named[alone.columns], alone, check_exact=alone[name].dtype.kind != "f")


def test_a_sum_of_integers_may_leave_64_bits_on_the_way():
    data = {"v": [2**63 - 1, 2**63 - 1, -(2**63), -(2**63), -(2**63), 2**63 - 1]}
    named = {"x": ("v", "sum"), "y": ("v", "count")}
    assert headrace.windows(data, 6, 1, aggregate=named)["x"].tolist() == [-3]


def test_a_sum_that_overflows_is_named(refusal):
    data = {"a": [1, 2], "b": [2**62, 2**62], "c": [3, 4]}
    assert "column 'b'" in refusal(data, 2, aggregate={name: (name, "sum") for name in data})


def test_functions_and_counts_of_text_stand_among_them_in_their_order():
    data = {"note": ["x", None, "y"], "v": [1, 5, 3]}
    named = {"span": ("v", np.ptp), "notes": ("note", "count"), "v": ("v", "last")}
    [found] = headrace.windows(data, 3, aggregate=named).to_dict("records")
    assert list(found.items())[3:] == [("span", 4), ("notes", 2), ("v", 3)]


@pytest.mark.parametrize(
    ("named", "expected"),
    [
        ({}, "is empty"),
        ({"x": "max"}, "Give a column and an aggregate"),
        ({"": ("v", "max")}, "Give it a name"),
        ({3: ("v", "max")}, "Give it a name"),
        ({"end": ("v", "max")}, "Rename it"),
        ({"x": ("u", "max")}, "no column 'u'"),
        ({"x": ("v", "maxx")}, "Did you mean 'max'?"),
        ({"x": ("v", ["max"])}, "is not known"),
        ({"x": ("v", "max", 1)}, "Give nothing there"),
        ({"x": ("v", "quantile")}, "Give a number from 0 to 1"),
        ({"x": ("v", "quantile", 95)}, "has 95 after"),
        ({"x": ("v", "quantile", nan)}, "Give a number from 0 to 1"),
        ({"x": ("v", "weighted_mean")}, "Give the column of weights"),
        ({"x": ("v", "weighted_mean", "note")}, "only numbers can be aggregated"),
    ],
)
def test_a_bad_one_is_refused_with_what_to_do(refusal, named, expected):
    assert expected in refusal({"v": [1], "note": ["a"]}, 1, aggregate=named)
