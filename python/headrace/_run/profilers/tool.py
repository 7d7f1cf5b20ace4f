"""What a profiler is to the rest: a way to attach it, and a way to read its file."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from headrace._run.trial.job import Job
from headrace._run.trial.watcher import Watcher
from headrace._store.profiles import Findings


class UnreadableRecordError(Exception):
    """The tool's file does not hold a whole profile. The message says why."""


@dataclass(frozen=True)
class MeasuredPart:
    """A workload's first and last timed moment: on the monotonic clock, and as marks' numbers."""

    time_ns: Sequence[int]
    mark: Sequence[int]


@dataclass(frozen=True)
class Recorded:
    """A trial that ended well, with its result `columns`. A program has no measured `part`."""

    raw: Path
    job: Job
    columns: Mapping[str, Any]
    part: MeasuredPart | None


@dataclass(frozen=True)
class Comparison:
    """Two points differ in the column `metric` of `table`, whose rows `names` tell apart."""

    table: str
    names: list[str]
    metric: str


@dataclass(frozen=True)
class Tool:
    """`attach` takes the path of the raw file to write."""

    raw_file: str
    attach: Callable[[Path, Job], AbstractContextManager[Watcher]]
    read: Callable[[Recorded], Findings]
    comparison: Comparison
    pictures: Sequence[str]
    slowdown: float  # The most that it may stretch a trial, for the default timeout.


def ranked(table: pd.DataFrame, *columns: str) -> pd.DataFrame:
    return table.sort_values(list(columns), ascending=False, kind="stable", ignore_index=True)
