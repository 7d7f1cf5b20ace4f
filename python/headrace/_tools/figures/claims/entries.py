"""What the entries under a figure's `claims` have in common. Their scalars are all text."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, Self, TypeVar

from pydantic import BeforeValidator, ConfigDict, model_validator

from headrace._schema.validation import Model
from headrace._schema.values import Number

RELATIONS = ("above", "below", "near")
_POSITIVE = Number(1e-12, 1e18)
_Item = TypeVar("_Item")


def as_list(entry: Any) -> list[Any]:
    return entry if isinstance(entry, list) else [entry]


def read_number(given: object) -> float:
    text = str(given).strip()
    try:
        return _POSITIVE(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        raise ValueError(
            f"{text} is not a number above 0. Give one such as 0.5, 2M or 10%."
        ) from None


Several = Annotated[list[_Item], BeforeValidator(as_list)]
Positive = Annotated[float, BeforeValidator(read_number)]


@dataclass(frozen=True)
class Bound:
    """The open range in which a value must lie."""

    relation: str
    target: float
    tolerance: float = 0

    @property
    def low(self) -> float:
        return -math.inf if self.relation == "below" else self.target / (1 + self.tolerance)

    @property
    def high(self) -> float:
        return math.inf if self.relation == "above" else self.target * (1 + self.tolerance)


class Entry(Model):
    """A field that is null counts as left out."""

    model_config = ConfigDict(str_strip_whitespace=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        for name in given.keys() - {field.alias or own for own, field in cls.model_fields.items()}:
            if given[name] == "":
                raise ValueError(f"{name!r} is no field. Put text that has a comma in quotes.")
        return {name: value for name, value in given.items() if value is not None}


class Test(Entry):
    """It relates its `of` to one `other`, which each kind of test reads in its own way."""

    above: Any = None
    below: Any = None
    near: Any = None
    by: Positive = 1
    within: Positive = 0.1

    @model_validator(mode="after")
    def _check_relation(self) -> Self:
        if len(self.model_fields_set.intersection(RELATIONS)) != 1:
            raise ValueError("a test needs one of above, below and near. Give just one.")
        if "within" in self.model_fields_set and self.relation != "near":
            raise ValueError(f"`within` is the tolerance of near. With {self.relation}, use `by`.")
        return self

    @property
    def relation(self) -> str:
        return next(name for name in RELATIONS if name in self.model_fields_set)

    @property
    def other(self) -> Any:
        return getattr(self, self.relation)

    @property
    def is_ratio(self) -> bool:
        """Otherwise `other` is a number, and the bound is on `of` itself."""
        return not isinstance(self.other, float)

    @property
    def bound(self) -> Bound:
        target = self.by * (1 if self.is_ratio else self.other)
        return Bound(self.relation, target, self.within if self.relation == "near" else 0)
