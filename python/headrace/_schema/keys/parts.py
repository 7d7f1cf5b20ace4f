"""The keys that parts declare, and those that choose a part."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from headrace._messages import spell
from headrace._schema import values
from headrace._schema.key import Key, Scope
from headrace._schema.parts import Part, is_source, name_of, parts_of, selected
from headrace._schema.values import Choice, Point, Value


@dataclass(frozen=True)
class NameOrFile(Choice):
    def __call__(self, given: object) -> str:
        if is_source(given):
            return values.text(given)
        try:
            return super().__call__(given)
        except ValueError as error:
            raise ValueError(f"{error} One of your own is a .cpp file.") from None


def descriptions_of(kind: str) -> Mapping[str, str]:
    return {name: part.description for name, part in parts_of(kind).items()}


def part_choice(kind: str) -> NameOrFile:
    return NameOrFile(lambda: descriptions_of(kind))


def is_selected(name: str, point: Point) -> bool:
    return name in map(name_of, selected(point).values())


def keys_of(part: Part, scope: Scope) -> list[Key]:
    """`scope` says when the part is in use."""
    return [
        Key(
            key.name,
            key.read,
            key.help,
            _narrowed(_with_file(scope) if key.read is values.columns else scope, key.conditions),
            is_text=key.read in (values.text, values.columns),
            takes_list=key.read is values.columns,
            for_engine=not key.traits.get("names_input"),
            excludes=key.traits.get("excludes"),
            keeps_work=bool(key.traits.get("keeps_work")),
            # A part's new key starts with the default that does what the part did before.
            implied=None if key.default is None else key.read(key.default),
        )
        for key in part.keys
    ]


def file_key(name: str) -> Key:
    """Return a key of a user's file, whose value is kept as typed until that file is compiled."""
    scope = Scope(f"where the file of {name.partition('.')[0]} is in use")
    return Key(name, values.text_or_number, "", scope, False, is_text=True, is_verbatim=True)


def _with_file(scope: Scope) -> Scope:
    return Scope(
        f"{scope.text}, with input.path", lambda point: scope.test(point) and "input.path" in point
    )


def _narrowed(scope: Scope, conditions: Sequence[tuple[str, Value | None]]) -> Scope:
    clauses = (
        f"without {name}" if value is None else f"with {name}={spell(value)}"
        for name, value in conditions
    )
    return replace(
        scope,
        text=", ".join([scope.text, *clauses]),
        test=lambda point: (
            scope.test(point) and all(point.get(name) == value for name, value in conditions)
        ),
    )
