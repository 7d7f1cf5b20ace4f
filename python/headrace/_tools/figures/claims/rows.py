"""A test of a share as its file states it: the rows of a profile's table that it chooses."""

from typing import Annotated, Any, Literal, Self

import pandas as pd
from pydantic import (
    BeforeValidator,
    Field,
    PositiveInt,
    ValidationInfo,
    field_validator,
    model_validator,
)

from headrace._messages import did_you_mean
from headrace._run.profilers.heaptrack import SIZE_BINS
from headrace._tools.figures.claims.entries import (
    RELATIONS,
    Bound,
    Entry,
    Positive,
    Test,
    as_list,
    read_number,
)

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
_CHOICES = {"size": SIZE_BINS, "in_allocator": ("true", "false")}

_Names = Annotated[list[str], Field(min_length=1), BeforeValidator(as_list)]
_Range = Annotated[dict[Literal["above", "below"], Positive], Field(min_length=1)]


class Rows(Entry):
    """Those that meet every condition. With `rank`, only the one that is that far from the top."""

    function: _Names | None = None
    library: _Names | None = None
    in_allocator: _Names | None = None
    size: _Names | None = None
    site: _Names | None = None
    call: _Names | None = None
    errno: _Names | None = None
    time_s: _Range | None = None
    busy_cores: _Range | None = None
    rank: PositiveInt | None = None

    @model_validator(mode="after")
    def _check_choices(self) -> Self:
        for column, choices in _CHOICES.items():
            for name in set(getattr(self, column) or ()) - {*choices}:
                raise ValueError(f"{column} is never {name!r}. Choose from {', '.join(choices)}.")
        return self

    @property
    def _names(self) -> dict[str, list[str]]:
        return {column: given for column, given in self if isinstance(given, list)}

    @property
    def _bounds(self) -> list[tuple[str, Bound]]:
        ranges = ((column, given) for column, given in self if isinstance(given, dict))
        return [(column, Bound(*each)) for column, given in ranges for each in given.items()]

    def __str__(self) -> str:
        words = [f"{column} {' or '.join(names)}" for column, names in self._names.items()]
        words += [f"{column} {each.relation} {each.target:g}" for column, each in self._bounds]
        return " and ".join(words + [f"rank {self.rank}"] * bool(self.rank))

    def chosen(self, table: pd.DataFrame, summed: str) -> "pd.Series[bool]":
        kept = pd.Series(data=True, index=table.index)
        for column, names in self._names.items():
            cells = table[column]
            is_flag = pd.api.types.is_bool_dtype(cells)
            kept &= (cells.astype(str).str.lower() if is_flag else cells).isin(names)
        for column, bound in self._bounds:
            kept &= table[column].between(bound.low, bound.high, inclusive="neither")
        if self.rank:
            kept &= table[summed].where(kept).rank(method="first", ascending=False) == self.rank
        return kept

    def unknown_names(self, table: pd.DataFrame) -> list[str]:
        """A misspelled name has a share of nothing, which would be below any bound."""
        return [
            f"{column} {name}"
            for column, names in self._names.items()
            if column not in _CHOICES
            for name in sorted(set(names) - set(table[column]))
        ]


class ShareTest(Test):
    """`share` joins a table and its column by a dot. `other` is rows, or a percentage."""

    share: str
    of: Rows
    among: Rows | None = None

    @field_validator("share")
    @classmethod
    def _check_sum(cls, name: str, info: "ValidationInfo[Any]") -> str:
        if (tool := info.context["profiler"]) not in _SUMS:
            raise ValueError(
                "a profile is tested, but the figure has none by perf, heaptrack or strace. Give "
                "it a section such as profile: {with: perf, show: functions}."
            )
        if name not in _SUMS[tool]:
            raise ValueError(
                f"{name!r} is no column of {tool} that adds up to a whole."
                f"{did_you_mean(name, _SUMS[tool])} Choose from {', '.join(_SUMS[tool])}."
            )
        return name

    @field_validator(*RELATIONS, mode="plain")
    @classmethod
    def _read_other(cls, entry: object) -> Rows | float:
        return Rows.model_validate(entry) if isinstance(entry, dict) else 100 * read_number(entry)

    @model_validator(mode="after")
    def _check_rows(self) -> Self:
        if not self.is_ratio and self.bound.target > 100:
            raise ValueError(
                f"{self.bound.target:g}% is more than the whole. Give a share such as 0.5 or 50%."
            )
        known = [*_COLUMNS[self.table], "rank"]
        for rows in self.choices:
            if (unknown := rows.model_fields_set - {*known}) or not rows.model_fields_set:
                seen = f"has no field {min(unknown)!r}" if unknown else "is empty"
                raise ValueError(
                    f"a choice of rows of {self.table} {seen}. Choose from {', '.join(known)}."
                )
        return self

    @property
    def table(self) -> str:
        return self.share.partition(".")[0]

    @property
    def column(self) -> str:
        return self.share.partition(".")[2]

    @property
    def choices(self) -> list[Rows]:
        return [each for each in (self.among, self.of, self.other) if isinstance(each, Rows)]
