"""Containers, layouts and the types of keys and values."""

from datetime import date
from decimal import Decimal
from fractions import Fraction
from math import nan

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal

from headrace import windows

pytestmark = [pytest.mark.usefixtures("any_blocks"), pytest.mark.filterwarnings("error")]

FRAME = pd.DataFrame({"k": [2, 1, 2, 1, 2], "t": [0, 1, 2, 3, 9], "v": [1.0, 2, 4, 8, 16]})
NUMPY_INTEGERS = ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", ">i2", ">i4", ">i8", ">u8"]


def polars():
    return pytest.importorskip("polars")


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1)


def as_cells(column):
    return [None if pd.isna(cell) else cell for cell in column.astype(object)]


def chunked(cells, kind=None):
    whole = pa.array(cells, kind)
    return pa.chunked_array([whole[:1], whole[1:1], whole[1:]])


CONTAINERS = {
    "lists": lambda: FRAME.to_dict("list"),
    "series": lambda: dict(FRAME.items()),
    "records": lambda: FRAME.to_records(index=False),
    "packed": lambda: FRAME.assign(pad=True)[["pad", "k", "t", "v"]].to_records(index=False),
    "big-endian": lambda: FRAME.to_records(index=False).astype(
        [("k", ">i8"), ("t", ">i8"), ("v", ">f8")]
    ),
    "unaligned": lambda: {name: unaligned(cells.to_numpy()) for name, cells in FRAME.items()},
    "reversed twice": lambda: FRAME[::-1].copy()[::-1],
    "index levels": lambda: FRAME.set_index(["k", "t"]),
    "series with levels": lambda: FRAME.set_index(["k", "t"])["v"],
    "unused duplicates": lambda: pd.concat(
        [FRAME, FRAME[["k", "t"]].set_axis([0, 0], axis=1)], axis=1
    ),
    "arrow chunks": lambda: pa.table({name: chunked(cells) for name, cells in FRAME.items()}),
    "arrow batch": lambda: pa.RecordBatch.from_pandas(FRAME),
    "arrow reader": lambda: pa.table(FRAME).to_reader(2),
    "polars": lambda: polars().from_pandas(FRAME),
    "polars lazy": lambda: polars().from_pandas(FRAME).lazy(),
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_every_container_gives_the_same_frame(container):
    result = windows(CONTAINERS[container](), 5, key="k", time="t", value="v", aggregate="sum")
    expected = {"k": [1, 2, 2], "start": [0, 0, 5], "end": [5, 5, 10], "rows": [2, 2, 1]}
    assert_frame_equal(result, pd.DataFrame(expected | {"sum": [10.0, 5, 16]}))


@pytest.mark.parametrize("container", CONTAINERS)
def test_no_rows_give_no_windows_but_the_same_columns(container):
    full = windows(FRAME, 2, key="k", value="v", aggregate=["count", "max"])
    result = windows(CONTAINERS[container](), 9, key="k", value="v", aggregate=["count", "max"])
    assert_frame_equal(result, full[:0])


@pytest.mark.parametrize("time", [None, "t"])
@pytest.mark.parametrize("convert", [lambda frame: frame, pa.table], ids=["pandas", "arrow"])
def test_an_empty_table_keeps_its_types(time, convert):
    frame = FRAME.assign(name="x", v=FRAME["v"].astype(int))
    query = {"key": ["name", "k"], "time": time, "value": "v", "aggregate": ["sum", "min", "var"]}
    full = windows(convert(frame), 2, partial=True, **query)
    assert_frame_equal(windows(convert(frame[:0]), 2, partial=True, **query), full[:0])


def test_a_bare_column_needs_no_name():
    columns = [[1, 2, 4], (1, 2, 4), np.array([1, 2, 4]), pd.Series([1, 2, 4]), pd.Index([1, 2, 4])]
    columns += [pa.array([1, 2, 4]), chunked([1, 2, 4]), polars().Series([1, 2, 4])]
    for column in columns:
        assert windows(column, 2, 1, aggregate="sum")["sum"].tolist() == [3, 6]


@pytest.mark.parametrize("order", "CF")
def test_the_columns_of_a_matrix_go_by_number(order):
    result = windows(np.array(FRAME, order=order), 2, key=0, value=[2, 1], aggregate="sum")
    assert result.columns.tolist() == [0, "start", "end", "rows", "2_sum", "1_sum"]
    assert result.to_numpy().tolist() == [[1, 0, 2, 2, 10, 4], [2, 0, 2, 2, 5, 2]]


@pytest.mark.parametrize(
    "values",
    [np.array([1, 0, 1, 1], dtype) for dtype in [*NUMPY_INTEGERS, bool, object]]
    + [pd.array([1, 0, 1, 1], dtype) for dtype in ["Int8", "UInt64", "boolean", "int32[pyarrow]"]]
    + [pd.Categorical([1, 0, 1, 1]), pd.arrays.SparseArray([1, 0, 1, 1])]
    + [pa.array([1, 0, 1, 1], pa.decimal128(5, 0)), pa.array([1, 0, 1, 1]).dictionary_encode()],
)
def test_integers_of_every_type_give_int64(values):
    result = windows({"v": values}, 3, 1, aggregate=["sum", "min", "count", "mean"])
    expected = {"sum": [2, 2], "min": [0, 0], "count": [3, 3], "mean": [2 / 3, 2 / 3]}
    assert_frame_equal(result.iloc[:, 3:], pd.DataFrame(expected))


HALVES = [None, None, 0.5, 2.0, None, 8.0]


@pytest.mark.parametrize(
    "values",
    [np.array(HALVES, dtype) for dtype in ["f2", "f4", "f8", ">f8", np.longdouble, object]]
    + [pd.array(HALVES, dtype) for dtype in ["Float32", "Float64", "double[pyarrow]"]]
    + [
        [None, pd.NA, Decimal("0.5"), Fraction(2), Decimal("NaN"), 8],
        np.ma.masked_equal([9, 9, 0.5, 2, 9, 8], 9),
        pd.Categorical(HALVES),
        chunked(HALVES),
        chunked([cell and Decimal(cell) for cell in HALVES], pa.decimal128(9, 2)),
        pa.array(np.array(HALVES, "f2"), from_pandas=True),
    ],
)
def test_fractions_of_every_type_give_float64(values):
    result = windows({"v": values}, 2, aggregate=["sum", "max", "count"])
    expected = {"sum": [0, 2.5, 8], "max": [nan, 2, 8], "count": [0, 2, 1]}
    assert_frame_equal(result.iloc[:, 3:], pd.DataFrame(expected))


ODD = [None, None, 2**53 + 1, 2, None, 8]


@pytest.mark.parametrize(
    "values",
    [
        ODD,
        pd.array(ODD, "Int64"),
        pd.array(ODD, "int64[pyarrow]"),
        pd.Categorical.from_codes([-1, -1, 0, 1, -1, 2], [2**53 + 1, 2, 8]),
        chunked(ODD),
        np.ma.masked_equal([9, 9, 2**53 + 1, 2, 9, 8], 9),
    ],
)
def test_integers_with_gaps_stay_exact(values):
    result = windows({"v": values}, 2, aggregate=["sum", "first"])
    assert_series_equal(result["sum"], pd.Series([0, 2**53 + 3, 8], name="sum"), check_exact=True)
    assert result["first"].dtype == "Int64"
    assert as_cells(result["first"]) == [None, 2**53 + 1, 8]


def test_unsigned_integers_beyond_int64_stay_exact_or_are_refused(refusal):
    top = 2**64 - 1
    values = pd.array([top, top - 2, None, 3], "UInt64")
    result = windows(values, 2, aggregate=["min", "last", "var", "mean"])
    assert result["min"].tolist() == result["last"].tolist() == [top - 2, 3]
    assert (result["var"][0], result["mean"].tolist()) == (2, [2.0**64, 3])
    assert "does not fit a signed 64-bit" in refusal(values, 2, aggregate="sum")


def key_of_type(dtype, low, high):
    return pd.Series([high, None, low, high, None, low], dtype=dtype)


DAYS = pd.Timestamp("2024-01-01"), pd.Timestamp("2024-01-02")


@pytest.mark.parametrize(
    "keys",
    [
        *(key_of_type(dtype, "", "é\0b") for dtype in [object, "string", "large_string[pyarrow]"]),
        key_of_type("string[python]", "a\0a", "a\0b"),
        key_of_type(pd.CategoricalDtype(["z", "unused", "a"], ordered=True), "z", "a"),
        key_of_type(pd.CategoricalDtype(range(5000, 0, -1)), 9, 3),
        *(key_of_type(dtype, -2, 1) for dtype in ["Int8", "int64[pyarrow]", "Float64", "f4"]),
        key_of_type("UInt64", 1, 2**64 - 1),
        key_of_type("boolean", False, True),
        *(key_of_type(dtype, *DAYS) for dtype in ["M8[s]", "datetime64[ns, Asia/Tokyo]"]),
        key_of_type("period[D]", *DAYS),
        key_of_type("m8[ms]", pd.Timedelta(-1, "s"), pd.Timedelta(1, "s")),
        key_of_type("date32[pyarrow]", date(2024, 1, 1), date(2024, 1, 2)),
        key_of_type(pd.IntervalDtype("f8", "right"), pd.Interval(0.0, 1), pd.Interval(1.0, 2)),
        key_of_type(object, 10, "1"),
        key_of_type(object, (1, "b"), (2, "a")),
        key_of_type(object, Decimal("2.5"), 2**70),
        key_of_type(object, b"a", b"b"),
    ],
    ids=lambda keys: str(keys.dtype),
)
def test_keys_keep_their_type_and_sort_with_missing_last(keys):
    result = windows({"k": keys, "v": [1, 2, 4, 8, 16, 32]}, 2, key="k", aggregate="sum")
    assert_series_equal(result["k"], keys[[2, 0, 1]].reset_index(drop=True), check_names=False)
    assert result["sum"].tolist() == [36, 9, 18]


@pytest.mark.parametrize("dtype", NUMPY_INTEGERS)
@pytest.mark.parametrize("reach", ["small", "extreme"])
def test_integer_keys_of_any_size_come_back_as_they_were(dtype, reach):
    limits = np.iinfo(np.dtype(dtype).newbyteorder("="))
    low, high = (0, 100) if reach == "small" else (limits.min, limits.max)
    keys = np.array([high, low, high, low], dtype)
    result = windows({"k": keys, "v": [1, 2, 4, 8]}, 2, key="k", aggregate="sum")
    assert (result["k"].tolist(), result["sum"].tolist()) == ([low, high], [10, 5])
    assert result["k"].dtype == limits.dtype


def per_chunk_dictionaries():
    parts = [["b", None], ["a", "b"], [None, "a"]]
    return pa.chunked_array([pa.array(part).dictionary_encode() for part in parts])


TEXT = ["b", None, "a", "b", None, "a"]
LARGE = [2**60 + 1, None, 2**60, 2**60 + 1, None, 2**60]


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda: chunked(TEXT), ["a", "b"]),
        (lambda: pc.run_end_encode(pa.array(TEXT)), ["a", "b"]),
        (per_chunk_dictionaries, ["a", "b"]),
        (lambda: chunked(LARGE), [2**60, 2**60 + 1]),
        (lambda: np.ma.masked_equal([each or 0 for each in LARGE], 0), [2**60, 2**60 + 1]),
        (lambda: np.ma.masked_equal(np.array(list("b-ab-a")), "-"), ["a", "b"]),
        (lambda: np.array([0.0, nan, -1, -0.0, -nan, -1], "f2"), [-1, 0]),
        (lambda: chunked([0.0, nan, -1, -0.0, None, -1]), [-1, 0]),
        (lambda: ["b", nan, "a", "b", pd.NA, "a"], ["a", "b"]),
        (lambda: polars().Series(TEXT), ["a", "b"]),
        (lambda: polars().Series(TEXT, dtype=polars().Categorical), ["a", "b"]),
        (
            lambda: polars().Series(["a", None, "b"] * 2, dtype=polars().Enum(["b", "a"])),
            ["b", "a"],
        ),
    ],
)
def test_keys_from_outside_pandas_group_by_value(make, expected):
    result = windows({"k": make(), "v": [1, 2, 4, 8, 16, 32]}, 2, key="k", aggregate="sum")
    assert (as_cells(result["k"]), result["sum"].tolist()) == ([*expected, None], [36, 9, 18])


