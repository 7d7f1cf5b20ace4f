"""A Python function as an aggregate."""

import functools
import warnings

import numpy as np
import pandas as pd
import pytest

import headrace


def rows_in(values):
    return tuple(values.tolist())


@pytest.mark.parametrize("seed", range(40))
def test_a_function_gets_exactly_the_rows_of_each_window_in_order(seed):
    rng = np.random.default_rng(seed)
    rows, length, slide = (int(rng.integers(low, high)) for low, high in [(0, 60), (1, 9), (1, 9)])
    labels = [np.array([3, 0, 7]), np.array(["b", "a", "c"]), np.array([-5, 10**12, 1])][seed % 3]
    keys, times = labels[rng.integers(3, size=rows)], rng.integers(-20, 40, size=rows)
    frame = pd.DataFrame({"k": keys, "t": times, "row": np.arange(rows)})
    lateness = [None, 0, 15][seed // 2 % 3]
    options = {"time": "t", "lateness": lateness} if seed % 2 else {"partial": seed % 4 == 0}
    with warnings.catch_warnings(action="ignore"):
        result = headrace.windows(
            frame, length, slide, key="k", value="row", aggregate=[rows_in, "sum"], **options
        )

    assert list(result.columns) == ["k", "start", "end", "rows", "sum", "rows_in"]
    assert len(result) or rows < 30
    if seed % 2:
        timely = frame[frame["t"].cummax() - frame["t"] <= (99 if lateness is None else lateness)]
        frame = timely.assign(place=timely["t"]).sort_values("t", kind="stable")
    else:
        frame["place"] = frame.groupby("k").cumcount()
    for window in result.itertuples():
        inside = frame["place"].between(window.start, window.end, inclusive="left")
        assert window.rows_in == tuple(frame["row"][inside & (frame["k"] == window.k)])
        assert sum(window.rows_in) == window.sum


def test_it_gets_an_array_for_each_value_column_with_nan_for_missing_values():
    frame = pd.DataFrame({"price": [1.0, 3.0, 5.0, 7.0], "size": pd.array([1, 3, None, 2])})

    def vwap(price, size):
        return price @ size / size.sum()

    result = headrace.windows(frame, 2, value=["price", "size"], aggregate=["max", vwap])
    assert list(result.columns)[3:] == ["price_max", "size_max", "vwap"]
    np.testing.assert_equal(result["vwap"].to_numpy(), [2.5, np.nan])


def test_columns_have_the_functions_names_and_never_take_another():
    upper = functools.partial(np.quantile, q=0.75)
    aggregates = ["mean", np.mean, upper, lambda values: values[0], lambda values: "x"]
    result = headrace.windows([1.0, 5.0], 2, aggregate=aggregates)
    names = ["mean", "mean_2", "quantile", "function", "function_2"]
    assert result.iloc[0, 3:].to_dict() == dict(zip(names, [3, 3, 4, 1, "x"], strict=True))


def test_its_exception_passes_with_the_window_and_it_cannot_change_the_rows():
    with pytest.raises(ZeroDivisionError) as caught:
        headrace.windows([1, 0], 1, aggregate=lambda values: 1 / int(values[0]))
    assert "row 1 of the result" in caught.value.__notes__[0]
    with pytest.raises(ValueError, match="read-only"):
        headrace.windows([2.0, 1.0], 2, aggregate=lambda values: values.sort())
