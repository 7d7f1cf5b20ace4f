"""Checking a user's document against a pydantic model. Import this late: pydantic takes 0.1 s."""

from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails

from headrace._errors import InputError
from headrace._messages import did_you_mean, printable

# pydantic's own words for these name Python's types.
_SHAPES = {
    "dict_type": "a mapping",
    "model_type": "a mapping",
    "list_type": "a list",
    "tuple_type": "a list",
    "string_type": "text",
    "float_type": "a number",
    "float_parsing": "a number",
    "int_type": "a whole number",
    "int_parsing": "a whole number",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
}


class Model(BaseModel):
    """A mapping with known fields. A validator's ValueError is shown as it is, after its place."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_fields(cls, given: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for name in given if isinstance(given, dict) else ():
            if name not in known:
                raise ValueError(
                    f"{name!r} is not known.{did_you_mean(str(name), known)} "
                    f"Choose from {', '.join(known)}."
                )
        return given


_AnyModel = TypeVar("_AnyModel", bound=Model)


def validated(
    model: type[_AnyModel], document: object, source: str = "", context: object = None
) -> _AnyModel:
    """Raise InputError for the first mistake. `source` is its file, or such as "the claim 3"."""
    try:
        return model.model_validate(document, context=context)
    except ValidationError as error:
        raise InputError(f"In {source}: " * bool(source) + _worded(error.errors()[0])) from None


def _worded(error: ErrorDetails) -> str:
    steps = (f"item {step + 1}" if isinstance(step, int) else step for step in error["loc"])
    place = printable(": ".join(step for step in steps if step != "[key]"))
    subject, given = f"`{place}`" if place else "it", error["input"]
    if error["type"] == "value_error":
        return f"under {subject}, " * bool(place) + str(error["ctx"]["error"])
    if error["type"] == "missing":
        return f"{subject} is missing. Add it."
    if error["type"] in _SHAPES:
        return f"{subject} must be {_SHAPES[error['type']]}, but is {given!r:.100}."
    hint = ""
    if error["type"] == "literal_error":
        hint = did_you_mean(str(given), error["ctx"]["expected"].split("'")[1::2])
    return f"{subject} is {given!r:.100}. {error['msg'].replace('Input', 'It', 1)}.{hint}"
