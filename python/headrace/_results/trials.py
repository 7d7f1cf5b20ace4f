"""The files of finished trials, one each."""

import json
import re
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, NamedTuple

from headrace._config.values import Point
from headrace._files import write_atomically
from headrace._messages import warn
from headrace._results.manifest import FORMAT, point_from_json

TRIALS = "trials"
# The column of a loaded run that leads from a row to its details, however the frame is reshaped.
TRIAL_FILE = "trial_file"
FAILURES = ("failed", "timeout")
_NAME = re.compile(r"(\d+)-(\d+)-(\d+)\.json")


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


def trial_path(folder: Path, slot: Slot, attempt: int) -> Path:
    return folder / TRIALS / f"{slot.point:05}-{slot.repeat:03}-{attempt}.json"


def write_trial(folder: Path, slot: Slot, attempt: int, trial: Trial) -> None:
    path = trial_path(folder, slot, attempt)
    write_atomically(path, json.dumps({"format": FORMAT, **vars(trial)}) + "\n")


def read_trials(folder: Path) -> dict[Slot, dict[int, Trial]]:
    """Return each slot's trials by attempt, in order. A damaged file is named and left out."""
    names = (_NAME.fullmatch(path.name) for path in (folder / TRIALS).glob("*.json"))
    numbered = sorted((tuple(map(int, name.groups())), name[0]) for name in names if name)
    slots: dict[Slot, dict[int, Trial]] = {}
    for (point, repeat, attempt), name in numbered:
        path = folder / TRIALS / name
        try:
            trial = read_trial(path)
        except (OSError, ValueError, LookupError, TypeError):
            warn(f"{path} is damaged and is left out. `headrace resume` runs that trial again.")
        else:
            slots.setdefault(Slot(point, repeat), {})[attempt] = trial
    return slots


def latest_trials(folder: Path) -> dict[Slot, Trial]:
    return {slot: attempts[max(attempts)] for slot, attempts in read_trials(folder).items()}


def read_trial(path: Path) -> Trial:
    document = json.loads(path.read_bytes())
    trial = Trial(**{field.name: document[field.name] for field in fields(Trial)})
    if not isinstance(trial.keys, dict) or not isinstance(trial.columns["status"], str):
        raise TypeError(path)
    return replace(trial, keys=point_from_json(trial.keys))
