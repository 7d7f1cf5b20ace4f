"""An experiment: the keys that it sets and sweeps, its variants and its plots."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import reduce
from pathlib import Path
from typing import Any

import yaml

from headrace._errors import InputError
from headrace._schema.comparison import Question
from headrace._schema.keys import find_key
from headrace._schema.overrides import Axes
from headrace._schema.part_files import UNDECLARED, Declarations
from headrace._schema.references import Lookup
from headrace._schema.values import Point

SCALES = ("quick", "paper")


def check_scale(scale: str) -> str:
    if scale not in SCALES:
        raise InputError(f"{scale!r} is not a scale. Use {' or '.join(SCALES)}.")
    return scale


@dataclass(frozen=True)
class Experiment:
    description: str = ""
    axes: Axes = field(default_factory=dict)
    variants: dict[str, Point] = field(default_factory=dict)
    plots: list[dict[str, Any]] = field(default_factory=list)
    # For a figure that is a profile: the tool under `with`, and its picture under `show`.
    profile: dict[str, str] = field(default_factory=dict)
    # Keys that take another key's value at each point, each with that other key.
    links: dict[str, str] = field(default_factory=dict)
    # As YAML gave them, by number. None drops a claim of the experiment that is extended.
    claims: dict[str, Any] = field(default_factory=dict)
    # As YAML gave it: what a figure's paper says.
    paper: dict[str, Any] = field(default_factory=dict)
    # What a figure changes for a further run, from which only predictions are taken.
    prediction: "Experiment | None" = None
    # Limits as they were typed, such as "latency_p99_us<500".
    require: list[str] = field(default_factory=list)
    # How the points are compared once they have run, and the file for that, which is not stored.
    compare: Question | None = None
    summary: Path | None = None
    # The file that names each key, for a mistake that shows only once parts are compiled.
    origins: dict[str, Path] = field(default_factory=dict, compare=False)

    @property
    def named_keys(self) -> list[str]:
        return [*self.axes, *self.variant_keys, *self.links]

    @property
    def variant_keys(self) -> list[str]:
        return list(dict.fromkeys(name for variant in self.variants.values() for name in variant))

    @property
    def swept_keys(self) -> list[str]:
        return [name for name, values in self.axes.items() if len(values) > 1]

    def extended(self, addition: "Experiment") -> "Experiment":
        axes = {name: values for name, values in self.axes.items() if name not in addition.links}
        predictions = [each for each in (self.prediction, addition.prediction) if each]
        return Experiment(
            description=addition.description or self.description,
            axes=layered(axes, addition.axes),
            variants=self.variants | addition.variants,
            plots=self.plots + addition.plots,
            profile=addition.profile or self.profile,
            links=self.links | addition.links,
            claims=self.claims | addition.claims,
            paper=_merged(self.paper, addition.paper),
            prediction=reduce(Experiment.extended, predictions) if predictions else None,
            require=self.require + addition.require,
            compare=addition.compare or self.compare,
            origins=self.origins | addition.origins,
        )

    def linked(self, given: Point, declared: Declarations = UNDECLARED) -> Point:
        """Fill in references, and add the keys that follow another unless they are given."""
        return Lookup(given, self.links, declared).point()

    def overridden(self, axes: Axes) -> "Experiment":
        self.refuse_variant_keys(axes)
        return replace(self, axes=layered(self.axes, axes))

    def refuse_variant_keys(self, names: Iterable[str]) -> None:
        for name in names:
            if name in self.variant_keys:
                raise InputError(
                    f"{name} is set by the experiment's variants, whose names would then be "
                    f"wrong. Leave {name} out, or change the variants."
                )


def _merged(below: dict[str, Any], above: dict[str, Any]) -> dict[str, Any]:
    """A field above replaces the one below, but a mapping does so entry by entry."""
    both = (name for name in above if all(isinstance(it.get(name), dict) for it in (below, above)))
    return below | above | {name: below[name] | above[name] for name in both}


def as_yaml(document: dict[str, Any]) -> str:
    """Spell an experiment's sections as its file has them."""
    return yaml.safe_dump(document, sort_keys=False, allow_unicode=True)


def layered(below: dict[str, Any], above: dict[str, Any]) -> dict[str, Any]:
    """Merge two layers of keys. A key above also displaces the key that it excludes."""
    displaced = {find_key(name).excludes for name in above if above[name] not in (None, [None])}
    return {name: value for name, value in below.items() if name not in displaced} | above
