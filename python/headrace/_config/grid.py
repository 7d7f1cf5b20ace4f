"""Expanding an experiment into the distinct points that it measures."""

import functools
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from headrace._config.allocators import split_allocator
from headrace._config.defaults import raw_defaults
from headrace._config.experiment import Experiment, layered
from headrace._config.keys import KEYS, find_key
from headrace._config.overrides import MOST_TRIALS, Axes
from headrace._config.settings import engine_settings, shape_of
from headrace._config.values import Point
from headrace._errors import InputError
from headrace._messages import warn

VARIANT = "variant"


@dataclass(frozen=True)
class Grid:
    """Points hold only the keys that apply; `axes` has each swept key's values in order."""

    points: list[Point]
    axes: Axes
    variant_keys: list[str]
    experiment: dict[str, Any]


def expand(experiment: Experiment) -> Grid:
    """Check the whole of `experiment` and return its points, each once."""
    if "repeats" in experiment.swept_keys + experiment.variant_keys:
        raise InputError("repeats cannot vary, since every round runs every point. Give one value.")
    experiment.refuse_variant_keys(experiment.swept_keys)
    combinations = math.prod(map(len, experiment.axes.values())) * max(len(experiment.variants), 1)
    _check_size(combinations)

    distinct = {tuple(point.items()): point for point in _points(experiment)}
    points = list(distinct.values())
    _check_size(sum(repeats_of(point) for point in points))
    _check_keys_have_effect(experiment, points)
    _warn_of_equal_variants(points)
    return Grid(
        points, _axes(experiment, points), experiment.variant_keys, _resolved(experiment, points)
    )


def repeats_of(point: Point) -> int:
    return int(point["repeats"] or 0)


@functools.cache
def _defaults(workload: str | None) -> Point:
    return {name: find_key(name).parse(value) for name, value in raw_defaults(workload).items()}


def _check_size(trials: int) -> None:
    if trials > MOST_TRIALS:
        raise InputError(
            f"This sweep has at least {trials:,} trials, and the limit is {MOST_TRIALS:,}. Sweep "
            "fewer values, or split it."
        )


def _points(experiment: Experiment) -> Iterator[Point]:
    for combination in itertools.product(*experiment.axes.values()):
        given = dict(zip(experiment.axes, combination, strict=True))
        if not experiment.variants:
            yield _resolve(given)
        for name, variant in experiment.variants.items():
            yield {VARIANT: name} | _resolve(layered(given, variant))


def _resolve(given: Point) -> Point:
    given = {name: value for name, value in given.items() if value is not None}
    for name in given:
        if (other := KEYS[name].excludes) in given:
            raise InputError(f"{name} and {other} are both set, but only one can hold. Drop one.")

    defaults = dict(_defaults(str(given["workload"]) if "workload" in given else None))
    if "input.path" in given:
        defaults.pop("duration", None)  # A file is read once, unless the user says otherwise.
    point = _applying(layered(defaults, given), has_channels=True)

    shape = shape_of(engine_settings(point))
    if shape.unsupported or shape.channels:
        return point
    # No message leaves its thread, so only the malloc beneath is left of the allocator.
    point["allocator"] = split_allocator(str(point["allocator"]))[1]
    return _applying(point, has_channels=False)


def _applying(point: Point, *, has_channels: bool) -> Point:
    return {
        name: point[name]
        for name, key in KEYS.items()
        if name in point and key.applies.holds(point, has_channels)
    }


def _check_keys_have_effect(experiment: Experiment, points: list[Point]) -> None:
    for name in dict.fromkeys([*experiment.axes, *experiment.variant_keys]):
        in_effect = {point.get(name) for point in points}
        scope = f"it applies {KEYS[name].applies.text}"
        if name in experiment.swept_keys and len(in_effect) == 1:
            if name == "allocator":
                scope = "where there is no channel, only its malloc part applies"
            elif in_effect != {None}:
                scope = "its values all come to the same"
            raise InputError(
                f"{name} is swept, but it changes no point: {scope}. Give it one value, or sweep "
                "points where it applies."
            )
        if in_effect == {None} and experiment.axes.get(name) != [None]:
            warn(f"{name} is ignored: {scope}.")


def _warn_of_equal_variants(points: list[Point]) -> None:
    first_variant: dict[object, object] = {}
    pairs = set()
    for point in points:
        keys = tuple(item for item in point.items() if item[0] != VARIANT)
        pairs.add((first_variant.setdefault(keys, point.get(VARIANT)), point.get(VARIANT)))
    for first, second in sorted((pair for pair in pairs if pair[0] != pair[1]), key=str):
        warn(f"The variants {first} and {second} are the same at some points; any gap is noise.")


def _axes(experiment: Experiment, points: list[Point]) -> Axes:
    axes: Axes = {VARIANT: list(experiment.variants)} if experiment.variants else {}
    for name in experiment.swept_keys:
        in_effect = dict.fromkeys(point[name] for point in points if name in point)
        given = [value for value in experiment.axes[name] if value in in_effect]
        axes[name] = list(dict.fromkeys([*given, *in_effect]))
    return axes


def _resolved(experiment: Experiment, points: list[Point]) -> dict[str, Any]:
    """Return the experiment as a YAML document that needs no other file and no default."""
    workloads = {str(point["workload"]) for point in points}
    fixed: Point = {}
    for name in KEYS:
        if name in experiment.swept_keys or not any(name in point for point in points):
            continue
        given = experiment.axes.get(name, [None])[0]
        defaults = {_defaults(workload).get(name) for workload in workloads}
        if given is not None:
            fixed[name] = given
        elif len(defaults) == 1 and (name != "duration" or all(name in point for point in points)):
            fixed[name] = defaults.pop()
    document = {
        "description": experiment.description,
        "set": {name: value for name, value in fixed.items() if value is not None},
        "sweep": {name: experiment.axes[name] for name in experiment.swept_keys},
        "variants": experiment.variants,
        "plots": experiment.plots,
    }
    return {name: section for name, section in document.items() if section}
