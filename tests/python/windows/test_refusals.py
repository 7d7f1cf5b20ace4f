"""Bad input gets one message with what was seen and what to do."""

from datetime import UTC, datetime
from math import inf, nan
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

BERLIN = ZoneInfo("Europe/Berlin")
FRAME = pd.DataFrame(
    {
        "symbol": ["a", "b"],
        "n": [1, 2],
        "price": [1.0, 2.0],
        "at": pd.to_datetime(["2024-01-01", "2024-01-02"]).as_unit("ns"),
        "berlin": pd.to_datetime(["2024-01-01", "2024-01-02"]).as_unit("us").tz_localize(BERLIN),
    }
)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"length": 0}, "length=0 is not above zero"),
        ({"slide": -1}, "slide=-1 is not above zero"),
        ({"length": 2.5}, "length=2.5 is not a number of rows"),
        ({"length": True}, "length=True is not a number of rows"),
        ({"length": nan}, "length=nan is not a number of rows"),
        ({"length": None}, "Give length=LENGTH, or gap=TIME for sessions"),
        ({"length": None, "gap": 5}, "gap=5 needs times"),
        ({"time": "n", "gap": 5}, "length=2 is not for sessions"),
        ({"time": "n", "length": None, "gap": 5, "slide": 1}, "slide=1 is not for sessions"),
        ({"time": "n", "length": None, "gap": 5, "origin": 1}, "origin=1 is not for sessions"),
        ({"time": "n", "length": None, "gap": 0}, "gap=0 is not above zero"),
        ({"time": "n", "length": None, "gap": "1s"}, "gap='1s' is a duration"),
        ({"time": "n", "length": None, "gap": 2**61}, "gap=2305843009213693952 is too long"),
        ({"aggregate": "quantile"}, "aggregate={'NAME': (COLUMN, 'quantile', X)}"),
        ({"aggregate": {"a": ("price", "max")}}, "value='price' has no use"),
        ({"length": 2**70}, "from 1 to 2^62"),
        ({"length": "1s"}, "Name the time column with time=COLUMN"),
        ({"lateness": 0}, "lateness=0 is for time windows"),
        ({"origin": 1}, "origin=1 is for time windows"),
        ({"aggregate": "maen"}, "Did you mean 'mean'?"),
        ({"aggregate": []}, "aggregate=[] is empty"),
        ({"aggregate": ["sum", "sum"]}, "aggregate='sum' is given twice"),
        ({"aggregate": 5}, "is not known"),
        ({"pattern": "winfarm"}, "Did you mean 'win_farm'?"),
        ({"workers": 0}, "from 1 to 512"),
        ({"workers": 1.5}, "from 1 to 512"),
        ({"workers": 512, "pattern": "key_farm.win_mapreduce"}, "1024"),
        ({"partial": "no"}, "Give True or False"),
        ({"missing_time": "skip"}, "Choose from error, drop"),
        ({"agregate": "sum"}, "Did you mean 'aggregate'?"),
        ({"decimal": "comma"}, "is for files"),
        ({"key": "Symbol"}, "Did you mean 'symbol'?"),
        ({"key": ["n", "n"]}, "key='n' is given twice"),
        ({"key": FRAME["n"]}, "only its name will do"),
        ({"value": []}, "value=[] is empty"),
        ({"value": "symbol"}, "only numbers can be aggregated"),
        ({"value": "at"}, "holds datetime64[ns]"),
        ({"time": ["n"]}, "only its name will do"),
        ({"time": "symbol"}, "pandas.to_datetime"),
        ({"time": "n", "length": "1s"}, "as in time_unit='ms'"),
        ({"time": "n", "lateness": -1}, "lateness=-1 is negative"),
        ({"time": "n", "time_unit": "h"}, "Choose from s, ms, us, ns"),
        ({"time": "n", "origin": datetime(2024, 1, 1)}, "is a date, but"),
        ({"time": "n", "length": 2**61}, "is too long"),
        ({"time": "n", "length": 10**400}, "is too long"),
        ({"time": "price", "length": 10**400}, "cannot be exact"),
        ({"time": "price", "length": 1e-20}, "has finer digits"),
        ({"time": "at", "length": "1m"}, "in ns, us, ms, s, min, h or d"),
        ({"time": "at", "length": np.timedelta64(1, "M")}, "nor a fixed duration"),
        ({"time": "at", "length": "0.5ns"}, "whole number of nanoseconds"),
        ({"time": "at", "length": "1d", "time_unit": "s"}, "holds times already"),
        ({"time": "at", "length": "1d", "origin": "01/02/2024"}, "is not a time"),
        ({"time": "at", "length": "1d", "origin": "2024-01-01T00:00Z"}, "has a zone"),
        ({"time": "berlin", "length": "1h", "origin": "2023-10-29T02:30"}, "Add its offset"),
        ({"time": "berlin", "length": "4000000d"}, "years 1 to 9999"),
    ],
    ids=str,
)
def test_a_bad_argument_is_named(refusal, arguments, expected):
    assert expected in refusal(FRAME, **{"length": 2, "value": "price"} | arguments)


