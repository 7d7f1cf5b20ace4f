"""What a workload counts as one piece of work, and what it stands in for."""

import pandas as pd

from headrace._schema.columns import find_metric
from headrace._schema.defaults import workload_names
from headrace._schema.workloads import Traits, traits_named
from headrace._stats.summary import texts


def unit_in(rows: pd.DataFrame, name: str) -> str:
    """Return the unit of a result, with another word for tuples if all the rows count that."""
    unit = metric.unit if (metric := find_metric(name, rows.columns)) else ""
    if "tuples" not in unit:
        return unit
    words = {
        traits.counts or ("allocations" if traits.kind == "heap" else "tuples")
        for traits in traits_in(rows).values()
    }
    return unit.replace("tuples", words.pop()) if len(words) == 1 else unit


def stand_in_note(rows: pd.DataFrame) -> str:
    """Return a sentence, without its full stop, on the workloads that are stand-ins, if any."""
    return "; ".join(
        f"{workload} is a stand-in for {traits.stand_in_for}"
        for workload, traits in traits_in(rows).items()
        if traits.stand_in_for
    )


def traits_in(rows: pd.DataFrame) -> dict[str, Traits]:
    # A frame may come from another version, or have been relabelled.
    return {
        workload: traits_named(workload) if workload in workload_names() else Traits()
        for workload in sorted(set(texts(rows, "workload")))
    }
