"""Users' files of parts: their names, and the keys that stand under those."""

import re
from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import cast

from headrace._errors import InputError
from headrace._messages import did_you_mean
from headrace._schema import values
from headrace._schema.allocators import MALLOCS
from headrace._schema.key import ALWAYS, Key
from headrace._schema.keys import GROUPS, is_file_key, unknown_key
from headrace._schema.keys.parts import keys_of
from headrace._schema.parts import (
    Part,
    is_source,
    name_of,
    parts_of,
    selectable_parts,
    selected,
    time_text,
)
from headrace._schema.values import Point, Seconds, Value

# The declarations of users' files, by their paths as typed.
Declarations = Mapping[str, Part]
UNDECLARED: Declarations = MappingProxyType({})

_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)


def check_stem(file: str) -> None:
    stem = name_of(file)
    if not _NAME.fullmatch(stem):
        problem = "must be of letters, digits and _, and not start with a digit"
    elif stem in GROUPS or stem in MALLOCS or stem in (part.name for part in selectable_parts()):
        problem = f"is taken: headrace has a part or a key named {stem}"
    else:
        return
    usable = "my_" + re.sub(r"\W", "_", stem, flags=re.ASCII)
    raise InputError(
        f"A file's keys stand under its name, and that of {file} {problem}. Name it {usable}.cpp."
    )


def check_stems(files: Iterable[str]) -> None:
    first: dict[str, str] = {}
    for file in files:
        check_stem(file)
        if (other := first.setdefault(name_of(file), file)) != file:
            raise InputError(
                f"{other} and {file} would both have their keys under {name_of(file)}. Rename "
                "one, or spell the path of one file in one way."
            )


def check_declaration(part: Part) -> None:
    """Raises ValueError with what is wrong with it."""
    names = [key.name for key in part.keys]
    for key in part.keys:
        if names.count(key.name) > 1 or not _NAME.fullmatch(key.name.partition(".")[2]):
            raise ValueError(
                f"its key {key.name} needs a name of its own, of letters, digits and _"
            )
        try:
            if key.default is not None:
                key.read(key.default)
        except ValueError as error:
            raise ValueError(f"its default {key.name}={key.default} {error}".rstrip(".")) from None
    relatives = parts_of(part.kind).values()
    traits = sorted({trait for other in relatives for trait in other.traits})
    for trait in sorted(part.traits.keys() - traits):
        raise ValueError(f"{trait!r} is not one of the traits {', '.join(traits)}")
    is_workload = part.kind == "workload"
    if is_workload and part.traits.get("kind") != "application":
        raise ValueError("it builds nothing; call part.builds(your_function)")
    if (
        part.ignored_keys
        or (part.defaults.keys() - names and not is_workload)
        or any(all(column not in other.columns for other in relatives) for column in part.columns)
    ):
        raise ValueError(
            "a file adds columns only by part.counter, and changes no key that is not its own"
        )


def check_file_key(name: str, files: Iterable[str], declared: Declarations) -> None:
    """Refuse a key that none of `files` has. One with no declaration may have any."""
    by_stem = {name_of(file): declared.get(file) for file in files}
    if (stem := name.partition(".")[0]) not in by_stem:
        raise unknown_key(name)
    if (part := by_stem[stem]) and name not in (known := [key.name for key in part.keys]):
        raise InputError(
            f"{name!r} is not a key.{did_you_mean(name, known)} The file of {stem} declares "
            f"{', '.join(known) or 'none'}."
        )


def files_in_use(point: Point) -> list[str]:
    """Return the files whose keys apply. A trace's capacity is measured with the defaults."""
    chosen = selected(point | {"trace.capacity_of": None})
    return list(filter(is_source, [str(point["workload"]), *chosen.values()]))


def with_file_keys(point: Point, given: Point, declared: Declarations) -> Point:
    """Add the keys of the files in `point`: as declared, or else as they were `given`."""
    own: Point = {}
    for file in files_in_use(point):
        typed = {name: each for name, each in given.items() if name.startswith(f"{name_of(file)}.")}
        if part := declared.get(file):
            spelt = {**part.defaults, **typed}
            keys = [key for key in keys_of(part, ALWAYS) if key.name in spelt]
            read = {key.name: _stored(key, spelt[key.name]) for key in keys}
            typed = {key.name: read[key.name] for key in keys if key.applies.test(point | read)}
        own |= typed
    return point | {name: own[name] for name in sorted(own) if is_file_key(name)}


def _stored(key: Key, given: object) -> Value | None:
    """A time keeps its unit, since a run is shown without the file that declares the key."""
    value = key.parse(values.word(given))
    return time_text(round(cast(float, value) * 1e9)) if isinstance(key.read, Seconds) else value
