"""The numbers that a user's program prints, as result columns.

A key such as program.maximize.rps holds the pattern, and its name declares the column rps and its
better side. So the names of a frame's columns say all, also after a concat or a trip through CSV.
"""

import re
from collections.abc import Iterable

from headrace._schema.metrics import METRICS, Metric

MAXIMIZE, MINIMIZE = "program.maximize", "program.minimize"
_DECLARATION = re.compile(r"(program\.m(?:ax|in)imize)\.(\w+)", re.ASCII)
_UNIT_ENDING = re.compile(r"(?<!_per)_(ns|us|ms|s|bytes)$")


def metric_declared_by(key: str) -> Metric | None:
    """Its group is MAXIMIZE or MINIMIZE, unless it fills a column that workloads have too."""
    if not (found := _DECLARATION.fullmatch(key)):
        return None
    group, name = found.groups()
    unit = ending[1].replace("bytes", "B") if (ending := _UNIT_ENDING.search(name)) else ""
    return METRICS.get(name) or Metric(name, group, name, unit, "number", "Printed by the program.")


def printed_metrics(columns: Iterable[object]) -> dict[str, Metric]:
    """`columns` is a frame, a point or their names. The first result is the main one."""
    keys = (name for name in columns if isinstance(name, str) and name.startswith("program.m"))
    return {metric.name: metric for metric in map(metric_declared_by, keys) if metric}
