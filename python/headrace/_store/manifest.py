"""The manifest of a run: what was asked, of which build, on which machine."""

import functools
import json
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar, cast

from headrace._errors import InputError
from headrace._files import write_atomically
from headrace._schema.values import Point, Value

# A reader ignores fields that it does not know, so only a change of meaning needs a new number.
FORMAT = 1
MANIFEST = "manifest.json"
# What reading a stored document raises if that is not as it was written.
DAMAGE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)

_Record = TypeVar("_Record")


@dataclass(frozen=True)
class Manifest:
    created: str
    machine: dict[str, Any]
    build: dict[str, Any]
    inputs: dict[str, str]
    experiment: dict[str, Any]
    axes: dict[str, list[Any]]
    variant_keys: list[str]
    points: list[dict[str, Any]]  # Each is a Point, which `point_from_json` checks.
    first_added: int | None = None  # The first of the points that the run last grew by.
    spent_s: float = 0  # What its rounds took while it had a precision or a budget.


def timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def point_from_json(keys: dict[str, Any]) -> Point:
    """JSON turns a tuple of columns into a list, which could not be hashed."""
    return {
        name: value if type(value) in (str, bool, float) else _stored_value(value)
        for name, value in keys.items()
    }


def _stored_value(value: object) -> Value | None:
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return tuple(value)
    if value is None or (isinstance(value, int) and abs(value) < 2**63):
        return value
    raise TypeError(value)


def write_manifest(folder: Path, manifest: Manifest) -> None:
    document = {"format": FORMAT, **asdict(manifest)}
    write_atomically(folder / MANIFEST, json.dumps(document, indent=1) + "\n")


def update_manifest(folder: Path, **changes: Any) -> None:
    write_manifest(folder, replace(read_manifest(folder), **changes))


@functools.cache
def _validator_of(kind: type) -> Callable[[object], Any]:
    from pydantic import TypeAdapter

    return TypeAdapter(kind).validate_python


@contextmanager
def reading(path: Path, kind: type[_Record], remedy: str) -> Iterator[_Record]:
    """Yield a stored document. What the caller's own checks of it raise also counts as damage."""
    try:
        document = json.loads(path.read_bytes())
        if document["format"] > FORMAT:
            raise InputError(
                f"{path.parent} is in format {document['format']}, and this headrace reads up to "
                f"format {FORMAT}. Upgrade headrace."
            )
        yield _validator_of(cast(type, kind))(document)
    except (FileNotFoundError, NotADirectoryError):
        seen = f"has no {path.name}" if path.parent.is_dir() else "is not a folder"
        inner = max(path.parent.glob(f"*/{path.name}"), default=None)
        example = f", such as {inner.parent}" if inner else ""
        raise InputError(
            f"{path.parent} {seen}, so it is not a run. Give a sweep's folder{example}."
        ) from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except InputError:
        raise
    except DAMAGE:
        raise InputError(f"{path} is damaged, or is not a file of headrace. {remedy}") from None


def read_manifest(folder: Path) -> Manifest:
    with reading(folder / MANIFEST, Manifest, "Restore it from a copy.") as manifest:
        if {type(point["repeats"]) for point in manifest.points} != {int}:
            raise TypeError("points")
        if not isinstance(manifest.experiment.get("set", {}), dict):
            raise TypeError("set")
        if not 0 <= manifest.spent_s < math.inf:
            raise ValueError(manifest.spent_s)
        for values in manifest.axes.values():
            point_from_json({str(place): value for place, value in enumerate(values)})
        return replace(manifest, points=list(map(point_from_json, manifest.points)))
