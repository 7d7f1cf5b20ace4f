"""Which points of two runs are the same."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, cast

from headrace._messages import printable
from headrace._schema.columns import CONDITIONS
from headrace._schema.identity import work_of
from headrace._schema.values import Point
from headrace._stats.summary import Points
from headrace._stats.values import show_setting

# A point's row in each run.
_Rows = tuple[int | None, int | None]


def pair(old: Points, new: Points) -> tuple[list[_Rows], list[str]]:
    """Also name the keys with one value in each run: they are compared, and keep no points apart.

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
            under = tuple(map(values_at(points, row, CONDITIONS).get, CONDITIONS))
            rows.setdefault((work, seen[work, under]), {})[under] = row
            seen[work, under] += 1
        return rows

    old_rows, new_rows = rows_by_work(old, before), rows_by_work(new, after)
    rows = [
        each
        for work in old_rows | new_rows
        for each in _pairs(old_rows.get(work, {}), new_rows.get(work, {}))
    ]
    return rows, list(changes.values())


def _pairs(old: dict[object, int], new: dict[object, int]) -> list[_Rows]:
    """Each meets its like in the other run, or else the first there that did the same work."""
    first_old, first_new = (next(iter(rows.values()), None) for rows in (old, new))
    pairs = ((old.get(under, first_old), new.get(under, first_new)) for under in old | new)
    return list(dict.fromkeys(pairs))


def values_at(points: Points, row: int | None, names: Iterable[str]) -> dict[str, Any]:
    if row is None:
        return {}
    return {name: points.keys[name].value(row) for name in names if name in points.keys}


def _settings(points: Points) -> list[Point]:
    names = points.keys.keys() - {"timeout", *CONDITIONS}
    rows = (values_at(points, row, names).items() for row in range(len(points.summary)))
    given = ({name: value for name, value in row if value is not None} for row in rows)
    return [cast(Point, dict(work_of(point))) for point in given]


def _values(name: str, points: Sequence[Point]) -> set[object]:
    return {point[name] for point in points if name in point} or {None}
