"""What a workload counts as one piece of work."""

import pandas as pd

from headrace._analysis.columns import find_metric
from headrace._analysis.summary import texts
from headrace._config.defaults import workload_names
from headrace._config.workloads import traits_named


def unit_in(rows: pd.DataFrame, name: str) -> str:
    """Return the unit of a result, with allocations for tuples if all the rows count those."""
    unit = metric.unit if (metric := find_metric(name)) else ""
    if "tuples" in unit and set(map(_only_allocates, set(texts(rows, "workload")))) == {True}:
        return unit.replace("tuples", "allocations")
    return unit


def _only_allocates(workload: str) -> bool:
    # A frame may come from another version, or have been relabelled.
    return workload in workload_names() and traits_named(workload).kind == "heap"
