"""Expanding an experiment into the distinct points that it measures."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, cast

from headrace._errors import InputError
from headrace._messages import warn
from headrace._schema.experiment import Experiment, layered
from headrace._schema.keys import find_key, key_names
from headrace._schema.overrides import MOST_TRIALS, Axes
from headrace._schema.part_files import Declarations
from headrace._schema.point import CONDITIONAL_DEFAULTS, FUSION_KEYS, defaults_of, resolve
from headrace._schema.references import escaped, holds_reference
from headrace._schema.values import Point
from headrace._schema.workloads import traits_of

VARIANT = "variant"


@dataclass(frozen=True)
class Grid:
    """Points hold only the keys that apply; `axes` has each swept key's values in order."""

    points: list[Point]
    axes: Axes
    variant_keys: list[str]
    experiment: dict[str, Any]


def expand(experiment: Experiment, declared: Declarations) -> Grid:
    """Check the whole of `experiment` and return its points, each once."""
    experiment.refuse_variant_keys(experiment.swept_keys)
    combinations = math.prod(map(len, experiment.axes.values())) * max(len(experiment.variants), 1)
    check_size(combinations)
    experiment = _settled(experiment, declared)
    for name in {"repeats", "retries"} & {*_varying(experiment), *experiment.variant_keys}:
        raise InputError(f"{name} cannot vary, since every round runs every point. Give one value.")

    distinct = {}
    for label, given in given_keys(experiment, declared):
        point = label | resolve(given, declared)
        distinct[tuple(point.items())] = point
        check_size(len(distinct) * repeats_of(point))
    points = list(distinct.values())
    _check_keys_have_effect(experiment, points)
    _warn_of_equal_variants(points)
    return Grid(
        points, _axes(experiment, points), experiment.variant_keys, _resolved(experiment, points)
    )


def repeats_of(point: Point) -> int:
    return cast(int, point["repeats"])


def check_size(trials: int) -> None:
    if trials > MOST_TRIALS:
        raise InputError(
            f"This sweep has at least {trials:,} trials, and the limit is {MOST_TRIALS:,}. Sweep "
            "fewer values, or split it."
        )


def given_keys(experiment: Experiment, declared: Declarations) -> Iterator[tuple[Point, Point]]:
    """Yield the variant of each combination, and the keys that are given there."""
    for combination in itertools.product(*experiment.axes.values()):
        given = dict(zip(experiment.axes, combination, strict=True))
        if not experiment.variants:
            yield {}, experiment.linked(given, declared)
        for name, variant in experiment.variants.items():
            yield {VARIANT: name}, experiment.linked(layered(given, variant), declared)


def _settled(experiment: Experiment, declared: Declarations) -> Experiment:
    """Put a value in the place of each reference that comes to the same at all points."""
    axes = dict(experiment.axes)
    for name in filter(lambda name: any(map(holds_reference, axes[name])), experiment.axes):
        values = {given.get(name) for _, given in given_keys(experiment, declared)}
        if len(values) == len(axes[name]) == 1 and name not in experiment.variant_keys:
            axes[name] = list(values)
    return replace(experiment, axes=axes)


def _varying(experiment: Experiment) -> list[str]:
    axes = experiment.axes
    return [name for name in axes if len(axes[name]) > 1 or holds_reference(axes[name][0])]


def _check_keys_have_effect(experiment: Experiment, points: list[Point]) -> None:
    for name in dict.fromkeys([*experiment.axes, *experiment.variant_keys]):
        in_effect = {point.get(name) for point in points}
        scope = f"it applies {find_key(name).applies.text}"
        if all(name in traits_of(point).ignored_keys for point in points):
            scope = f"workload={points[0]['workload']} has no use for it"
        if name in experiment.swept_keys and len(in_effect) == 1:
            if name == "allocator":
                scope = (
                    "where there is no channel, only its malloc part applies, and slots differs "
                    "from slab only for 8-byte tuples at batch=1"
                )
            elif in_effect != {None}:
                scope = "its values all come to the same"
            raise InputError(
                f"{name} is swept, but it changes no point: {scope}. Give it one value, or sweep "
                "points where it applies."
            )
        if in_effect == {None} and experiment.axes.get(name) != [None]:
            warn(f"{name} is ignored: {scope}.")
        elif name in FUSION_KEYS:
            for level in experiment.axes.get(name, []):
                if isinstance(level, int) and level and level not in in_effect:
                    warn(f"{name}={level} merges no more here than a lower level, which is stored.")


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
    links = {name: other for name, other in experiment.links.items() if name not in experiment.axes}
    varying = [*experiment.swept_keys, *links]
    lists = [*experiment.axes.values(), *(each.values() for each in experiment.variants.values())]
    refers = any(holds_reference(value) for values in lists for value in values)
    fixed: Point = {}
    for name in key_names(experiment.axes):
        given = experiment.axes.get(name, [None])[0]
        may_be_read = refers and given is not None
        if name in varying or not (may_be_read or any(name in point for point in points)):
            continue
        defaults = {defaults_of(workload).get(name) for workload in workloads}
        if given is not None:
            fixed[name] = given
        elif len(defaults) == 1 and (
            name not in CONDITIONAL_DEFAULTS or {point.get(name) for point in points} == defaults
        ):
            fixed[name] = defaults.pop()
    keys = {
        "set": {name: value for name, value in fixed.items() if value is not None},
        "sweep": {name: experiment.axes[name] for name in experiment.swept_keys},
        "link": links,
        "variants": experiment.variants,
    }
    document = {
        "description": experiment.description,
        "interpolate": refers if "${" in repr(keys) else None,
        **(escaped(keys) if refers else keys),
        "plots": experiment.plots,
    }
    return {name: section for name, section in document.items() if section or section is False}
