"""What the user asked for, and the checks that need no data."""

import numbers
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from headrace._errors import InputError
from headrace._messages import did_you_mean
from headrace._schema.patterns import PATTERNS, WORKERS
from headrace._schema.read_options import ReadOptions, Spell, check_options, spell_as_keyword
from headrace._schema.windows import AGGREGATES
from headrace._windows.amounts import SECONDS_IN, Amount, parse_amount
from headrace._windows.statistics import WITH_ARGUMENT, Statistic, named_statistic

_LONGEST_COUNT = 2**62


@dataclass(frozen=True)
class Request:
    """The arguments of `windows`, as given. `spell` words them for Python or the command line."""

    length: Any = None
    slide: Any = None
    gap: Any = None
    key: Any = None
    time: Any = None
    value: Any = None
    aggregate: Any = "mean"
    pattern: str = "auto"
    workers: int | None = None
    lateness: Any = None
    partial: bool = False
    origin: Any = None
    time_unit: str | None = None
    missing_time: str = "error"
    time_zone: str | None = None
    spell: Spell = spell_as_keyword
    named: list[Statistic] = field(default_factory=list, init=False, compare=False)
    _amounts: dict[str, Amount] = field(default_factory=dict, init=False, compare=False)

    def __post_init__(self) -> None:
        self._check_kind_of_windows()
        self._check_aggregates()
        self._check_choice("pattern", self.pattern, ("auto", *PATTERNS))
        self._check_choice("missing_time", self.missing_time, ("error", "drop"))
        if self.time_unit is not None:
            self._check_choice("time_unit", self.time_unit, tuple(SECONDS_IN))
        zone = check_options(ReadOptions(time_zone=self.time_zone), self.spell).time_zone
        object.__setattr__(self, "time_zone", zone)
        if not isinstance(self.partial, bool | np.bool_):
            raise self.refusal("partial", "is not a flag. Give True or False.")
        self._check_workers()
        for name in ("length", "slide"):
            if self.amount(name).number <= 0:
                raise self.refusal(name, "is not above zero. Give a positive amount.")
        if self.time is None:
            self._check_count_windows()
        elif self.lateness is not None and self.amount("lateness").number < 0:
            raise self.refusal("lateness", "is negative. Give 0 or more, or leave it out.")

    @property
    def aggregates(self) -> list[str]:
        """The names of the built-in ones."""
        return [each for each in self.aggregate if not callable(each)]

    @property
    def functions(self) -> list[Callable[..., Any]]:
        return list(filter(callable, self.aggregate))

    def amount(self, name: str) -> Amount:
        """Read `length`, `slide`, `gap`, `lateness` or `origin`."""
        name = self._standing_for(name)
        amount = self._amounts.get(name) or parse_amount(
            getattr(self, name), counts=self.time is None
        )
        if amount is not None:
            return self._amounts.setdefault(name, amount)
        if self.time is None:
            raise self.refusal(name, "is not a number of rows. Give one such as 100 or 10k.")
        raise self.refusal(
            name,
            "is neither a number nor a fixed duration. Give one such as 500 or 10ms, in ns, us, "
            "ms, s, min, h or d.",
        )

    def shown(self, name: str) -> str:
        given = self._standing_for(name)
        return self.option(name if self.gap is None else given, getattr(self, given))

    def option(self, name: str, given: object) -> str:
        """Spell an argument as this user would type it."""
        quoted = isinstance(given, str) and self.spell is spell_as_keyword
        return f"{self.spell(name)}{repr(given) if quoted else given}"

    def refusal(self, name: str, problem: str) -> InputError:
        return InputError(f"{self.shown(name)} {problem}")

    def _standing_for(self, name: str) -> str:
        """The slide defaults to the length, and a session's gap serves as both."""
        if name not in ("length", "slide") or getattr(self, name) is not None:
            return name
        return "length" if self.gap is None else "gap"

    def _check_kind_of_windows(self) -> None:
        if self.gap is None:
            if self.length is None:
                raise InputError(
                    f"The windows have no size. Give {self.spell('length')}LENGTH, or "
                    f"{self.spell('gap')}TIME for sessions."
                )
            return
        if self.time is None:
            raise self.refusal(
                "gap", f"needs times. Name their column with {self.spell('time')}COLUMN."
            )
        for name in ("length", "slide", "origin"):
            if getattr(self, name) is not None:
                raise self.refusal(
                    name,
                    f"is not for sessions, whose bounds follow from the rows and "
                    f"{self.shown('gap')}. Leave out one of the two.",
                )

    def _check_choice(self, name: str, given: object, known: Sequence[str]) -> None:
        if not isinstance(given, str) or given not in known:
            raise InputError(
                f"{self.option(name, given)} is not known.{did_you_mean(str(given), known)} "
                f"Choose from {', '.join(known)}."
            )

    def _check_aggregates(self) -> None:
        several = isinstance(self.aggregate, Iterable) and not isinstance(self.aggregate, str)
        names = list(self.aggregate) if several else [self.aggregate]
        if isinstance(self.aggregate, Mapping):
            self.named.extend(named_statistic(*each) for each in self.aggregate.items())
            names = [each.aggregate for each in self.named]
        object.__setattr__(self, "aggregate", names)  # A generator can be read only once.
        if not names:
            raise self.refusal("aggregate", f"is empty. Choose from {', '.join(AGGREGATES)}.")
        if self.named and self.value is not None:
            raise self.refusal(
                "value", "has no use, as each result names its column. Leave it out."
            )
        for name in () if self.named else self.aggregates:
            if isinstance(name, str) and name in WITH_ARGUMENT:
                example = "{{'NAME': (COLUMN, '{}', X)}}"
                form = example if self.spell is spell_as_keyword else "NAME=COLUMN:{}:X"
                raise InputError(
                    f"{self.option('aggregate', name)} needs {WITH_ARGUMENT[name]}. Give that as "
                    f"X in {self.spell('aggregate')}{form.format(name)}."
                )
            self._check_choice("aggregate", name, AGGREGATES)
            if names.count(name) > 1:
                raise InputError(f"{self.option('aggregate', name)} is given twice. Give it once.")

    def _check_workers(self) -> None:
        workers = self.workers
        whole = isinstance(workers, numbers.Integral) and not isinstance(workers, bool)
        if workers is not None and not (whole and 1 <= workers <= WORKERS.most):
            raise self.refusal(
                "workers", f"is out of range. Give a whole number from 1 to {WORKERS.most}."
            )

    def _check_count_windows(self) -> None:
        give_time = f"Name the time column with {self.spell('time')}COLUMN"
        for name in ("length", "slide"):
            rows = self.amount(name)
            if rows.in_seconds:
                raise self.refusal(
                    name, f"is a duration, but these are count windows. {give_time}."
                )
            if rows.number.denominator != 1 or rows.number > _LONGEST_COUNT:
                raise self.refusal(
                    name, "is not a number of rows. Give a whole number from 1 to 2^62."
                )
        for name in ("lateness", "origin", "time_unit", "time_zone"):
            if getattr(self, name) is not None:
                raise self.refusal(name, f"is for time windows. {give_time}, or leave it out.")