@pytest.mark.parametrize("distinct", [3, 90])
def test_several_keys_group_and_sort_as_in_pandas(distinct):
    draw = np.random.default_rng(distinct).integers
    frame = pd.DataFrame(draw(distinct, size=(200, 4)), columns=list("abcv"))
    frame = frame.assign(a=frame["a"].astype(str).where(frame["a"] > 0), b=-frame["b"])
    result = windows(frame, 200, key=list("abc"), aggregate="sum", partial=True)
    expected = frame.groupby(list("abc"), dropna=False)["v"].sum().reset_index(name="sum")
    assert_frame_equal(result[[*"abc", "sum"]], expected)


def test_names_need_not_be_text():
    frame = FRAME.set_axis(pd.MultiIndex.from_tuples([("a", "k"), ("a", "t"), ("b", 1)]), axis=1)
    result = windows(frame, 2, key=("a", "k"), value=[("b", 1)])
    assert result.columns.tolist() == [("a", "k"), "start", "end", "rows", "b_1_mean"]


@pytest.mark.parametrize("name", ["start", "end", "rows", "mean"])
def test_a_key_named_like_a_result_is_renamed_aloud(name):
    with pytest.warns(UserWarning, match=f"named 'key_{name}'"):
        result = windows(FRAME.rename(columns={"k": name}), 2, key=name, value="v")
    assert result.columns.tolist() == [f"key_{name}", "start", "end", "rows", "mean"]
    assert result.to_numpy().tolist() == [[1, 0, 2, 2, 5], [2, 0, 2, 2, 2.5]]


