"""The files of finished trials, one each."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from headrace._files import write_atomically
from headrace._machine.facts import machine_label
from headrace._messages import warn
from headrace._schema.columns import FAILURES
from headrace._schema.extra_metrics import extra_metric
from headrace._schema.identity import place_of
from headrace._schema.metrics import METRICS
from headrace._schema.printed_metrics import printed_metrics
from headrace._schema.programs import is_program
from headrace._schema.values import Point
from headrace._store.manifest import DAMAGE, FORMAT, Manifest, point_from_json, read_manifest

TRIALS = "trials"
_MOST_STEAL = 0.1
_DIGITS_OF_ENGINE = 8
_NAME = re.compile(r"(\d+)-(\d+)-(\d+)\.json")
# Most of a file. Matching it is far quicker than parsing it, and what does not match is parsed.
# No possessive repeats: with them, Python 3.11.2 also matches some damaged ones.
_PAIR = rb"\[(?:0|[1-9]\d*), [1-9]\d*\]"
_HISTOGRAM = re.compile(rb'(_histogram_ns": )\[%b(?:, %b)*\]' % (_PAIR, _PAIR))
_TYPES = {"number": (float, int), "count": (int, float), "flag": (bool,), "text": (str,)}
_COLUMN_TYPES = {name: _TYPES[metric.kind] for name, metric in METRICS.items()}


class Slot(NamedTuple):
    """One repeat of one point, which is an index into the manifest's points."""

    point: int
    repeat: int


@dataclass(frozen=True)
class Trial:
    started: str
    engine_sha256: str
    keys: Point
    columns: dict[str, Any]
    details: dict[str, Any]


def engine_column(sha256: object, keys: Point) -> dict[str, str | None]:
    """A program does not run on the engine, so its trials pool across builds."""
    return {"engine": None if is_program(keys) else str(sha256)[:_DIGITS_OF_ENGINE] or None}


def trial_path(folder: Path, slot: Slot, attempt: int) -> Path:
    return folder.joinpath(TRIALS, f"{slot.point:05}-{slot.repeat:03}-{attempt}.json")


def write_trial(folder: Path, slot: Slot, attempt: int, trial: Trial) -> None:
    """A damaged or misplaced file in its place is kept under another name: it may yet be mended."""
    path = trial_path(folder, slot, attempt)
    if path.exists():
        old = _read_if_whole(path, details=False)
        if old is None or old.columns["status"] in ("ok", *FAILURES):
            path.rename(path.with_suffix(".damaged"))
    write_atomically(path, json.dumps({"format": FORMAT, **vars(trial)}) + "\n")


def read_trials(folder: Path, *, details: bool) -> dict[Slot, dict[int, Trial]]:
    """Return each slot's trials by attempt, in order.

    A file that is damaged, or holds another trial than its name says, is named and left out. The
    details of a large run take gigabytes; without `details` they are left empty.
    """
    if not (folder / TRIALS).is_dir():  # A figure that is a profile has no manifest either.
        return {}
    manifest = read_manifest(folder)
    machine = _label_of(manifest.machine)
    paths = (folder / TRIALS).glob("*.json")
    named = ((_NAME.fullmatch(path.name), path) for path in paths)
    numbered = sorted((tuple(map(int, name.groups())), path) for name, path in named if name)
    slots: dict[Slot, dict[int, Trial]] = {}
    for (point, repeat, attempt), path in numbered:
        slot, trial = Slot(point, repeat), _read_if_whole(path, details=details)
        if trial is None:
            warn(f"{path} is damaged and is left out. `headrace resume` runs that trial again.")
            continue
        trial.columns["machine"] = trial.columns.get("machine") or machine
        if _belongs(trial, slot, manifest, slots.get(slot, {}).values()):
            slots.setdefault(slot, {})[attempt] = trial
        else:
            warn(
                f"{path} holds another trial than its name says, and is left out. `headrace "
                "resume` runs any trial that is then missing."
            )
    return slots


def _belongs(trial: Trial, slot: Slot, manifest: Manifest, earlier: Iterable[Trial]) -> bool:
    if slot.point >= len(manifest.points) or trial.columns.get("repeat") != slot.repeat:
        return False
    point = manifest.points[slot.point]
    if trial in earlier:
        return False
    if all(trial.keys.get(name) == point.get(name) for name in manifest.axes):
        return True
    # The run may have grown along a key that did not exist when the trial was stored.
    return place_of(trial.keys) == place_of(point)


def _label_of(facts: Any) -> str | None:
    """Trials that were stored before they named their machine have it from stored facts."""
    with suppress(*DAMAGE, ArithmeticError):
        return machine_label(facts)
    return None


def latest_trials(folder: Path) -> dict[Slot, Trial]:
    slots = read_trials(folder, details=True)
    return {slot: attempts[max(attempts)] for slot, attempts in slots.items()}


def own_attempt(attempts: Mapping[int, Trial]) -> int:
    """Return the latest that is no link."""
    return max(attempts, key=lambda attempt: (not attempts[attempt].columns.get("link"), attempt))


def _read_if_whole(path: Path, *, details: bool) -> Trial | None:
    try:
        return read_trial(path, details=details)
    except (OSError, *DAMAGE):
        return None


def read_trial(path: Path, *, details: bool = True) -> Trial:
    if not path.is_file():  # A pipe would be waited for.
        raise ValueError(path)
    content = path.read_bytes()
    document = json.loads(content if details else _HISTOGRAM.sub(rb"\1[]", content))
    columns = document["columns"]
    if not isinstance(document["details"], dict) or not columns["status"]:
        raise TypeError(path)
    printed = printed_metrics(document["keys"])
    for name, value in columns.items():
        if value is not None and not _fits(name, value, name in printed):
            raise TypeError(name)
    if not columns.get("machine") and (node := document["details"].get("machine")):
        columns["machine"] = _label_of(node)
    if "disturbed" not in columns and (columns.get("steal_share") or 0) > _MOST_STEAL:
        columns["disturbed"] = True  # Steal is all that older trials know of it.
    keys = point_from_json(document["keys"])
    return Trial(
        document["started"],
        document["engine_sha256"],
        keys,
        columns | engine_column(document["engine_sha256"], keys),
        document["details"] if details else {},
    )


def _fits(column: str, value: Any, is_printed: bool) -> bool:
    types = _COLUMN_TYPES.get(column) or ((is_printed or extra_metric(column)) and _TYPES["number"])
    if not types:
        return True  # A later version's.
    if type(value) is int:
        return int in types and abs(value) < 2**63
    return type(value) in types and (types[0] is not int or value.is_integer())
