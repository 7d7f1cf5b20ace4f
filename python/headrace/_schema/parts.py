"""What the parts say of themselves: workloads, allocators, queues, wait policies and runtimes."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from headrace import _core
from headrace._schema import values
from headrace._schema.values import Count, ExactTime, Number, Point, Seconds, Value

SOURCE_SUFFIXES = (".cpp", ".cc", ".cxx")
# The keys that may name a user's file of a part, each with that part's kind.
SELECTORS = {
    "wait": "wait",
    "trace.capacity_of": "wait",
    "allocator": "allocator",
    "external_allocator": "allocator",
    "channel.queue": "queue",
}


@dataclass(frozen=True)
class DeclaredKey:
    """`default` is as a user would type it. A condition's None means that its key is not set."""

    name: str
    read: Callable[[object], Value]
    help: str
    default: Value | None
    conditions: Sequence[tuple[str, Value | None]]
    traits: Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Part:
    """`defaults` are those of its own keys and of others. `columns` are Metrics, with `after`."""

    kind: str
    name: str
    description: str
    keys: Sequence[DeclaredKey]
    columns: Sequence[Mapping[str, Any]]
    traits: Mapping[str, Any]
    defaults: Mapping[str, Value]
    ignored_keys: Sequence[str]


@dataclass(frozen=True)
class ApplicationFile:
    """A user's, once compiled. `describe` is the engine's `describe_trial`, in another process."""

    part: Part
    describe: Callable[[Mapping[str, Any]], dict[str, Any]]


# By their paths as typed. Any other file in `workload` is a kernel.
APPLICATION_FILES: dict[str, ApplicationFile] = {}


def read_part(declared: Mapping[str, Any]) -> Part:
    """Read a declaration as the engine gives it."""
    names = {key["name"]: f"{declared['name']}.{key['name']}" for key in declared["keys"]}
    keys = [_read_key(key, names) for key in declared["keys"]]
    own = {key.name: key.default for key in keys if key.default is not None}
    return Part(**{**declared, "keys": keys, "defaults": declared["defaults"] | own})


def _read_key(key: Mapping[str, Any], full_names: Mapping[str, str]) -> DeclaredKey:
    least, most, default = key["least"], key["most"], key["default"]
    read: Callable[[object], Value]
    match key["type"]:
        case "count":
            read = Count(least, most)
        case "number":
            read, default = Number(_plain(least), _plain(most)), _plain(default)
        case "time":
            read = Seconds(least == 0, time_text(least), time_text(most))
            default = None if default is None else time_text(default)
        case "choice":
            read = values.one_of(**dict.fromkeys(key["choices"], ""))
        case "text" if key["traits"].get("names_value_columns"):
            read = values.columns
        case other:
            read = values.flag if other == "flag" else values.text
    conditions = [(full_names.get(name, name), value) for name, value in key["conditions"]]
    return DeclaredKey(
        full_names[key["name"]], read, key["help"], default, conditions, key["traits"]
    )


def _plain(number: Any) -> Any:
    return int(number) if isinstance(number, float) and number.is_integer() else number


def time_text(nanoseconds: int) -> str:
    return ExactTime("0s", "36500d")(f"{nanoseconds}ns")


@functools.cache
def parts_of(kind: str) -> dict[str, Part]:
    """Return the built-in parts of a kind by their names, in the order of listing."""
    return {each["name"]: read_part(each) for each in _core.parts() if each["kind"] == kind}


def with_trait(kind: str, trait: str) -> list[str]:
    return [name for name, part in parts_of(kind).items() if part.traits.get(trait)]


def without_traits(kind: str, *traits: str) -> list[str]:
    return [name for name, part in parts_of(kind).items() if not any(map(part.traits.get, traits))]


def selectable_parts() -> list[Part]:
    return [part for kind in dict.fromkeys(SELECTORS.values()) for part in parts_of(kind).values()]


def is_source(value: object) -> bool:
    return str(value).lower().endswith(SOURCE_SUFFIXES)


def name_of(value: str) -> str:
    """Return the name under which a part's keys stand."""
    return PurePath(value).stem if is_source(value) else value


def split_on_top(allocator: str) -> tuple[str, str]:
    """Split NAME+MALLOC. A file's own path may hold a plus, as in c++/mine.cpp."""
    pluses = [at for at, character in enumerate(allocator) if character == "+"]
    ends = [at for at in [*pluses, len(allocator)] if is_source(allocator[:at])]
    end = min(ends or pluses or [len(allocator)])
    return allocator[:end], allocator[end + 1 :]


def selected(point: Point, kind: str | None = None) -> dict[str, str]:
    """Return each name or file that stands for a part in `point`, by the key that gives it."""
    given = {
        key: str(point[key])
        for key, its_kind in SELECTORS.items()
        if point.get(key) is not None and kind in (None, its_kind)
    }
    if "allocator" in given:
        given["allocator"] = split_on_top(given["allocator"])[0]
    return given


def is_key_of(name: str, kind: str, point: Point) -> bool:
    """Whether `name` is a key of a built-in part of that kind, or of a file's in `point`."""
    group, dot, _ = name.partition(".")
    files = selected(point, kind).values()
    return bool(dot) and (group in parts_of(kind) or group in map(name_of, files))
