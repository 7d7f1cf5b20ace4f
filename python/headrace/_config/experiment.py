"""An experiment: the keys that it sets and sweeps, its variants and its plots."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from headrace._config.keys import KEYS
from headrace._config.overrides import Axes
from headrace._config.values import Point
from headrace._errors import InputError


@dataclass(frozen=True)
class Experiment:
    description: str = ""
    axes: Axes = field(default_factory=dict)
    variants: dict[str, Point] = field(default_factory=dict)
    plots: list[dict[str, Any]] = field(default_factory=list)
    # For a figure that is a profile: the tool under `with`, and its picture under `show`.
    profile: dict[str, str] = field(default_factory=dict)

    @property
    def variant_keys(self) -> list[str]:
        return list(dict.fromkeys(name for variant in self.variants.values() for name in variant))

    @property
    def swept_keys(self) -> list[str]:
        return [name for name, values in self.axes.items() if len(values) > 1]

    def extended(self, addition: "Experiment") -> "Experiment":
        return Experiment(
            description=addition.description or self.description,
            axes=layered(self.axes, addition.axes),
            variants=self.variants | addition.variants,
            plots=self.plots + addition.plots,
            profile=addition.profile or self.profile,
        )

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


def layered(below: dict[str, Any], above: dict[str, Any]) -> dict[str, Any]:
    """Merge two layers of keys. A key above also displaces the key that it excludes."""
    displaced = {KEYS[name].excludes for name in above if above[name] not in (None, [None])}
    return {name: value for name, value in below.items() if name not in displaced} | above
