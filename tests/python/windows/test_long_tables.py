"""Time windows over enough rows that each way of folding them, and of sharing them, is used."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import headrace

ROWS, LENGTH = 300_000, 500
PICKS = ["first", "last", "min", "max"]
NAMED = {f"{column}_{name}": (column, name) for column in "vw" for name in [*PICKS, "sum", "count"]}
NAMED |= {"mean": ("v", "mean"), "std": ("v", "std"), "by_w": ("v", "weighted_mean", "w")}
NAMED |= {"by_whole": ("v", "weighted_mean", "whole")}

pytestmark = pytest.mark.filterwarnings("ignore:Dropped")


def table_of(keys, order):
    """Each time occurs about ten times."""
    random = np.random.default_rng(1)
    times = np.arange(ROWS) // 10
    table = pd.DataFrame(
        {
            "k": random.integers(keys, size=ROWS),
            "t": times + (random.integers(30, size=ROWS) if order == "jittered" else 0),
            "v": np.where(random.random(ROWS) < 0.2, np.nan, random.uniform(1, 9, ROWS)),
            "w": pd.arrays.IntegerArray(random.integers(9, size=ROWS), random.random(ROWS) < 0.2),
            "whole": random.integers(9, size=ROWS),
        }
    )
    if order == "shuffled":
        return table.iloc[random.permutation(ROWS)]
    return table.sort_values("k", kind="stable") if order == "by key" else table


def in_pandas(table):
    table = table.sort_values("t", kind="stable").astype(float)
    by = [table["k"], table["t"] // LENGTH * LENGTH]
    groups = table.groupby(by)
    results = {"rows": groups.size()}
    for name, (column, aggregate, *weights) in NAMED.items():
        if weights:
            weight = table[weights[0]].where(table[column].notna())
            results[name] = (weight * table[column]).groupby(by).sum() / weight.groupby(by).sum()
        else:
            results[name] = groups[column].agg(aggregate)
    return pd.DataFrame(results).reset_index()


@pytest.mark.parametrize("keys", [1, 3, 700])
@pytest.mark.parametrize(
    ("order", "lateness"),
    [("sorted", None), ("jittered", 0), ("jittered", 15), ("shuffled", None), ("by key", None)],
)
def test_named_results_are_those_of_pandas(keys, order, lateness):
    table = table_of(keys, order)
    timely = table if lateness is None else table[table["t"] >= table["t"].cummax() - lateness]
    expected = in_pandas(timely)
    query = {"key": "k", "time": "t", "lateness": lateness, "aggregate": NAMED}
    for pattern, workers in [("seq", 1), ("key_farm", 2), ("late_merge", 2), ("late_merge", 7)]:
        found = headrace.windows(table, LENGTH, pattern=pattern, workers=workers, **query)
        assert found.attrs["late"] == len(table) - len(timely)
        np.testing.assert_allclose(found.drop(columns="end").astype(float), expected, rtol=1e-9)


@pytest.mark.parametrize(("value", "weight"), [(1e200, 1e200), (1e-200, 1e-200), (1e-9, 5e307)])
def test_weighted_means_of_many_short_windows_need_only_fit_a_float(value, weight):
    rows = np.arange(20_000)
    factors = rows % 2 * 2 + 1
    data = {"t": rows, "v": factors * value, "w": factors * weight}
    found = headrace.windows(data, 2, time="t", aggregate={"x": ("v", "weighted_mean", "w")})
    np.testing.assert_allclose(found["x"], np.full(10_000, 2.5 * value), rtol=1e-12)


@pytest.mark.parametrize("aggregate", ["sum", {"x": ("v", "sum"), "y": ("v", "var")}])
def test_late_merge_gives_the_same_digits_every_time(aggregate):
    table = table_of(20, "shuffled")[["k", "t", "v"]]
    query = {"key": "k", "time": "t", "aggregate": aggregate, "pattern": "late_merge", "workers": 7}
    first, *others = (headrace.windows(table, 2 * LENGTH, LENGTH, **query) for _ in range(4))
    for other in others:
        assert_frame_equal(other, first, check_exact=True)


def test_a_row_far_behind_those_of_an_earlier_part_of_the_table_is_kept():
    times = np.arange(ROWS) % 2**17
    assert headrace.windows({"t": times}, 9, time="t", aggregate="count")["rows"].sum() == ROWS
