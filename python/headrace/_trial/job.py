"""Everything that a point needs in order to run, worked out before the first trial."""

import functools
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from headrace._config.allocators import split_allocator
from headrace._config.settings import engine_settings, shape_of
from headrace._config.values import Point
from headrace._inputs.cache import CachedInput, Source, cached_input
from headrace._machine.facts import sysfs_root
from headrace._messages import warn
from headrace._trial.mallocs import Library, find_malloc

# A timeout is there to catch a hang, so it allows for a very slow machine.
_START_UP_S = 60
_SLOWEST_TUPLES_PER_S = 20_000


@dataclass(frozen=True)
class Job:
    """`obstacle` is the status and reason of a point that cannot run."""

    point: Point
    settings: dict[str, Any]
    threads: int
    library: Library
    input: CachedInput | None
    timeout_s: float
    obstacle: tuple[str, str] | None

    @property
    def forecast(self) -> str:
        return self.obstacle[0] if self.obstacle else "ready"


def prepare_jobs(points: Sequence[Point], hashes: Mapping[str, str]) -> list[Job]:
    """Parse each input and prove each malloc, once. Raises InputError."""
    if os.environ.get("LD_PRELOAD"):
        warn("LD_PRELOAD is not passed to trials. To measure a malloc, give allocator=PATH.so.")
    library_of = functools.cache(find_malloc)
    input_of = functools.cache(lambda source: cached_input(source, hashes[source.path]))
    return [
        _job(
            point,
            library_of(split_allocator(str(point["allocator"]))[1]),
            input_of(Source.of(point)) if "input.path" in point else None,
        )
        for point in points
    ]


def _job(point: Point, library: Library, cached: CachedInput | None) -> Job:
    settings = engine_settings(point) | {
        "sysfs": sysfs_root(),
        "keep_results": "output.path" in point,
    }
    if cached:
        settings["keys"] = cached.distinct_keys

    shape = shape_of(settings)
    obstacle = None
    if shape.unsupported:
        obstacle = ("unsupported", shape.unsupported)
    elif library.missing:
        obstacle = ("unavailable", f"{library.missing}. {library.remedy}")
    timeout_s = float(point.get("timeout") or _generous_timeout_s(settings, cached))
    return Job(point, settings, shape.threads, library, cached, timeout_s, obstacle)


def _generous_timeout_s(settings: Mapping[str, Any], cached: CachedInput | None) -> int:
    tuples = settings.get("tuples", cached.rows if cached else 0)
    slowest_rate = min(settings.get("rate", _SLOWEST_TUPLES_PER_S), _SLOWEST_TUPLES_PER_S)
    timed_s = settings.get("duration", tuples / slowest_rate)
    filling_s = settings["keys"] * settings["window.length"] / _SLOWEST_TUPLES_PER_S
    return int(_START_UP_S + filling_s + 3 * (timed_s + settings["warmup"]))
