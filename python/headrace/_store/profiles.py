"""A profile's folder: what was asked, and a folder for each point with its raw file and result."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from headrace._errors import InputError
from headrace._files import PARTIAL_SUFFIX, write_atomically
from headrace._machine.facts import build_facts, machine_facts
from headrace._schema.identity import identity_of
from headrace._schema.values import Point
from headrace._store.manifest import point_from_json, timestamp

REQUEST = "profile.json"
_FORMAT = 1
_RESULT = "result.json"
_FILES = "program_files"


@dataclass(frozen=True)
class Findings:
    """`totals` become columns of the summary, and `notes` say what the profile lacks."""

    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    totals: dict[str, float | None] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class PointResult:
    """`columns` are those of a trial. Unless it is ok, nothing is among the findings."""

    columns: dict[str, Any]
    findings: Findings


def point_folder(folder: Path, index: int) -> Path:
    return folder / "points" / str(index)


def check_folder(folder: Path, tool: str, points: Sequence[Point], inputs: dict[str, str]) -> None:
    """Refuse a folder that holds anything but this very profile."""
    path = folder / REQUEST
    try:
        if not path.exists():
            if folder.exists() and not all(map(_is_scrap, folder.iterdir())):
                raise InputError(
                    f"{folder} exists and is not a profile. Give a new or empty folder."
                )
            return
        stored = json.loads(path.read_bytes())
        asked = json.loads(json.dumps(_request(tool, points, inputs)))
        for request in (stored, asked):
            request["points"] = [identity_of(point_from_json(each)) for each in request["points"]]
        differing = [name for name in asked if stored[name] != asked[name]]
    except OSError as error:
        raise InputError(f"Cannot use {folder}: {error.strerror}. Choose another folder.") from None
    except InputError:
        raise
    except (ValueError, LookupError, TypeError):
        raise InputError(f"{path} is damaged. Choose another folder.") from None
    if differing:
        raise InputError(
            f"{folder} holds a different profile (it differs in its {' and '.join(differing)}), "
            "and a profile is never overwritten. Choose another folder."
        )


def claim_folder(folder: Path, tool: str, points: Sequence[Point], inputs: dict[str, str]) -> None:
    check_folder(folder, tool, points, inputs)
    if not (folder / REQUEST).exists():
        facts = {"created": timestamp(), "machine": machine_facts(), "build": build_facts()}
        document = _request(tool, points, inputs) | facts
        write_atomically(folder / REQUEST, json.dumps(document, indent=1) + "\n")


def program_files(folder: Path) -> dict[str, str]:
    """Return the hashes of the files that a profile's program has been seen to read."""
    path = folder / REQUEST
    return dict(json.loads(path.read_bytes()).get(_FILES, {})) if path.exists() else {}


def write_program_files(folder: Path, hashes: dict[str, str]) -> None:
    document = json.loads((folder / REQUEST).read_bytes()) | {_FILES: hashes}
    write_atomically(folder / REQUEST, json.dumps(document, indent=1) + "\n")


def _request(tool: str, points: Sequence[Point], inputs: dict[str, str]) -> dict[str, Any]:
    return {"format": _FORMAT, "tool": tool, "points": list(points), "inputs": inputs}


def _is_scrap(path: Path) -> bool:
    return path.name == ".lock" or path.match(f".{REQUEST}.*{PARTIAL_SUFFIX}")


def is_finished(place: Path) -> bool:
    return (place / _RESULT).exists()


def start_point(place: Path) -> None:
    """Make a point's folder, in place of what an interrupted attempt left."""
    shutil.rmtree(place, ignore_errors=True)
    place.mkdir(parents=True)


def write_result(place: Path, result: PointResult) -> None:
    found = result.findings
    tables = {
        name: table.astype(object).where(table.notna(), None).to_dict("list")
        for name, table in found.tables.items()
    }
    document = {"columns": result.columns, "totals": found.totals, "notes": found.notes}
    write_atomically(place / _RESULT, json.dumps(document | {"tables": tables}) + "\n")


def read_result(place: Path) -> PointResult:
    try:
        document = json.loads((place / _RESULT).read_bytes())
        tables = {name: pd.DataFrame(table) for name, table in document["tables"].items()}
        findings = Findings(tables, dict(document["totals"]), list(document["notes"]))
        return PointResult(dict(document["columns"]), findings)
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        raise InputError(
            f"{place / _RESULT} is damaged. Delete it, and that point is profiled again."
        ) from None
