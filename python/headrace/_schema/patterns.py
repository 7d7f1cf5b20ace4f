"""The window patterns, and which keys make a difference to each."""

from typing import cast

from headrace import _core
from headrace._errors import InputError
from headrace._schema.key import Scope
from headrace._schema.values import Count, Point
from headrace._schema.windows import by_time, magnitude, windows_overlap

PATTERNS = dict(_core.PATTERNS)
WORKERS = Count(1, _core.MOST_WORKERS)
SOURCES = Count(1, 256)
LATE_MERGE = "late_merge"
# The stage that `workers` sets when the pattern is not nested.
HEAVY_STAGES = {"pane_farm": "second_workers", "win_mapreduce": "first_workers"}


def with_heavy_stage(point: Point) -> Point:
    """Give `workers` and the heavy stage's own key the one value that they come to."""
    stage = HEAVY_STAGES.get(str(point.get("pattern")))
    if stage is None:
        return point
    counts = {point["workers"], point[stage]} - {1}
    if len(counts) > 1:
        raise InputError(
            f"workers={point['workers']} and {stage}={point[stage]} both set the same stage of "
            f"{point['pattern']}, but differ. Give only one of them."
        )
    return point | dict.fromkeys(("workers", stage), counts.pop() if counts else 1)


def _levels(point: Point) -> list[str]:
    return str(point["pattern"]).split(".")


def merges_late(point: Point) -> bool:
    return point.get("pattern") == LATE_MERGE


def deals_keys(point: Point) -> bool:
    """Whether each key goes to one worker, so that workers beyond the keys get nothing."""
    if merges_late(point):
        return not by_time(point)
    return str(point.get("pattern")).startswith("key_farm")


def _has_two_stages(point: Point) -> bool:
    return _levels(point)[-1] in HEAVY_STAGES


def _deals_windows(point: Point) -> bool:
    return _levels(point)[0] == "win_farm" and point["workers"] != 1


def rows_to_feed_all_replicas(point: Point) -> int:
    """How far a win_farm must send ahead of a busy replica, to give each of the others a window."""
    lacks_bounds = "window.gap" in point or (by_time(point) and "time_step" not in point)
    if lacks_bounds or not _deals_windows(point):
        return 0
    length, slide = magnitude(point["window.length"]), magnitude(point["window.slide"])
    others = cast(int, point["workers"]) - 1
    if not by_time(point):
        return min(others * slide, length)
    slides = others // cast(int, point.get("keys", 1))  # All keys' windows end at once.
    return min(slides * slide, length) // magnitude(point["time_step"])


def _has_parallel_second_stage(point: Point) -> bool:
    return _has_two_stages(point) and point["second_workers"] != 1


def multicasts(point: Point) -> bool:
    deals_panes = _levels(point)[-1] == "pane_farm" and _has_parallel_second_stage(point)
    return windows_overlap(point) and (_deals_windows(point) or deals_panes)


REPLICATED = Scope("unless pattern=seq", lambda point: point.get("pattern") != "seq")
SEPARATE_SOURCES = Scope(
    "to workloads with windows, except under late_merge, where workers sets the sources too",
    lambda point: not merges_late(point),
)
TWO_STAGES = Scope("to pane_farm and win_mapreduce, nested or not", _has_two_stages)
FUSIBLE = Scope(
    "to pane_farm, win_mapreduce and nested patterns, where it changes the threads",
    _has_two_stages,
)
INNER_FUSIBLE = Scope(
    "to nested patterns, where it changes the threads", lambda point: len(_levels(point)) > 1
)
REORDERING = Scope(
    "where several replicas of a win_farm or of a second stage share a key's windows",
    lambda point: _deals_windows(point) or _has_parallel_second_stage(point),
)
