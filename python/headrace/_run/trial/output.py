"""Writing a trial's results to `output.path`, and its input to `input.save_to`."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import feather

from headrace._errors import InputError
from headrace._files import user_path
from headrace._io.tables.cells import try_cast
from headrace._io.tables.writer import write_table
from headrace._run.trial.job import Job
from headrace._schema.values import column_names
from headrace._schema.windows import by_time
from headrace._schema.workloads import traits_of

_WHOLE_RESULTS = ("count", "points")
_WORD_TYPES = {"natural": np.uint64, "real": np.float64}

# The name, type, words and text of the engine's KeptColumn.
_Column = tuple[str, str, bytes, bytes]


def write_output(job: Job, results: Mapping[str, bytes]) -> None:
    """Write the key's columns, start, end and the result, sorted by key and start."""
    names = column_names(traits_of(job.point).result or job.point["aggregate"])
    by_name = np.frombuffer(results["values"], np.float64).reshape(-1, len(names)).T
    windows = {
        bound: _bounds(job, np.frombuffer(results[f"{bound}s"], np.int64))
        for bound in ("start", "end")
    }
    for name, values in zip(names, by_name, strict=True):
        windows[name] = values.astype(np.int64) if name in _WHOLE_RESULTS else values
    keys: dict[str, Any] = {}
    labels = _labels(job, np.frombuffer(results["keys"], np.uint32))
    for name, column in labels.items():
        while name in windows or name in keys:
            name = f"key_{name}"
        keys[name] = column
    frame = pd.DataFrame(keys | windows).sort_values([*keys, "start"], ignore_index=True)
    write_table(frame, str(job.point["output.path"]))


def check_folder(typed: str) -> None:
    """Raise InputError unless input.save_to is a folder to write in, or could be made."""
    folder = user_path(typed).absolute()
    existing = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
    if not (os.path.isdir(existing) and os.access(existing, os.W_OK)):  # noqa: PTH112 (never raises)
        raise InputError(
            f"input.save_to={typed} cannot be written: {existing} is not a folder, or is "
            "read-only. Choose another place."
        )


def write_tables(job: Job, tables: Mapping[str, Sequence[_Column]]) -> None:
    """Write an application's. The one without a name is its results, which come in no order."""
    for name, columns in tables.items():
        frame = _frame(job, columns)
        if name:
            folder = user_path(str(job.point["input.save_to"]))
            try:
                folder.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise InputError(f"Cannot make {folder}: {error.strerror}.") from None
            write_table(frame, folder / f"{name}.parquet")
        else:
            write_table(frame.sort_values(list(frame.columns)), str(job.point["output.path"]))


def _frame(job: Job, columns: Sequence[_Column]) -> pd.DataFrame:
    named: dict[str, Any] = {}
    for name, kind, words, text in columns:
        cells: NDArray[Any] = np.frombuffer(words, _WORD_TYPES.get(kind, np.int64))
        if kind == "key" and job.input:
            if ((cells < 0) | (cells >= job.input.distinct_keys)).any():
                raise InputError(f"The column {name} is As::key, but holds what is no Row::key().")
            for label, column in _labels(job, cells).items():
                while label in named or label in (
                    other[0] for other in columns if other[0] != name
                ):
                    label = f"key_{label}"
                named[label] = column
        elif kind == "time":
            zone = job.input.times.zone if job.input and job.input.times else None
            named[name] = pa.array(cells, pa.timestamp("ns", zone)).to_pandas()
        else:
            named[name] = (
                pd.arrays.ArrowExtensionArray(_texts(cells, text)) if kind == "text" else cells
            )
    return pd.DataFrame(named)


def _texts(ends: NDArray[np.int64], text: bytes) -> pa.Array:
    buffers = [None, pa.py_buffer(np.append(0, ends)), pa.py_buffer(text)]
    cells = pa.Array.from_buffers(pa.large_binary(), len(ends), buffers)
    if (valid := try_cast(cells, pa.large_string())) is not None:
        return valid
    return pa.array([cell.decode(errors="backslashreplace") for cell in cells.to_pylist()])


def _labels(job: Job, ids: NDArray[np.uint32]) -> dict[str, Any]:
    if job.input is None and traits_of(job.point).keyed:
        return {"key": ids}
    if job.input is None or "input.key" not in job.point:
        return {}
    labels = feather.read_table(job.input.labels).take(ids)
    return {
        name: labels[name].to_pandas(types_mapper=pd.ArrowDtype) for name in labels.column_names
    }


def _bounds(job: Job, ticks: NDArray[np.int64]) -> Any:
    """Return timestamps for a file's time windows, and otherwise the engine's own numbers."""
    if not (by_time(job.point) and job.input and job.input.times and job.tick_ns):
        return ticks
    times = job.input.times
    coarse = job.tick_ns % 1000 == 0 and times.earliest_ns % 1000 == 0
    unit, unit_ns = ("us", 1000) if coarse else ("ns", 1)
    step, zero = job.tick_ns // unit_ns, times.earliest_ns // unit_ns
    if any(abs(zero + step * int(tick)) >= 2**63 for tick in (ticks.min(), ticks.max())):
        raise InputError(
            f"output.path={job.point['output.path']} cannot hold the windows: laps of the input "
            "carried them beyond the range of timestamps. Run fewer tuples."
        )
    return pa.array(zero + step * ticks, pa.timestamp(unit, times.zone)).to_pandas()
