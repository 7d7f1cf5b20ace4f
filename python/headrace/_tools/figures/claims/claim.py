"""A claim as its file states it."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainValidator, ValidationInfo, field_validator, model_validator

from headrace._messages import did_you_mean
from headrace._schema.columns import (
    HOURS_IN_DAY,
    NUMERIC_METRICS,
    SAMPLED,
    THROUGHPUT,
    refuse_as_gate,
)
from headrace._schema.extra_metrics import extra_metric
from headrace._schema.grid import VARIANT
from headrace._schema.overrides import Axes, parse_keywords
from headrace._schema.values import Count
from headrace._tools.figures.claims.entries import (
    RELATIONS,
    Entry,
    Several,
    Test,
    as_list,
    read_number,
)
from headrace._tools.figures.claims.rows import ShareTest


def _keys(entry: object) -> Axes:
    if not isinstance(entry, Mapping):
        raise ValueError(f"{entry!r} must be a mapping such as {{workers: 2}}.")
    keys = parse_keywords(entry, lists_sweep=True)
    if "repeats" in keys:
        raise ValueError("a claim's points have the figure's repeats. Set them there.")
    return keys


def _hours(entry: object) -> tuple[float, float]:
    found = re.fullmatch(r"(\d+(?:\.\d+)?) ?- ?(\d+(?:\.\d+)?)", str(entry))
    if not found or not float(found[1]) < float(found[2]) <= HOURS_IN_DAY:
        raise ValueError(f"{entry} is not a part of a day. Give one such as 15-22.")
    return float(found[1]), float(found[2])


def _cores(given: object) -> int:
    try:
        return Count(1, 100_000)(given)
    except ValueError as error:
        raise ValueError(f"{given} {error}") from None


Keys = Annotated[Axes, PlainValidator(_keys)]
Hours = Annotated[tuple[float, float], PlainValidator(_hours)]
Cores = Annotated[int, PlainValidator(_cores)]


@dataclass(frozen=True)
class Side:
    """`variants` is empty where none is named. `over` has inherited nothing yet."""

    variants: list[str]
    keys: Axes
    best: str | None = None
    over: "Side | None" = None


def _side(entry: object, variants: Collection[str]) -> Side:
    keys = dict(entry) if isinstance(entry, Mapping) else {VARIANT: entry}
    names, best, over = as_list(keys.pop(VARIANT, [])), keys.pop("best", ""), keys.pop("over", None)
    for name in names:
        if not isinstance(name, str) or name not in variants:
            raise ValueError(
                f"{name!r} is not a variant of this figure.{did_you_mean(str(name), variants)} "
                "Name one, or give keys such as {allocator: slab}."
            )
    if not isinstance(best, str):
        raise ValueError(f"best={best!r} is not a key. Give one, as in best: workers.")
    return Side(names, _keys(keys), best or None, None if over is None else _side(over, variants))


class TrialTest(Test):
    """`other` is a list of sides, or a number."""

    of: list[Side]
    metric: str = THROUGHPUT
    per: str | None = None
    hours: Several[Hours] = Field([])
    keys: Keys = Field({}, alias="set")

    @field_validator("of", *RELATIONS, mode="plain")
    @classmethod
    def _read_sides(cls, entry: Any, info: "ValidationInfo[Any]") -> list[Side] | float:
        variants = info.context["variants"]
        may_be_number = info.field_name != "of" and isinstance(entry, str) and entry not in variants
        if may_be_number and re.match(r"[-+.\d]", entry):
            return read_number(entry)
        if entry == []:
            raise ValueError("the list of sides is empty. Name a variant, or give keys.")
        return [_side(each, variants) for each in as_list(entry)]

    @model_validator(mode="after")
    def _check_metrics(self) -> Self:
        known = list(SAMPLED) if self.hours else NUMERIC_METRICS
        kind = "a column that is sampled over time" if self.hours else "a numeric result column"
        for name in [self.metric, *filter(None, [self.per])]:
            refuse_as_gate(name)
            if name not in known and (self.hours or not extra_metric(name)):
                raise ValueError(
                    f"{name!r} is not {kind}.{did_you_mean(name, known)} See `headrace list "
                    "metrics`."
                )
        return self


def kind_of_test(entry: object) -> type[TrialTest] | type[ShareTest]:
    return ShareTest if isinstance(entry, dict) and "share" in entry else TrialTest


# ValidationInfo is quoted throughout, since older versions of pydantic give it no parameter.
def _test(entry: object, info: "ValidationInfo[Any]") -> Test:
    return kind_of_test(entry).model_validate(entry, context=info.context)


_Tests = Several[Annotated[TrialTest | ShareTest, PlainValidator(_test)]]


class Premise(Entry):
    """What must be so for a claim to be about these trials."""

    text: str
    cores: Cores = 1
    tests: _Tests = Field([])

    @model_validator(mode="after")
    def _check_whole(self) -> Self:
        if not (self.cores > 1 or self.tests):
            raise ValueError("a premise needs `cores` or `tests`.")
        return self


class Check(Entry):
    """A way to test a claim with so many cores."""

    cores: Cores = 2
    keys: Keys = Field({}, alias="set")
    premises: Several[Premise] = Field([])
    tests: _Tests = Field([])


class Claim(Check):
    """It is its own full check."""

    text: str = ""
    paper: str = ""
    cores: Cores = 1
    reduced: Check | None = None
    absent: str = ""
    predict: bool = True
    marks: Several[Literal["stand-in", "calibration"]] = Field([])

    @model_validator(mode="after")
    def _check_whole(self) -> Self:
        if not self.text or not (self.tests or self.absent):
            raise ValueError("A claim needs its `text`, and `tests` or the reason in `absent`.")
        return self
