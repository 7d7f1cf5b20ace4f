"""Which key goes on the x axis, which make series and which make panels."""

from dataclasses import dataclass

import numpy as np

from headrace._schema.columns import NUMERIC_METRICS
from headrace._schema.plot_spec import Spec
from headrace._stats.intervals import Ids
from headrace._stats.keys import NULL, Key, find_axes, follows, swept_values
from headrace._stats.summary import Points
from headrace._stats.values import is_number

# These move results by orders of magnitude, which would flatten the other series of a panel.
_BETTER_AS_PANELS = ("rate", "workload")


@dataclass(frozen=True)
class Roles:
    """If x is a measured column, `x` is the key that changes along a series, if any."""

    x: str | None
    series: list[str]
    panels: list[str]

    @property
    def placing(self) -> list[str]:
        return [*filter(None, [self.x]), *self.series, *self.panels]


def assign_roles(points: Points, spec: Spec) -> Roles:
    """Give every axis of the sweep a role, so that no two points share a place."""
    keys, swept = points.keys, swept_values(points.trials)
    by = spec.by or []
    x = spec.x
    best = [] if spec.best is None else [spec.best]
    taken = by + best
    free = [name for name in find_axes(keys, swept, taken) if name not in taken]
    if spec.kind in ("percentiles", "cdf", "timeline"):
        x = None
    elif x in NUMERIC_METRICS:
        # A line runs along a numeric key. One that joined names would hide which is which.
        numeric = _numeric(free, keys)
        if not numeric and "variant" in free:
            numeric = _numeric([name for name in keys if name not in taken], keys)
        x = _default_x(numeric, keys, taken) if numeric else None
    elif x is None:
        x = _default_x(free, keys, taken)
    chosen = ([] if x is None else [x]) + taken
    rest = find_axes(keys, swept, chosen)[len(chosen) :]
    if spec.by is None and rest:
        without_x = np.zeros(len(points.summary), bool) if x is None else keys[x].codes == NULL
        by = [_default_series(rest, keys, without_x.astype(np.intp))]
    return Roles(x, by, [name for name in rest if name not in by])


def _numeric(names: list[str], keys: dict[str, Key]) -> list[str]:
    varying = (name for name in names if len(keys[name].values) > 1)
    return [name for name in varying if all(map(is_number, keys[name].values))]


def _default_x(axes: list[str], keys: dict[str, Key], taken: list[str]) -> str | None:
    def preference(name: str) -> tuple[bool, ...]:
        values = keys[name].values
        numeric = all(map(is_number, values))
        return len(values) < 2, name != "workers", not numeric, name in _BETTER_AS_PANELS

    if axes:
        return min(axes, key=preference)
    fixed = [name for name in ("variant", "workers", "pattern", *keys) if name not in taken]
    return next((name for name in fixed if name in keys and NULL not in keys[name].codes), None)


def _default_series(axes: list[str], keys: dict[str, Key], without_x: Ids) -> str:
    def preference(name: str) -> tuple[int, ...]:
        # A baseline without x, such as pattern=seq, belongs in the same panel as its rivals.
        has_baseline = bool(without_x.any()) and follows(without_x, keys[name].codes)
        count = len(keys[name].values)
        return not has_baseline, name in _BETTER_AS_PANELS, name != "variant", -count

    return min(axes, key=preference)
