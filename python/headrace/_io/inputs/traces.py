"""The curves that rate=trace follows: a user's table of times and rates, or a built-in day."""

import re
from dataclasses import dataclass, fields
from typing import Any, cast

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from headrace._errors import InputError
from headrace._io.tables.reader import open_table
from headrace._io.tables.table import ColumnRequest, TableFile
from headrace._messages import warn
from headrace._schema.read_options import ReadOptions
from headrace._schema.values import Point

Floats = NDArray[np.float64]

_STEPS_OF_DAY = 288
# A source cannot tell lateness from overload within a shorter step.
_SHORTEST_STEP_S = 0.001
_MOST_STEPS = 100_000
_NAME_OF_TIMES = re.compile(r"t|ts|time|timestamp|date|datetime", re.IGNORECASE)
_UNORDERED = "the time in column {!r} is not {} the last row's. Sort the rows"


@dataclass(frozen=True)
class Trace:
    """Each step's end as a share of the whole, and its rate as a share of the highest."""

    ends: list[float]
    rates: list[float]


def trace_of(point: Point) -> Trace:
    edges, rates = _read(point) if "trace.path" in point else _day()
    edges = (edges - edges[0]) / (edges[-1] - edges[0])
    most_steps = int(np.clip(cast(float, point["duration"]) / _SHORTEST_STEP_S, 1, _MOST_STEPS))
    if len(rates) > most_steps:
        edges, rates = _merged(edges, rates, most_steps)
    return Trace(edges[1:].tolist(), (rates / rates.max()).tolist())


def _day() -> tuple[Floats, Floats]:
    """A still night, a busy morning and a busier late afternoon."""
    edges = np.linspace(0, 24, _STEPS_OF_DAY + 1)
    hours = (edges[:-1] + edges[1:]) / 2

    def bump(hour: float, width: float) -> Floats:
        distance = (hours - hour + 12) % 24 - 12
        return np.exp(-((distance / width) ** 2) / 2)

    return edges, 0.01 + 0.5 * bump(10, 1.8) + bump(17, 2)


def _merged(edges: Floats, rates: Floats, steps: int) -> tuple[Floats, Floats]:
    """Return equal steps that each offer as many tuples as the part that they stand for."""
    offered = np.concatenate([[0], np.cumsum(rates / rates.max() * np.diff(edges))])
    merged_edges = np.linspace(0, 1, steps + 1)
    return merged_edges, np.maximum(np.diff(np.interp(merged_edges, edges, offered)), 0)


def _read(point: Point) -> tuple[Floats, Floats]:
    """A rate holds until the next row's time, and the last for as long as most do."""
    given: dict[str, Any] = {
        each.name: point.get(f"trace.{each.name}") for each in fields(ReadOptions)
    }
    table = open_table(str(point["trace.path"]), ReadOptions(**given), spell="trace.{}=".format)
    for note in table.notes:
        warn(f"{table.label} {note}")
    if len(table.columns) < 2:
        raise InputError(
            f"{table.label} has one column, but a trace needs times and rates. Add the other."
        )
    time, rate = _columns(table, point)
    if time == rate:
        raise InputError(
            f"{table.label}: column {time!r} cannot hold both the times and the rates. Set "
            "trace.time and trace.rate."
        )
    chunks = list(table.read([ColumnRequest(time, "time"), ColumnRequest(rate, "value")]))
    times, rates = (np.concatenate([_floats(chunk[n]) for chunk in chunks]) for n in (0, 1))
    _refuse(table, ~np.isfinite(times), f"column {time!r} has no time. Fill it in")
    _refuse(table, ~np.isfinite(rates), f"column {rate!r} has no finite rate. Fill it in")
    _refuse(table, rates < 0, f"the rate in column {rate!r} is negative. Correct it")
    if not rates.any():
        raise InputError(f"{table.label} has no rate above 0, so nothing would be sent. Add one.")
    if len(times) > 1 and times[0] > times[-1]:
        _refuse(table, np.diff(times, prepend=np.inf) >= 0, _UNORDERED.format(time, "before"))
        times, rates = times[::-1], rates[::-1]
    _refuse(table, np.diff(times, prepend=-np.inf) <= 0, _UNORDERED.format(time, "after"))
    last_step = np.median(np.diff(times)) if len(times) > 1 else max(abs(times[0]), 1)
    return np.append(times, times[-1] + last_step), rates


def _columns(table: TableFile, point: Point) -> tuple[str, str]:
    time, rate = (
        table.resolve(str(point[key])) if key in point else None
        for key in ("trace.time", "trace.rate")
    )
    rate = rate or next((n for n in table.columns if n != time and n.lower() == "rate"), None)
    others = [name for name in table.columns if name not in (time, rate)]
    # A nameless first column beside named ones is the index that pandas and R write.
    if others[:1] == ["1"] and len(table.columns) > 2 and table.columns[1] != "2":
        del others[0]
    time = time or next(filter(_NAME_OF_TIMES.fullmatch, others), others[0])
    return time, rate or next(name for name in others if name != time)


def _floats(cells: pa.Array) -> Floats:
    numbers = cells.view(pa.int64()) if pa.types.is_timestamp(cells.type) else cells
    return np.asarray(numbers.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))


def _refuse(table: TableFile, bad: NDArray[np.bool_], problem: str) -> None:
    table.refuse_rows(bad, f"{problem}, or remove the row.")
