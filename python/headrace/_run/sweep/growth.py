"""What a run becomes when its sweep is asked for again, with more repeats or more values."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from headrace._errors import InputError
from headrace._messages import counted
from headrace._schema.grid import Grid, repeats_of
from headrace._schema.identity import place_of
from headrace._schema.keys.goal import goal_keys, with_goal
from headrace._store.manifest import Manifest

# The sections of an experiment on which no trial depends.
_REVISABLE = ("description", "plots", "require", "compare")


def as_asked(folder: Path, old: Manifest, grid: Grid, hashes: Mapping[str, str]) -> Manifest:
    """Every old point keeps its number. Raises InputError unless `grid` has them all."""
    then, now = ({place_of(point): point for point in each} for each in (old.points, grid.points))
    if not then.keys() <= now.keys():
        names = sorted({name for name, _ in set().union(*then) ^ set().union(*now)})
        raise _different(folder, f" (it differs in {', '.join(names)})" if names else "")
    repeats_then, repeats_now = (repeats_of(each.points[0]) for each in (old, grid))
    if repeats_now < repeats_then:
        raise _different(folder, f" (it has {counted(repeats_then, 'repeat')})")

    added = [point for place, point in now.items() if place not in then]
    if not added and repeats_now == repeats_then:
        revised = {name: grid.experiment[name] for name in _REVISABLE if name in grid.experiment}
        kept = {name: each for name, each in old.experiment.items() if name not in _REVISABLE}
        return replace(old, experiment=with_goal(kept | revised, goal_keys(grid.experiment)))
    return replace(
        old,
        inputs={**old.inputs, **hashes},
        experiment=grid.experiment,
        axes=grid.axes,
        variant_keys=grid.variant_keys,
        points=[*(now[place_of(point)] for point in old.points), *added],
        first_added=len(old.points) if added else old.first_added,
    )


def describe_growth(old: Manifest, new: Manifest) -> str:
    """Return a sentence, or nothing."""
    sizes = [
        (len(old.points), len(new.points), "points"),
        (repeats_of(old.points[0]), repeats_of(new.points[0]), "repeats"),
    ]
    changes = [f"from {then:,} to {now:,} {noun}" for then, now, noun in sizes if now > then]
    link = " An old point runs beside the new, to pair them." * (len(new.points) > len(old.points))
    return f"The run grows {' and '.join(changes)}.{link}" if changes else ""


def _different(folder: Path, difference: str) -> InputError:
    return InputError(
        f"{folder} holds a different sweep{difference}, and a run is never overwritten. Choose "
        "another folder or, to add to this one, keep all of its values and repeats."
    )
