"""The files of finished trials, one each."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from headrace._config.values import Point
from headrace._extra_metrics import extra_metric
from headrace._files import write_atomically
from headrace._messages import warn
from headrace._metrics import METRICS
from headrace._results.manifest import DAMAGE, FORMAT, point_from_json

TRIALS = "trials"
# The column of a loaded run that leads from a row to its details, however the frame is reshaped.
TRIAL_FILE = "trial_file"
FAILURES = ("failed", "timeout")
_NAME = re.compile(r"(\d+)-(\d+)-(\d+)\.json")
# Most of a file. Matching it is far quicker than parsing it, and what does not match is parsed.
# No possessive repeats: with them, Python 3.11.2 also matches some damaged ones.
_PAIR = rb"\[(?:0|[1-9]\d*), [1-9]\d*\]"
_HISTOGRAM = re.compile(rb'("latency_histogram_ns": )\[%b(?:, %b)*\]' % (_PAIR, _PAIR))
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


def trial_path(folder: Path, slot: Slot, attempt: int) -> Path:
    return folder.joinpath(TRIALS, f"{slot.point:05}-{slot.repeat:03}-{attempt}.json")


def write_trial(folder: Path, slot: Slot, attempt: int, trial: Trial) -> None:
    """A damaged file in its place is kept under another name, since it may yet be mended."""
    path = trial_path(folder, slot, attempt)
    if path.exists() and _read_if_whole(path, details=False) is None:
        path.rename(path.with_suffix(".damaged"))
    write_atomically(path, json.dumps({"format": FORMAT, **vars(trial)}) + "\n")


def read_trials(folder: Path, *, details: bool) -> dict[Slot, dict[int, Trial]]:
    """Return each slot's trials by attempt, in order. A damaged file is named and left out.

    The details of a large run take gigabytes; without `details` they are left empty.
    """
    paths = (folder / TRIALS).glob("*.json")
    named = ((_NAME.fullmatch(path.name), path) for path in paths)
    numbered = sorted((tuple(map(int, name.groups())), path) for name, path in named if name)
    slots: dict[Slot, dict[int, Trial]] = {}
    for (point, repeat, attempt), path in numbered:
        if trial := _read_if_whole(path, details=details):
            slots.setdefault(Slot(point, repeat), {})[attempt] = trial
        else:
            warn(f"{path} is damaged and is left out. `headrace resume` runs that trial again.")
    return slots


def latest_trials(folder: Path, *, details: bool) -> dict[Slot, Trial]:
    slots = read_trials(folder, details=details)
    return {slot: attempts[max(attempts)] for slot, attempts in slots.items()}


def _read_if_whole(path: Path, *, details: bool) -> Trial | None:
    try:
        return read_trial(path, details=details)
    except (OSError, *DAMAGE):
        return None


def read_trial(path: Path, *, details: bool = True) -> Trial:
    if not path.is_file():  # A pipe would be waited for.
        raise ValueError(path)
    content = path.read_bytes()
    document = json.loads(content if details else _HISTOGRAM.sub(rb"\1[]", content, count=1))
    columns = document["columns"]
    if not isinstance(document["details"], dict) or not columns["status"]:
        raise TypeError(path)
    for name, value in columns.items():
        if value is not None and not _fits(name, value):
            raise TypeError(name)
    return Trial(
        document["started"],
        document["engine_sha256"],
        point_from_json(document["keys"]),
        columns,
        document["details"] if details else {},
    )


def _fits(column: str, value: Any) -> bool:
    types = _COLUMN_TYPES.get(column) or (extra_metric(column) and _TYPES["number"])
    if not types:
        return True  # A later version's.
    if type(value) is int:
        return int in types and abs(value) < 2**63
    return type(value) in types and (types[0] is not int or value.is_integer())
