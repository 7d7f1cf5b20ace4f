"""`${key}` in the values of an experiment's file: another key's value at the same point.

Only a `Reference` is ever filled in, and only the reader of those files makes one. So text from
anywhere else stays text, as does the value that is put in.
"""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from headrace._errors import InputError
from headrace._messages import printable, spell, warn
from headrace._schema.keys import find_key
from headrace._schema.part_files import Declarations
from headrace._schema.values import Point, Seconds, Value

# As in OmegaConf, a backslash escapes `${`, and before that also another backslash.
_PLACE = re.compile(r"(\\*)\$\{(?: *([\w.]+) *\})?")


class Reference(str):
    """A value as its file has it, with at least one `${key}`."""


class _CycleError(InputError):
    pass


def holds_reference(value: object) -> bool:
    items = value if isinstance(value, list | tuple) else [value]
    return any(isinstance(item, Reference) for item in items)


def with_references(section: Any) -> Any:
    """Mark the references in what YAML gave, and undo the escapes in all other text."""
    return _each_text(section, _read)


def escaped(section: Any) -> Any:
    """Return what `with_references` turns into `section`."""
    return _each_text(
        section,
        lambda text: (
            str(text) if isinstance(text, Reference) else re.sub(r"(\\*)\$\{", r"\1\1\\${", text)
        ),
    )


def _each_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {name: _each_text(each, change) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_each_text(each, change) for each in value)
    return change(value) if isinstance(value, str) else value


def _read(text: str) -> str:
    names = [name for slashes, name in _PLACE.findall(text) if len(slashes) % 2 == 0]
    if not all(names):
        warn(printable(f"In {text}, only ${{KEY}} is filled in. To keep the rest, write \\${{."))
    return Reference(text) if any(names) else _filled(text, str)


def _filled(text: str, text_of: Callable[[str], str]) -> str:
    def replacement(place: re.Match[str]) -> str:
        kept, is_escaped = divmod(len(place[1]), 2)
        rest = place[0].lstrip("\\") if is_escaped or not place[2] else text_of(place[2])
        return "\\" * kept + rest

    return _PLACE.sub(replacement, text)


class Lookup:
    """The values of the keys at one point. `links` has the key that each follower takes."""

    def __init__(self, given: Point, links: Mapping[str, str], declared: Declarations) -> None:
        self._given, self._links, self._declared = given, links, declared

    def point(self) -> Point:
        return {name: self._value(name, ()) for name in [*self._links, *self._given]}

    def _value(self, name: str, askers: tuple[str, ...]) -> Value | None:
        path = (*askers, name)
        if name in askers:
            raise _CycleError(
                f"Keys refer to each other in a cycle: {' -> '.join(path[path.index(name) :])}. "
                "Give one of them a value of its own."
            )
        if name not in self._given and name in self._links:
            return find_key(name).parse(self._value(self._links[name], path))
        if not holds_reference(given := self._given.get(name)):
            return given
        if isinstance(given, tuple):
            return find_key(name).parse([self._replaced(each, path) for each in given])
        return find_key(name).parse(self._replaced(given, path))

    def _replaced(self, text: object, path: tuple[str, ...]) -> object:
        if not isinstance(text, Reference):
            return text
        if (whole := _PLACE.fullmatch(text)) and not whole[1]:
            return self._target(whole[2], path)
        return _filled(text, lambda name: spell(self._target(name, path)))

    def _target(self, typed: str, path: tuple[str, ...]) -> Value:
        name = re.sub(r"^(set|sweep)\.", "", typed.lstrip("."))
        if dots := len(typed) - len(typed.lstrip(".")):  # Relative to the key that asks.
            name = ".".join([*path[-1].split(".")[:-dots], name])
        try:
            key = find_key(name)
        except InputError as error:
            raise InputError(f"{path[-1]} refers to ${{{typed}}}, but {error}") from None
        value = self._value(name, path)
        if value is None and (value := self._default(name, (*path, name))) is None:
            raise InputError(f"{path[-1]} refers to ${{{typed}}}, which has no value. Set {name}.")
        if isinstance(value, float):  # Without its unit, a time would pass for a count.
            return repr(value).removesuffix(".0") + "s" * isinstance(key.read, Seconds)
        return value

    def _default(self, name: str, path: tuple[str, ...]) -> Value | None:
        from headrace._schema.point import CONDITIONAL_DEFAULTS, defaults_of, resolve

        for part in self._declared.values():
            if name in part.defaults:
                return part.defaults[name]
        workload = None if name == "workload" else self._value("workload", path)
        defaults = defaults_of(None if workload is None else str(workload))
        if name in defaults and name not in CONDITIONAL_DEFAULTS:
            return defaults[name]
        # This default gives way to other keys: to those that do not themselves wait for it.
        known: Point = {}
        for other in [*self._links, *self._given]:
            with suppress(_CycleError):
                known[other] = self._value(other, path)
        return resolve(known).get(name)
