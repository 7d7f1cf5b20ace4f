"""`headrace.windows` beside the best of its rivals, in the cases where it leads least."""

import functools
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import headrace
from bench.comparison import Comparison
from bench.table_rivals import LENGTH, SLIDE, Rivals, Way

ROWS, ROWS_PER_KEY = 3_000_000, 4000
_CELLS = {
    "no": ("sum", "count", "first"),
    "integer": ("sum", "median"),
    "sparse integer": ("first",),
    "str": ("first",),
    "object": ("first",),
}

_HEAT_ROWS, _CHECKED_ROWS = ROWS // 10, 3 * ROWS_PER_KEY
# A way that takes this many times the best one's time on a tenth of the rows goes no further.
_FAR_BEHIND = 3


def _texts(ids: Any) -> Any:
    """An object of its own for each row, which is the slowest form to read."""
    return np.array([f"sensor-{number}" for number in ids.tolist()], object)


_KEYS: dict[str, Callable[[Any], Any] | None] = {
    "no": None,
    "integer": lambda ids: ids,
    "sparse integer": lambda ids: np.random.default_rng(2).integers(2**62, size=ids.max() + 1)[ids],
    "str": lambda ids: pd.Series(_texts(ids), dtype="str"),
    "object": lambda ids: pd.Series(_texts(ids), dtype=object),
}


@functools.lru_cache(maxsize=3)
def _rivals(keys: str, rows: int, missing: float = 0) -> Rivals:
    random = np.random.default_rng(1)
    columns = {"value": np.where(random.random(rows) < missing, np.nan, random.random(rows))}
    if keys_of := _KEYS[keys]:
        columns["key"] = keys_of(random.integers(rows // ROWS_PER_KEY, size=rows))
    return Rivals(pd.DataFrame(columns, copy=False))


def _ours(rivals: Rivals, aggregate: str) -> Way:
    frame, key = rivals.frame, "key" if "key" in rivals.frame else None
    return lambda: headrace.windows(
        frame, LENGTH, SLIDE, key=key, value="value", aggregate=aggregate
    )


def _check_same_table(ours: pd.DataFrame, theirs: Any, name: str) -> None:
    theirs = theirs if isinstance(theirs, pd.DataFrame) else theirs.to_pandas()
    np.testing.assert_array_equal(ours.columns, theirs.columns, name)
    for column in ours.columns[:-1]:
        np.testing.assert_array_equal(ours[column], theirs[column], name)
    np.testing.assert_allclose(ours.iloc[:, -1], theirs.iloc[:, -1], rtol=1e-9, err_msg=name)


def _seconds(way: Way) -> float:
    start = time.perf_counter()
    way()
    return time.perf_counter() - start


def _best_of_two(ways: dict[str, Way]) -> dict[str, float]:
    return {name: min(_seconds(way), _seconds(way)) for name, way in ways.items()}


@functools.lru_cache(maxsize=1)
def _finalists(keys: str, aggregate: str) -> tuple[Way, Way]:
    """Ours and the best rival. The timed tables lack no value, which suits the rivals best."""
    gappy = _rivals(keys, _CHECKED_ROWS, missing=0.2)
    expected = _ours(gappy, aggregate)()
    for name, way in gappy.ways(aggregate).items():
        _check_same_table(expected, way(), name)

    heat = _best_of_two(_rivals(keys, _HEAT_ROWS).ways(aggregate))
    near = [name for name in heat if heat[name] < _FAR_BEHIND * min(heat.values())]
    rivals = _rivals(keys, ROWS)
    ours, ways = _ours(rivals, aggregate), rivals.ways(aggregate)
    final = _best_of_two({name: ways[name] for name in near})
    ranking = sorted(final, key=final.__getitem__)
    _check_same_table(ours(), ways[ranking[0]](), ranking[0])
    print("  rivals:", ", ".join(f"{name} {final[name] * 1e3:.3g} ms" for name in ranking))
    return ours, ways[ranking[0]]


def _speed(keys: str, aggregate: str, side: int) -> float:
    return ROWS / 1e6 / _seconds(_finalists(keys, aggregate)[side])


COMPARISONS = [
    Comparison(
        f"windows, {keys} keys, {aggregate} / best rival",
        functools.partial(_speed, keys, aggregate, 0),
        functools.partial(_speed, keys, aggregate, 1),
        "M/s",
        least=1,
    )
    for keys, aggregates in _CELLS.items()
    for aggregate in aggregates
]
