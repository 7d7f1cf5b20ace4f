"""The manifest of a run: what was asked, of which build, on which machine."""

import json
from dataclasses import asdict, dataclass, fields
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, get_origin

from headrace._errors import InputError
from headrace._files import write_atomically
from headrace._schema.values import Point, Value

# A reader ignores fields that it does not know, so only a change of meaning needs a new number.
FORMAT = 1
MANIFEST = "manifest.json"
# What reading a stored document raises if that is not as it was written.
DAMAGE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


@dataclass(frozen=True)
class Manifest:
    created: str
    machine: dict[str, Any]
    build: dict[str, Any]
    inputs: dict[str, str]
    experiment: dict[str, Any]
    axes: dict[str, list[Any]]
    variant_keys: list[str]
    points: list[Point]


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


def read_document(path: Path) -> dict[str, Any]:
    document: dict[str, Any] = json.loads(path.read_bytes())
    if document["format"] > FORMAT:
        raise InputError(
            f"{path.parent} is in format {document['format']}, and this headrace reads up to "
            f"format {FORMAT}. Upgrade headrace."
        )
    return document


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    try:
        return _checked(read_document(path))
    except (FileNotFoundError, NotADirectoryError):
        seen = f"has no {MANIFEST}" if folder.is_dir() else "is not a folder"
        inner = max(folder.glob(f"*/{MANIFEST}"), default=None)
        example = f", such as {inner.parent}" if inner else ""
        raise InputError(
            f"{folder} {seen}, so it is not a run. Give a sweep's folder{example}."
        ) from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except InputError:
        raise
    except DAMAGE:
        raise InputError(
            f"{path} is damaged, or is not a manifest of headrace. Restore it from a copy."
        ) from None


def _checked(document: dict[str, Any]) -> Manifest:
    for field in fields(Manifest):
        kind: Any = get_origin(field.type) or field.type
        if not isinstance(document[field.name], kind):
            raise TypeError(field.name)
    if {type(point["repeats"]) for point in document["points"]} != {int}:
        raise TypeError("points")
    for name, values in document["axes"].items():
        if not isinstance(values, list):
            raise TypeError(name)
        for value in values:
            point_from_json({name: value})
    if not all(isinstance(name, str) for name in document["variant_keys"]):
        raise TypeError("variant_keys")
    document["points"] = list(map(point_from_json, document["points"]))
    return Manifest(**{field.name: document[field.name] for field in fields(Manifest)})
