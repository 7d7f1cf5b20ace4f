"""The ways that only long inputs take: ranges on threads, sliding medians and hashed keys."""

import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from internals import Distinct, give_windows_cores, patch
from listed import AGGREGATES
from numpy.lib.stride_tricks import sliding_window_view

from headrace import windows


def awkward_values(rows):
    """Stretches of noise, ties, trends and gaps, with some huge and infinite values among them."""
    random, row = np.random.default_rng(rows), np.arange(rows)
    noise = random.normal(size=rows)
    kinds = [noise, noise.round(), row, -row, np.nan, np.where(noise < 1, np.nan, 2e9 + noise)]
    values = np.choose(row // 170 % len(kinds), kinds)
    values[random.integers(rows, size=6)] = [np.inf, -np.inf, -np.inf, 4e18, 0.0, -0.0]
    return values


def by_definition(values, length, slide, aggregate):
    held = sliding_window_view(values, length)[::slide]
    if aggregate == "count":
        return (~np.isnan(held)).sum(axis=1)
    if aggregate in ("first", "last"):
        held = held if aggregate == "first" else held[:, ::-1]
        return held[np.arange(len(held)), np.isnan(held).argmin(axis=1)]
    with warnings.catch_warnings(action="ignore"):
        sample = {"ddof": 1} if aggregate in ("var", "std") else {}
        return getattr(np, f"nan{aggregate}")(held, axis=1, **sample)


@pytest.mark.parametrize(
    ("rows", "length", "slide"),
    [(1100, 1, 1), (1100, 7, 1), (1100, 70, 70), (1100, 1100, 5), (140_013, 100, 50)],
)
def test_a_column_without_keys_gives_the_same_digits_on_any_threads(
    monkeypatch, rows, length, slide
):
    give_windows_cores(monkeypatch, 3)
    patch(monkeypatch, _COLUMN_ROWS_PER_THREAD=1)
    values = awkward_values(rows)
    result = windows(values, length, slide, aggregate=AGGREGATES)

    for aggregate in AGGREGATES:
        expected = by_definition(values, length, slide, aggregate)
        rtol = 1e-6 if aggregate in ("var", "std") else 1e-12  # NumPy's own error, at 2e9.
        np.testing.assert_allclose(result[aggregate], expected, rtol, 1e-12, err_msg=aggregate)
    alone = windows(values, length, slide, aggregate=AGGREGATES, workers=1)
    pd.testing.assert_frame_equal(result, alone, check_exact=True)
    as_pattern = windows(values, length, slide, aggregate=AGGREGATES, pattern="seq")
    pd.testing.assert_frame_equal(result, as_pattern, rtol=1e-9)


@pytest.mark.parametrize(("length", "slide"), [(200, 25), (333, 70), (90, 1)])
def test_medians_of_long_windows_are_exact(pattern, length, slide):
    values = awkward_values(2500)
    expected = by_definition(values, length, slide, "median")
    asked = {"aggregate": "median", "pattern": pattern, "workers": 2}
    np.testing.assert_array_equal(windows(values, length, slide, **asked)["median"], expected)

    by_time = windows({"t": np.arange(2500), "v": values}, length, slide, time="t", **asked)
    np.testing.assert_array_equal(by_time["median"][by_time["rows"] == length], expected)


# Around each length at which cells are read in another way; "ab" and "扡" have the same bytes.
TEXTS = ["", "ab", "扡", "é", "😀", "a\0", "\0a", "a", None] + [
    "x" * at + "y" + "x" * (size - at - 1)
    for size in (8, 12, 13, 16, 17, 41)
    for at in (0, size // 2, size - 1)
]


def in_slices(kind):
    def convert(cells):
        whole = pa.array([cells[5], None, cells[7], *cells], kind)[3:]
        return pa.chunked_array([whole[:501], whole[:0], whole[501:]])

    return convert


@pytest.mark.parametrize(
    ("labels", "convert"),
    [
        *[(TEXTS, in_slices(kind)) for kind in (pa.string(), pa.large_binary(), pa.string_view())],
        (TEXTS, lambda cells: pd.Series(cells, dtype="str")),
        (TEXTS, lambda cells: pd.Series(cells, dtype="string[python]")),
        (TEXTS, lambda cells: np.array(cells[::-1], object)[::-1]),
        (["", "b", "a" * 9], np.array),
        ([1, 1.0, "1", None, np.nan, (1, 2), np.str_("1")], lambda cells: pd.Series(cells)),
        ([0, None, -1, 2**62, *range(2**40, 2**40 + 90)], in_slices(pa.int64())),
        ([0, None, -1, 300], in_slices(pa.int16())),
        ([0.0, -0.0, np.nan, -np.nan, 1.5], lambda cells: np.array(cells, ">f4")),
        (["2020-01-01", "NaT", "1900-01-01"], lambda cells: np.array(cells, "M8[s]")),
    ],
)
def test_repeated_keys_are_numbered_as_if_each_cell_were_compared(monkeypatch, labels, convert):
    patch(monkeypatch, BLOCK_ROWS=77)
    picks = np.random.default_rng(0).integers(len(labels), size=1000)
    data = {"k": convert([labels[pick] for pick in picks]), "v": picks}
    asked = {"key": "k", "value": "v", "aggregate": ["min", "max"], "partial": True}
    reduced = []
    patch(monkeypatch, Distinct=lambda *made: reduced.append(1) or Distinct(*made))

    hashed = windows(data, 1000, **asked)
    patch(monkeypatch, _FEWEST_ROWS_PER_KEY=10**9)
    pd.testing.assert_frame_equal(hashed, windows(data, 1000, **asked), check_exact=True)
    assert len(reduced) == 1
