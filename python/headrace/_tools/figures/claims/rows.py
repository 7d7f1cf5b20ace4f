"""Choosing rows of a profile's table, as a test of a share says."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from headrace._errors import InputError
from headrace._messages import did_you_mean
from headrace._run.profilers.heaptrack import SIZE_BINS
from headrace._tools.figures.claims.claim import Bound, as_list, read_fields, read_number
from headrace._tools.figures.claims.evidence import NoEvidenceError

# The columns in which a sample or a call counts once, so that their rows add up to a whole.
_SUMS = {
    "perf": ["functions.self_s", "allocator.cpu_s", "cores.interval_s"],
    "heaptrack": [
        f"{table}.{column}"
        for table in ("sizes", "sites", "sizes_by_site")
        for column in ("allocations", "bytes")
    ],
    "strace": ["calls.calls", "errors.errors"],
}
_COLUMNS = {
    "functions": ["function", "library", "in_allocator"],
    "allocator": ["function", "library"],
    "cores": ["time_s", "busy_cores"],
    "sizes": ["size"],
    "sites": ["site", "library"],
    "sizes_by_site": ["size", "site", "library"],
    "calls": ["call"],
    "errors": ["call", "errno"],
}
_NUMERIC = ("time_s", "busy_cores")
_CHOICES = {"size": SIZE_BINS, "in_allocator": ("true", "false")}
_RANK = "rank"


@dataclass(frozen=True)
class Rows:
    """Those that meet every condition. With `rank`, only the one that is that far from the top."""

    names: dict[str, list[str]] = field(default_factory=dict)
    bounds: list[tuple[str, Bound]] = field(default_factory=list)
    rank: int | None = None

    def __str__(self) -> str:
        words = [f"{column} {' or '.join(names)}" for column, names in self.names.items()]
        words += [f"{column} {each.relation} {each.target:g}" for column, each in self.bounds]
        return " and ".join(words + [f"{_RANK} {self.rank}"] * bool(self.rank))

    def chosen(self, table: pd.DataFrame, summed: str) -> "pd.Series[bool]":
        kept = pd.Series(data=True, index=table.index)
        for column, names in self.names.items():
            kept &= _as_text(table[column]).isin(names)
        for column, bound in self.bounds:
            kept &= table[column].between(bound.low, bound.high, inclusive="neither")
        if self.rank:
            kept &= table[summed].where(kept).rank(method="first", ascending=False) == self.rank
        return kept

    def check_names(self, table: pd.DataFrame) -> None:
        """A misspelled name has a share of nothing, which would be below any bound."""
        for column, names in self.names.items():
            unknown = set() if column in _CHOICES else set(names) - set(table[column])
            if unknown:
                raise NoEvidenceError(f"the profile has no {column} {min(unknown)}")


def _as_text(column: "pd.Series[str]") -> "pd.Series[str]":
    return column.astype(str).str.lower() if pd.api.types.is_bool_dtype(column) else column


def find_sum(name: str, tool: str | None) -> tuple[str, str]:
    """Return the table and the column that `name` joins by a dot."""
    if tool not in _SUMS:
        raise InputError(
            "`share` tests a profile, but the figure has none by perf, heaptrack or strace. Give "
            "it a section such as profile: {with: perf, show: functions}."
        )
    if name not in _SUMS[tool]:
        raise InputError(
            f"{name!r} is no column of {tool} that adds up to a whole."
            f"{did_you_mean(name, _SUMS[tool])} Choose from {', '.join(_SUMS[tool])}."
        )
    table, _, column = name.partition(".")
    return table, column


def read_rows(entry: object, table: str) -> Rows:
    fields = read_fields(entry, [*_COLUMNS[table], _RANK], f"A choice of rows of {table}")
    if not fields:
        raise InputError(f"A choice of rows is empty. Give one of {', '.join(_COLUMNS[table])}.")
    rank = fields.pop(_RANK, None)
    if rank is not None and not re.fullmatch(r"[1-9][0-9]{0,5}", str(rank)):
        raise InputError(f"rank={rank} is not a place. Give 1 for the largest row, 2 for the next.")
    names = {name: _names(name, given) for name, given in fields.items() if name not in _NUMERIC}
    bounds = [
        (name, bound)
        for name in _NUMERIC
        if name in fields
        for bound in _bounds(name, fields[name])
    ]
    return Rows(names, bounds, rank and int(rank))


def _names(column: str, given: object) -> list[str]:
    names, choices = as_list(given), _CHOICES.get(column)
    if not names or not all(isinstance(name, str) for name in names):
        raise InputError(f"{column}={given!r} names no rows. Give a value, or a list of values.")
    for name in names:
        if choices and name not in choices:
            raise InputError(f"{column} is never {name!r}. Choose from {', '.join(choices)}.")
    return names


def _bounds(column: str, given: object) -> list[Bound]:
    if not isinstance(given, Mapping) or not given or given.keys() - {"above", "below"}:
        raise InputError(f"{column}={given!r} is not a range. Give one such as {{below: 1.5}}.")
    return [Bound(relation, read_number(relation, each)) for relation, each in given.items()]
