"""What to try against a bottleneck."""

from collections.abc import Iterator, Sequence
from typing import cast

from headrace._errors import InputError
from headrace._messages import spell
from headrace._run.trial.job import Job
from headrace._schema.allocators import split_allocator
from headrace._schema.parts import with_trait
from headrace._schema.patterns import LATE_MERGE, SOURCES, deals_keys, merges_late
from headrace._schema.point import defaults_of, resolve
from headrace._schema.settings import engine_settings, shape_of
from headrace._schema.values import Point
from headrace._schema.windows import windows_overlap
from headrace._schema.workloads import traits_of
from headrace._tools.explain.threads import Thread, costliest

_SMALL_BATCH = 64
_UNEVEN = 1.5
_MOST_IDEAS = 4

Idea = tuple[Point, str]


def advice_for(given: Point, job: Job, threads: Sequence[Thread]) -> list[str]:
    """Only changes that apply to this setting, and can run, are named."""
    ideas = {
        " ".join(f"{name}={spell(value)}" for name, value in change.items()): reason
        for change, reason in _ideas(job, threads)
        if _has_effect(given, change, job)
    }
    return [f"{keys}: {reason}" for keys, reason in ideas.items()][:_MOST_IDEAS]


def _has_effect(given: Point, change: Point, job: Job) -> bool:
    try:
        point = resolve(given | change)
        shape = shape_of(job.settings | engine_settings(point))
    except InputError:
        return False
    changed = any(point.get(name) == value != job.point.get(name) for name, value in change.items())
    return changed and not shape.unsupported


def _ideas(job: Job, threads: Sequence[Thread]) -> Iterator[Idea]:
    point, slowest = job.point, costliest(threads)
    nodes = [node.rpartition(".")[2] for node in slowest.kind.split(" + ")]
    if slowest.serial:
        yield from _against_messages(point)
    if {"worker", "pane", "window", "map", "reduce"} & set(nodes) or not slowest.serial:
        yield from _against_window_work(job, nodes, threads)
    if {"source", "emitter"} & set(nodes):
        yield from _merging_late(job, len(threads))
    if "source" in nodes:
        yield _doubled(point, "sources"), "shares the source's and the emitter's work"
    if "emitter" in nodes and point.get("pattern") == "win_farm" and traits_of(point).keyed:
        yield {"pattern": "key_farm"}, "sends each tuple to one worker, not to several"
    if any(node.endswith("collector") for node in nodes) and slowest.serial:
        yield {"ordered": False}, "spares the collector its sorting"
    if len(nodes) > 1 and not merges_late(point):
        yield {"chain": False}, "gives each of these nodes a thread, and shows which one costs"
    yield from _against_messages(point)


def _merging_late(job: Job, threads: int) -> Iterator[Idea]:
    """On as many threads as the setting has now."""
    change: Point = {"pattern": LATE_MERGE}
    most = min(job.most_keys, SOURCES.most) if deals_keys(job.point | change) else SOURCES.most
    if "pattern" in job.point and not merges_late(job.point) and most > 1:
        workers = int(min(max(threads, 2), most))
        yield change | {"workers": workers}, "gives each worker a source, and needs no emitter"


def _against_messages(point: Point) -> Iterator[Idea]:
    usual = defaults_of(None)
    if point.get("ownership") in ("copy", "shared_ptr"):
        yield {"ownership": "wrapper"}, "shares one message among its receivers, with one count"
    if cast(int, point.get("batch", _SMALL_BATCH)) < _SMALL_BATCH:
        yield {"batch": 1024}, "spreads the cost of a message over many tuples"
        if split_allocator(str(point["allocator"]))[1] == point["allocator"]:
            yield {"allocator": usual["allocator"]}, "makes and frees messages faster than a malloc"
    if point.get("wait") in with_trait("wait", "always_sleeps"):
        yield {"wait": usual["wait"]}, "spares a busy sender its fences and wakes"


def _against_window_work(job: Job, nodes: list[str], threads: Sequence[Thread]) -> Iterator[Idea]:
    point, slowest = job.point, costliest(threads)
    if point.get("evaluation") in ("whole", "incremental"):
        yield {"evaluation": "auto"}, "shares work between windows"
    pattern = str(point.get("pattern"))
    costs = [thread.cost_ns for thread in threads if thread.kind == slowest.kind]
    is_uneven = slowest.cost_ns > _UNEVEN * sum(costs) / len(costs)
    has_few_keys = job.most_keys <= cast(int, point.get("workers", 1))
    needs_many_keys = deals_keys(point) and "." not in pattern
    if pattern == "seq":
        farm = "win_farm" if has_few_keys else "key_farm"
        yield {"pattern": farm, "workers": 2}, "moves the windows to threads of their own"
    elif needs_many_keys and (is_uneven or has_few_keys) and "window.gap" not in point:
        yield {"pattern": "win_farm"}, "the keys are too few or too uneven to load all workers"
    elif not slowest.serial:
        yield _doubled(point, "workers"), "divides this work, if there are cores for it"
    if {"pane", "map"} & set(nodes):
        yield _doubled(point, "first_workers"), "divides the first stage's work"
    if {"window", "reduce"} & set(nodes):
        yield _doubled(point, "second_workers"), "divides the second stage's work"
    shares_work = traits_of(point).shares_slices and point.get("evaluation") == "auto"
    slides = "window.length" in point and windows_overlap(point)
    if "worker" in nodes and slides and not shares_work:
        panes = "key_farm.pane_farm" if needs_many_keys else "pane_farm"
        yield {"pattern": panes}, "computes the panes that windows share only once"


def _doubled(point: Point, name: str) -> Point:
    return {name: 2 * cast(int, point.get(name, 1))}
