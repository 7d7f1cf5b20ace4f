"""The columns of the result that aggregate values."""

import numbers
import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

from headrace._errors import InputError
from headrace._messages import did_you_mean
from headrace._schema.windows import AGGREGATES

BOUNDS_AND_ROWS = ("start", "end", "rows")
# The aggregates that only a named result can have, and what each needs besides its column.
WITH_ARGUMENT = {"quantile": "a number from 0 to 1", "weighted_mean": "the column of weights"}
NAMED_AGGREGATES = (*AGGREGATES, *WITH_ARGUMENT)
# These have no summary of a part of a window.
FROM_ALL_ROWS = ("median", "quantile")


@dataclass(frozen=True)
class Statistic:
    """`columns` are as the user named them, and once read, their places among those of values."""

    name: str
    aggregate: Any
    columns: tuple[Any, ...]
    level: float = 0.0


def named_statistic(name: object, given: object) -> Statistic:
    """Read (column, aggregate), or those two and the aggregate's argument."""
    if not isinstance(name, str) or not re.fullmatch("[^\ud800-\udfff]+", name):
        raise InputError(f"A result is named {name!r}. Give it a name of valid text.")
    subject = f"The result {name!r}"
    if name in BOUNDS_AND_ROWS:
        raise InputError(f"{subject} has the name of a column that every result has. Rename it.")
    if not isinstance(given, tuple | list) or len(given) < 2:
        raise InputError(
            f"{subject} is {given!r:.100}. Give a column and an aggregate, as in ('price', 'max')."
        )
    column, aggregate, *arguments = given
    is_name = isinstance(aggregate, str)
    if not (aggregate in NAMED_AGGREGATES if is_name else callable(aggregate)):
        raise InputError(
            f"{subject} asks for {aggregate!r:.100}, which is not known."
            f"{did_you_mean(str(aggregate), NAMED_AGGREGATES)} "
            f"Choose from {', '.join(NAMED_AGGREGATES)}."
        )
    needed = WITH_ARGUMENT.get(aggregate) if is_name else None
    if len(arguments) != bool(needed) or (aggregate == "quantile" and not _is_level(*arguments)):
        raise InputError(
            f"{subject} has {', '.join(map(repr, arguments)) or 'nothing':.100} after its "
            f"aggregate. Give {needed or 'nothing'} there."
        )
    if aggregate == "quantile":
        return Statistic(name, aggregate, (column,), float(*arguments))
    return Statistic(name, aggregate, (column, *arguments))


def listed_statistics(aggregates: Sequence[Any], columns: Sequence[Hashable]) -> list[Statistic]:
    """Each built-in aggregate of each column, and then each function of them all.

    `columns` are the names of a list of them; there are none for one that stands alone.
    """
    stems = [f"{_as_text(name)}_" for name in columns] or [""]
    for stem in stems:
        if stems.count(stem) > 1:
            raise InputError(
                f"Two value columns would both give results named {stem}*. Rename one."
            )
    statistics = [
        Statistic(stem + aggregate, aggregate, (place,))
        for place, stem in enumerate(stems)
        for aggregate in aggregates
        if not callable(aggregate)
    ]
    for function in filter(callable, aggregates):
        stem, taken = name_of(function), [*BOUNDS_AND_ROWS, *(each.name for each in statistics)]
        names_to_try = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
        name = next(name for name in names_to_try if name not in taken)
        statistics.append(Statistic(name, function, tuple(range(len(stems)))))
    return statistics


def name_of(function: Callable[..., Any]) -> str:
    name = getattr(getattr(function, "func", function), "__name__", "")  # `func` of a partial
    return name if isinstance(name, str) and name.isidentifier() else "function"


def _is_level(given: Any) -> bool:
    is_number = isinstance(given, numbers.Real) and not isinstance(given, bool)
    return bool(is_number and 0 <= given <= 1)


def _as_text(name: Hashable) -> str:
    return "_".join(map(str, name)) if isinstance(name, tuple) else str(name)
