"""Finished columns as a DataFrame. pandas' checks can take as long as a million rows do."""

from collections.abc import Hashable
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

try:
    from pandas.api.internals import create_dataframe_from_blocks  # type: ignore[import-not-found]
except ImportError:  # Before pandas 3.
    create_dataframe_from_blocks = None


def frame_of(arrays: list[Any], names: list[Hashable]) -> pd.DataFrame:
    """Nothing is copied."""
    index = pd.RangeIndex(len(arrays[0]))
    if all(type(name) is str for name in names):
        columns = _index_of_texts(*names).copy(deep=True)
    else:
        columns = pd.Index(names, tupleize_cols=False)
    if create_dataframe_from_blocks is not None and all(map(_holds_numbers, arrays)):
        blocks = [(array[np.newaxis], np.array([place])) for place, array in enumerate(arrays)]
        frame: pd.DataFrame = create_dataframe_from_blocks(blocks, index, columns)
        return frame
    series = {
        # With its dtype, or pandas would search objects for a better one.
        place: pd.Series(array, index, object, copy=False) if array.dtype == object else array
        for place, array in enumerate(arrays)
    }
    frame = pd.DataFrame(series, index, copy=False)
    frame.columns = columns
    return frame


def _holds_numbers(array: Any) -> bool:
    return type(array) is np.ndarray and array.dtype.kind in "iuf"


@lru_cache(maxsize=32)
def _index_of_texts(*names: str) -> "pd.Index[str]":
    return pd.Index(names)
