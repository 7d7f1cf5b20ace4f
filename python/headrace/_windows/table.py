"""What every kind of input offers, and which of its columns a request means."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from headrace._errors import InputError
from headrace._io.tables.table import Role, listed
from headrace._messages import did_you_mean
from headrace._windows.request import Request
from headrace._windows.statistics import Statistic, listed_statistics


@dataclass(frozen=True)
class Column:
    """`cells` are a NumPy array, a pandas extension array or an Arrow chunked array."""

    name: Hashable
    cells: Any
    offsets_differ: bool = False

    def __str__(self) -> str:
        return f"column {self.name!r}"

    @property
    def type_name(self) -> str:
        return str(self.cells.dtype if hasattr(self.cells, "dtype") else self.cells.type)


class Table(ABC):
    """Columns by position. Those of an index follow the others, and are never chosen unasked."""

    notes: Sequence[str] = ()

    def __init__(self, names: Sequence[Hashable], index_names: Sequence[Hashable] = ()) -> None:
        self.own_columns = len(names)
        self.names = [*names, *index_names]

    @abstractmethod
    def read(self, wanted: Sequence[tuple[int, Role]]) -> list[Column]: ...

    @abstractmethod
    def holds_numbers(self, position: int) -> bool: ...

    def locate(self, row: int) -> str:
        return f"row {row} (counting from 0)"

    def find(self, name: Any) -> int:
        if not isinstance(name, Hashable):
            raise InputError(
                f"A column is given as a {type(name).__name__}, but only its name will do. "
                f"The columns are: {listed(self.names)}."
            )
        found = [position for position, own in enumerate(self.names) if _same(own, name)]
        if not found:
            raise InputError(
                f"The data has no column {name!r}.{did_you_mean(str(name), map(str, self.names))} "
                f"Its columns are: {listed(self.names)}."
            )
        if len(found) > 1 and found[1] < self.own_columns:
            raise InputError(
                f"The data has {len(found)} columns named {name!r}, so it is not clear which is "
                "meant. Rename or drop the others."
            )
        return found[0]


@dataclass(frozen=True)
class Selection:
    """The columns of a request. Without `values`, rows are only counted."""

    keys: list[Column]
    time: Column | None
    values: list[Column]
    statistics: list[Statistic]
    rows: int


def select(table: Table, request: Request) -> Selection:
    keys = _find_all(table, request, "key")
    time = [] if request.time is None else [table.find(request.time)]
    of_named = [list(map(table.find, each.columns)) for each in request.named]
    if request.named:
        values = list(dict.fromkeys(position for own in of_named for position in own))
    elif request.value is None:
        values = _default_value(table, request, {*keys, *time})
    elif not (values := _find_all(table, request, "value")):
        raise request.refusal("value", f"is empty. Choose from {listed(table.names)}.")
    roles: dict[Role, list[int]] = {"key": keys, "time": time, "value": values}
    wanted = [(position, role) for role, positions in roles.items() for position in positions]
    columns = table.read(wanted or [(0, "key")])
    rows = len(columns[0].cells)
    for column in columns:
        if len(column.cells) != rows:
            raise InputError(
                f"The {columns[0]} has {rows:,} rows, but the {column} has {len(column.cells):,}. "
                "Give columns of one length."
            )
    of_values = columns[len(keys) + len(time) : len(wanted)]
    statistics = [
        replace(each, columns=tuple(map(values.index, own)))
        for each, own in zip(request.named, of_named, strict=True)
    ]
    stems = [column.name for column in of_values] if _is_list(table, request.value) else []
    return Selection(
        keys=columns[: len(keys)],
        time=columns[len(keys)] if time else None,
        values=of_values,
        statistics=statistics or listed_statistics(request.aggregate, stems),
        rows=rows,
    )


def _same(name: Hashable, other: Hashable) -> bool:
    # A dict compares hashes first, and so never asks pd.NA or a NumPy number to equal a tuple.
    return other in {name: None}


def _is_list(table: Table, given: object) -> bool:
    if isinstance(given, tuple):  # It may be one name, under a MultiIndex.
        return not any(isinstance(name, tuple) and name == given for name in table.names)
    return isinstance(given, Iterable) and not isinstance(given, str | bytes | pd.Series)


def _find_all(table: Table, request: Request, argument: str) -> list[int]:
    given = getattr(request, argument)
    if given is None:
        return []
    positions: list[int] = []
    for name in given if _is_list(table, given) else [given]:
        if (position := table.find(name)) in positions:
            raise InputError(f"{request.option(argument, name)} is given twice. Give it once.")
        positions.append(position)
    return positions


def _default_value(table: Table, request: Request, taken: set[int]) -> list[int]:
    others = [position for position in range(table.own_columns) if position not in taken]
    numeric = [position for position in others if table.holds_numbers(position)]
    if len(numeric) == 1:
        return numeric
    if request.aggregate == ["count"] and table.names:
        return []
    if len(others) == 1:
        return others  # Reading it will say what is wrong with it.
    give_value = f"Name the one to aggregate with {request.spell('value')}COLUMN"
    if numeric:
        names = listed([table.names[position] for position in numeric])
        raise InputError(f"Several columns hold numbers: {names}. {give_value}.")
    raise InputError(
        f"No column besides the key and the time holds numbers. {give_value}, or give "
        f"{request.option('aggregate', 'count')}. The columns are: {listed(table.names)}."
    )
