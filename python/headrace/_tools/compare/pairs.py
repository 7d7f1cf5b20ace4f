"""Which points of two runs are the same."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import cast

from headrace._messages import printable
from headrace._schema.columns import CONDITIONS
from headrace._schema.identity import work_of
from headrace._schema.values import Point
from headrace._stats.summary import Points
from headrace._stats.values import show_setting


@dataclass(frozen=True)
class Pairing:
    """`rows` has each point's row in the two runs, and `changes` what was set differently."""

    rows: list[tuple[int | None, int | None]]
    changes: list[str]


def pair(old: Points, new: Points) -> Pairing:
    """A key with one value in each run is what is compared, so it keeps no points apart.

    Nor do the machine and the malloc settings, though they split the points within a run.
    """
    before, after = _settings(old), _settings(new)
    changes = {}
    for name in sorted({name for point in [*before, *after] for name in point}):
        then, now = _values(name, before), _values(name, after)
        if before and after and then != now and len(then) == len(now) == 1:
            shown = (show_setting(name, each.pop()) for each in (then, now))
            changes[name] = "{} {} to {}".format(printable(name), *shown)

    def rows_by_work(points: Points, settings: Sequence[Point]) -> dict[object, dict[object, int]]:
        """Variants may be equal, and are then paired in their order."""
        rows: dict[object, dict[object, int]] = {}
        seen: Counter[object] = Counter()
        for row, point in enumerate(settings):
            work = frozenset(item for item in point.items() if item[0] not in changes)
            under = _conditions(points, row)
            rows.setdefault((work, seen[work, under]), {})[under] = row
            seen[work, under] += 1
        return rows

    old_rows, new_rows = rows_by_work(old, before), rows_by_work(new, after)
    rows = [
        each
        for work in old_rows | new_rows
        for each in _pairs(old_rows.get(work, {}), new_rows.get(work, {}))
    ]
    return Pairing(rows, list(changes.values()))


def _pairs(old: dict[object, int], new: dict[object, int]) -> list[tuple[int | None, int | None]]:
    """Each meets its like in the other run, or else the first there that did the same work."""
    first_old, first_new = (next(iter(rows.values()), None) for rows in (old, new))
    pairs = ((old.get(under, first_old), new.get(under, first_new)) for under in old | new)
    return list(dict.fromkeys(pairs))


def _conditions(points: Points, row: int) -> tuple[Hashable, ...]:
    keys = points.keys
    return tuple(keys[name].value(row) if name in keys else None for name in CONDITIONS)


def _settings(points: Points) -> list[Point]:
    keys = {name: points.keys[name] for name in points.keys.keys() - {"timeout", *CONDITIONS}}
    settings = []
    for row in range(len(points.summary)):
        values = {name: key.value(row) for name, key in keys.items()}
        point = {name: value for name, value in values.items() if value is not None}
        settings.append(cast(Point, dict(work_of(cast(Point, point)))))
    return settings


def _values(name: str, points: Sequence[Point]) -> set[object]:
    return {point[name] for point in points if name in point} or {None}