def test_the_value_defaults_to_the_only_other_column_of_numbers(refusal):
    frame = FRAME.assign(note="text")
    assert windows(frame, 5, key="k", time="t")["mean"].tolist() == [5, 2.5, 16]
    assert "Several columns hold numbers: 't', 'v'" in refusal(frame, 2, key="k")


def test_counting_needs_no_numbers():
    frame = pd.DataFrame({"k": list("aab"), "note": ["x", None, "y"]})
    count = {"key": "k", "aggregate": "count", "partial": True}
    assert windows(frame, 2, **count)["count"].tolist() == [2, 1]
    assert windows(frame, 2, value="note", **count)["count"].tolist() == [1, 1]


def test_a_count_window_may_exceed_the_table():
    result = windows([1, 2, 4], 2**62, 2, aggregate="sum", partial=True)
    assert result.to_numpy().tolist() == [[0, 2**62, 3, 7], [2, 2**62 + 2, 1, 4]]
    assert windows([1, 2, 4], 2, 2**62, aggregate="sum").to_numpy().tolist() == [[0, 2, 2, 3]]


def test_the_input_is_neither_changed_nor_shared_with_the_result():
    frame = FRAME.assign(v=pd.array([1, None, 3, 4, 5], "Int64"), t=[0.5, nan, 2, 1, 9])
    before = frame.copy(deep=True)
    with pytest.warns(UserWarning, match="without a time"):
        result = windows(frame, 1, key="k", time="t", aggregate="max", missing_time="drop")
    result.iloc[:] = 0
    assert_frame_equal(frame, before)
