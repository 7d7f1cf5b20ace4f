"""From the keys that were given to a point: those that apply, with the values in effect."""

import functools
import math
from typing import cast

from headrace._errors import InputError
from headrace._schema.allocators import split_allocator
from headrace._schema.defaults import raw_defaults, workload_part
from headrace._schema.experiment import layered
from headrace._schema.inputs import check_input, check_saving, writes_stream
from headrace._schema.keys import find_key, is_file_key, key_names
from headrace._schema.part_files import UNDECLARED, Declarations, with_file_keys
from headrace._schema.parts import Part
from headrace._schema.patterns import rows_to_feed_all_replicas, with_heavy_stage
from headrace._schema.queues import with_carrier_in_effect
from headrace._schema.runtimes import runtime_ignores
from headrace._schema.settings import engine_settings, shape_of
from headrace._schema.values import Point
from headrace._schema.windows import MEASURES, check_windows, default_slide, with_one_kind
from headrace._schema.workloads import traits_of

FUSION_KEYS = ("inner_fusion", "fusion")
# Keys whose defaults give way to other keys.
CONDITIONAL_DEFAULTS = ("capacity", "duration", "evaluation", *MEASURES)
_MOST_DEFAULT_CAPACITY = 4096
_TIMED_RATES = {"sustainable": "tries each rate for", "trace": "is squeezed into"}


def defaults_of(workload: str | None) -> Point:
    return _parsed_defaults(workload, workload_part(workload) if workload else None)


@functools.cache
def _parsed_defaults(workload: str | None, _declared_as: Part | None) -> Point:
    return {name: find_key(name).parse(value) for name, value in raw_defaults(workload).items()}


def resolve(given: Point, declared: Declarations = UNDECLARED) -> Point:
    given = {name: value for name, value in given.items() if value is not None}
    ours = _without_file_keys(given)
    if "workload" in ours:  # An application's threads may depend on its own keys.
        ours = with_file_keys(ours, given, declared)
    return with_file_keys(_without_file_keys(_resolve_built_in(ours)), given, declared)


def _without_file_keys(point: Point) -> Point:
    return {name: value for name, value in point.items() if not is_file_key(name)}


def _resolve_built_in(given: Point) -> Point:
    for name in given:
        if (other := find_key(name).excludes) in given:
            raise InputError(f"{name} and {other} are both set, but only one can hold. Drop one.")

    kind = traits_of(defaults_of(_workload_in(given))).kind
    point = layered(_defaults_beneath(given), given)
    check_saving(point)
    point = with_heavy_stage(
        {name: value for name, value in point.items() if kind in find_key(name).applies.kinds}
    )
    if kind == "windows":
        point = with_one_kind(point, defaults_of(_workload_in(given)))
        check_windows(point)
    check_input(point)
    _check_rate(point)
    point = with_carrier_in_effect(_applying(point, has_channels=True))
    if kind == "windows" and "capacity" in point and "capacity" not in given:
        usual_batch = cast(int, defaults_of(_workload_in(given))["batch"])
        messages = math.ceil(rows_to_feed_all_replicas(point) / usual_batch)
        point["capacity"] = max(cast(int, point["capacity"]), min(messages, _MOST_DEFAULT_CAPACITY))

    shape = shape_of(engine_settings(point))
    if shape.unsupported:
        return point
    for name in FUSION_KEYS:
        if name in point:
            point = _with_level_in_effect(point, name)
    if shape.channels or kind == "heap":
        return point
    # No message leaves its thread, so only the malloc beneath is left of the allocator.
    point["allocator"] = split_allocator(str(point["allocator"]))[1]
    return _applying(point, has_channels=False)


def _workload_in(given: Point) -> str | None:
    return str(given["workload"]) if "workload" in given else None


def _defaults_beneath(given: Point) -> Point:
    defaults = dict(defaults_of(_workload_in(given)))
    if "input.path" in given or writes_stream(defaults | given):
        # A file loses no row, and is read once unless the user, or a search, needs more of it.
        defaults.pop("window.lateness", None)
        if given.get("rate") not in _TIMED_RATES:
            defaults.pop("duration", None)
    if "window.length" in given and "window.slide" in defaults:
        defaults["window.slide"] = default_slide(
            given["window.length"],
            defaults["window.slide"],
            traits_of(defaults).most_default_overlap,
        )
    return defaults


def _check_rate(point: Point) -> None:
    if (rate := point.get("rate")) in _TIMED_RATES and "tuples" in point:
        raise InputError(
            f"rate={rate} {_TIMED_RATES[str(rate)]} a duration, so tuples={point['tuples']} cannot "
            "end it. Give duration in place of tuples."
        )


def _applying(point: Point, *, has_channels: bool) -> Point:
    ignored = traits_of(point).ignored_keys
    return {
        name: point[name]
        for name in key_names(point)
        if name in point
        and name not in ignored
        and not runtime_ignores(point, name)
        and find_key(name).applies.holds(point, has_channels)
    }


def _with_level_in_effect(point: Point, name: str) -> Point:
    """Keep the lowest level of fusion that gives the same plan, or none if all levels do."""
    settings = engine_settings(point)
    plans = [shape_of(settings | {name: level}).plan for level in range(3)]
    if len(set(plans)) == 1:
        return {other: value for other, value in point.items() if other != name}
    return point | {name: plans.index(plans[settings[name]])}
