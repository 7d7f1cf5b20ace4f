"""The keys that set a variable for a trial's process."""

import re

from headrace._errors import InputError
from headrace._schema import values
from headrace._schema.key import Key
from headrace._schema.values import Point

ENV = "env."
VARIABLE_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)


def variable_key(name: str) -> Key:
    if name == f"{ENV}LD_PRELOAD":
        raise InputError(f"{name} would change the malloc unproved. Give allocator=PATH.so.")
    return named_text_key(
        name, "A variable for the trial, or a program's --prepare too; null leaves it as it is."
    )


def named_text_key(name: str, help: str) -> Key:
    """Return a key of the form GROUP.NAME, whose value is passed on as it was typed."""
    group, _, member = name.partition(".")
    if not VARIABLE_NAME.fullmatch(member):
        raise InputError(
            f"{name!r} needs a name of letters, digits and _ after the dot: {group}.SIZE=1,2."
        )
    return Key(name, values.text_or_number, help, for_engine=False, is_text=True, is_verbatim=True)


def variables_of(point: Point) -> dict[str, str]:
    return {
        name.removeprefix(ENV): str(value) for name, value in point.items() if name.startswith(ENV)
    }
