"""Everything that a point needs in order to run, worked out before the first trial."""

import functools
import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, cast

from headrace._io.inputs.cache import CachedInput, cached_input, cached_ticks
from headrace._io.inputs.source import Source
from headrace._io.inputs.ticks import choose_ticks
from headrace._machine.facts import sysfs_root
from headrace._messages import counted, warn
from headrace._run.trial.mallocs import Library, find_malloc
from headrace._run.trial.prediction import settings_to_predict
from headrace._run.trial.providers import new_providers
from headrace._run.trial.provision import Provision, Stage
from headrace._run.trial.timeout import Work
from headrace._run.trial.watcher import UNWATCHED, Watcher
from headrace._schema.allocators import split_allocator
from headrace._schema.inputs import needs_times
from headrace._schema.keys.environment import variables_of
from headrace._schema.settings import engine_settings, shape_of
from headrace._schema.values import Point
from headrace._schema.workloads import is_application, traits_of


@dataclass(frozen=True)
class Job:
    """`obstacle` is the status and reason of a point that cannot run."""

    point: Point
    settings: dict[str, Any]
    threads: int
    obstacle_to_manager: str
    library: Library
    input: CachedInput | None
    columns: dict[str, str]  # The files that the trial maps, by the engine's names.
    tick_ns: int | None  # Where a file's times are sent.
    replay_s: float | None  # Where the input's times decide how long the trial takes.
    timeout_s: float
    obstacle: tuple[str, str] | None
    watcher: Watcher = UNWATCHED
    stages: Sequence[Stage] = ()
    parts: Mapping[str, str] = field(default_factory=dict)
    sources: Mapping[tuple[str, str], bytes] = field(default_factory=dict)
    environment: Mapping[str, str] = field(default_factory=dict)  # On top of our own.

    @property
    def forecast(self) -> str:
        return self.obstacle[0] if self.obstacle else "ready"

    @property
    def most_keys(self) -> float:
        """An application may make keys of its own."""
        return cast(float, self.settings.get("keys", math.inf if is_application(self.point) else 1))


def prepare_jobs(points: Sequence[Point], hashes: Mapping[str, str]) -> list[Job]:
    """Raises InputError."""
    return list(map(job_maker(points, hashes), points))


def job_maker(points: Sequence[Point], hashes: Mapping[str, str]) -> Callable[[Point], Job]:
    """For `points` and others on their files. It parses each input and proves each malloc once."""
    warn_of_preload()
    library_of = functools.cache(find_malloc)
    input_of = functools.cache(lambda source: _input(source, hashes[source.path]))
    providers = new_providers(points)

    def job_of(point: Point) -> Job:
        # First, since an application's file says how its input is read.
        provisions = [provision for provide in providers if (provision := provide(point))]
        library = library_of(split_allocator(str(point["allocator"]))[1])
        cached = input_of(Source.of(point)) if "input.path" in point else None
        return _job(point, library, cached, provisions)

    return job_of


def warn_of_preload() -> None:
    if os.environ.get("LD_PRELOAD"):
        warn("LD_PRELOAD is not passed to trials. To measure a malloc, give allocator=PATH.so.")


def _input(source: Source, sha256: str) -> CachedInput:
    cached = cached_input(source, sha256)
    if cached.is_cut:
        warn(f"{source.path} is cut off. Using its {counted(cached.rows, 'whole packet')}.")
    return cached


def _job(
    point: Point, library: Library, cached: CachedInput | None, provisions: Sequence[Provision]
) -> Job:
    settings = engine_settings(point) | {
        "sysfs": sysfs_root(),
        # A file of results would otherwise hold as many windows as the warm-up happened to take.
        "warms_up": "output.path" not in point,
    }
    if "output.path" in point:
        settings["keep_results"] = True
    columns, tick_ns, span_ticks = {}, None, None
    if cached:
        columns = cached.columns
    if cached and traits_of(point).kind == "windows":
        settings["keys"] = cached.distinct_keys
    if cached and is_application(point):
        settings["application.rows"] = cached.rows
        if cached.times:
            settings["application.lateness"] = min(cached.times.worst_lateness_ns, 2**63 - 1)
            columns["times"] = str(cached.folder / "nanoseconds")
    elif cached and cached.times and needs_times(point):
        ticks = choose_ticks(point, cached)
        settings |= ticks.settings | {"tick_ns": float(ticks.tick_ns)}
        tick_ns, span_ticks = ticks.tick_ns, cached.times.span_ns // ticks.tick_ns
        columns["times"] = str(cached_ticks(cached, tick_ns))

    for provision in provisions:
        settings |= provision.settings
        columns |= provision.files
    missing = next((provision.missing for provision in provisions if provision.missing), None)

    shape = shape_of(settings)
    settings |= settings_to_predict(point, shape)
    obstacle = None
    if shape.unsupported:
        obstacle = ("unsupported", shape.unsupported)
    elif library.missing:
        obstacle = ("unavailable", f"{library.missing}. {library.remedy}")
    elif missing:
        obstacle = ("unavailable", missing)
    work = Work(settings, cached, span_ticks, shape.fixed_tuples)
    default_timeout_s = work.generous_timeout_s(traits_of(point).slowest_rows_per_s)
    default_timeout_s += int(shape.set_up_s + sum(provision.set_up_s for provision in provisions))
    return Job(
        point=point,
        settings=settings,
        threads=shape.threads,
        obstacle_to_manager=shape.obstacle_to_manager,
        library=library,
        input=cached,
        columns=columns,
        tick_ns=tick_ns,
        replay_s=work.replay_s(),
        timeout_s=cast(float, point.get("timeout")) or default_timeout_s,
        obstacle=obstacle,
        stages=[provision.stage for provision in provisions if provision.stage],
        parts={value: path for each in provisions for value, path in each.parts.items()},
        sources={path: text for each in provisions for path, text in each.sources.items()},
        environment=variables_of(point),
    )
