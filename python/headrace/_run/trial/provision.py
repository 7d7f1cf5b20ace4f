"""What a point needs beyond its keys and its input: files, further settings, optional software."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any

from headrace._schema.values import Point

# Entered around each trial, and not in a dry run. Gives further settings, and under
# "parts" further parts.
Stage = Callable[[], AbstractContextManager[Mapping[str, Any]]]


class UnavailableError(Exception):
    """A stage cannot be set up. The trial is then `unavailable`."""


@dataclass(frozen=True)
class Provision:
    settings: Mapping[str, Any] = field(default_factory=dict)
    # Files that the trial maps as bytes, by the engine's names.
    files: Mapping[str, str] = field(default_factory=dict)
    # The longest that a trial may take to set these up.
    set_up_s: float = 0
    # What is not installed, and the remedy. The point is then `unavailable`.
    missing: str | None = None
    stage: Stage | None = None
    # The compiled parts that the trial loads, by the values that stand for them.
    parts: Mapping[str, str] = field(default_factory=dict)
    # A user's files of code, by the folder of a run that keeps them, and their paths as typed.
    sources: Mapping[tuple[str, str], bytes] = field(default_factory=dict)


# Called for each point of a sweep, which it may pass over. Raises InputError.
Provider = Callable[[Point], Provision | None]