@pytest.mark.parametrize(
    ("data", "arguments", "expected"),
    [
        (5, {}, "of type int, which is not a table"),
        (np.zeros((2, 2, 2)), {}, "has shape (2, 2, 2)"),
        ({"v": np.zeros((2, 2))}, {}, "has shape (2, 2)"),
        ({}, {}, "The columns are: none"),
        ({"k": [1], "v": [1, 2]}, {"key": "k"}, "has 1 rows, but the column 'v' has 2"),
        (pd.DataFrame([[1, 2]], columns=["v", "v"]), {"value": "v"}, "2 columns named 'v'"),
        ({1: [1], "1": [2]}, {"value": [1, "1"]}, "both give results named 1_*"),
        ({"k": [[1], [2]], "v": [1, 2]}, {"key": "k"}, "cannot be a key"),
        ({"k": np.array([1, 1], "M8[10ms]"), "v": [1, 2]}, {"key": "k"}, "a plainer type"),
        (pa.array([1], pa.timestamp("s", "Mars/Base")), {}, "tzdata"),
        ([1, "2"], {}, "only numbers"),
        (np.array([1j, 2j]), {}, "holds complex128"),
        ([2**70, 1], {}, "does not fit in 64 bits"),
        ({"t": [1, inf], "v": [1, 2]}, {"time": "t"}, "infinite time in row 1"),
        ({"t": [True], "v": [1]}, {"time": "t"}, "holds flags"),
        ({"t": [2**63 - 1], "v": [1]}, {"time": "t"}, "too near the limit"),
        ({"t": [-(2**63)], "v": [1]}, {"time": "t"}, "too near the limit"),
        ({"t": [2**62, -(2**62) - 9], "v": [1, 2]}, {"time": "t"}, "cannot be exact"),
        ({"t": np.array([2**63], "u8"), "v": [1]}, {"time": "t"}, "fit a signed 64-bit"),
        ({"t": [2**60], "v": [1]}, {"time": "t", "slide": 0.5}, "cannot be exact"),
        ({"t": np.array([1], "M8[ps]"), "v": [1]}, {"time": "t"}, "Convert it to s, ms"),
        (
            {"t": [datetime(2024, 1, 1), datetime(2024, 1, 1, tzinfo=UTC)], "v": [1, 2]},
            {"time": "t"},
            "all have a zone or all lack one",
        ),
    ],
)
def test_bad_data_is_named(refusal, data, arguments, expected):
    assert expected in refusal(data, 2, **arguments)


def test_an_overflow_is_laid_to_the_times_or_to_the_sum(refusal):
    asked = {"time": "t", "aggregate": "sum"}
    assert "'v'" in refusal({"t": [0, 1], "v": [2**62, 2**62]}, 10, **asked)
    assert "nearer to zero" in refusal({"t": [2**63 - 2], "v": [1]}, 10, **asked)
