"""A result that a float can hold is given, even where a sum or a square on the way cannot be."""

from math import inf, sqrt

import numpy as np
import pandas as pd
import pytest

import headrace

CASES = [
    ("mean", [1.5e308] * 4, 1.5e308),
    ("sum", [1.5e308, 1.5e308, -1.5e308, -1e308], 0.5e308),
    ("sum", [1.5e308] * 4, inf),
    ("mean", [1.5e308, 1.5e308, -inf, 1], -inf),
    ("median", [1.5e308] * 4, 1.5e308),
    ("std", [1e308, -1e308] * 2, 1e308 * sqrt(4 / 3)),
    ("var", [1e154, -1e154] * 2, 1e308 * (4 / 3)),
    ("std", [1e-200, 3e-200] * 2, 1e-200 * sqrt(4 / 3)),
]


def close_to(expected):
    return pytest.approx(expected, rel=1e-12, abs=0)


@pytest.mark.parametrize("pattern", ["auto", "key_farm", "win_farm", "pane_farm", "win_mapreduce"])
@pytest.mark.parametrize(("aggregate", "values", "expected"), CASES)
def test_extreme_values_give_their_result_and_disturb_no_other(
    pattern, aggregate, values, expected
):
    data = {"t": range(8), "v": [*values, 1e-3, 2e-3, 4e-3, 8e-3]}
    ordinary = getattr(pd.Series(data["v"][4:]), aggregate)()
    for time in (None, "t"):
        result = headrace.windows(
            data, 4, time=time, value="v", aggregate=aggregate, pattern=pattern, workers=2
        )
        assert result[aggregate].tolist() == close_to([expected, ordinary])


def trial(aggregate, values, **keys):
    pd.DataFrame({"v": np.array(values)}).to_parquet("in.parquet")
    return headrace.run(
        input={"path": "in.parquet", "values": "v"},
        output={"path": "out.parquet"},
        window={"length": 4, "slide": 2},
        aggregate=aggregate,
        **keys,
    )


@pytest.mark.parametrize(
    ("case", "keys"),
    [
        *((case, {}) for case in CASES),
        *((CASES[0], {"evaluation": each}) for each in ("incremental", "whole")),
        *((CASES[5], {"pattern": each, "workers": 2}) for each in ("pane_farm", "win_mapreduce")),
    ],
)
def test_a_trial_gives_and_verifies_them_too(in_tmp_path, case, keys):
    aggregate, values, expected = case
    assert trial(aggregate, values, **keys)["verified"]
    assert pd.read_parquet("out.parquet")[aggregate].tolist() == close_to([expected])


def test_a_trial_refuses_values_that_no_one_scale_suits(in_tmp_path):
    refused = trial("std", [1e308, -1e308, 1e-100, 0])
    assert refused["status"] == "failed"
    assert "too wide a range for std" in refused["error"]
