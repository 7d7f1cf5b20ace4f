"""Writing the windows that a trial computed to `output.path`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import feather

from headrace._errors import InputError
from headrace._io.tables.writer import write_table
from headrace._run.trial.job import Job
from headrace._schema.values import column_names
from headrace._schema.windows import by_time
from headrace._schema.workloads import traits_of

_WHOLE_RESULTS = ("count", "points")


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
