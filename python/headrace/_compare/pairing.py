"""Which points of two runs are the same."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

from headrace._analysis.summary import Points
from headrace._analysis.values import show_setting
from headrace._config.identity import work_of
from headrace._config.values import Point
from headrace._messages import printable
from headrace._sweep.schedule import works_of


@dataclass(frozen=True)
class Pairing:
    """`rows` has each point's row in the two runs, and `changes` what was set differently."""

    rows: list[tuple[int | None, int | None]]
    changes: list[str]


def pair(old: Points, new: Points) -> Pairing:
    """A key with one value in each run is what is compared, so it keeps no points apart."""
    before, after = _settings(old), _settings(new)
    changes = {}
    for name in sorted({name for point in [*before, *after] for name in point}):
        then, now = _values(name, before), _values(name, after)
        if before and after and then != now and len(then) == len(now) == 1:
            shown = (show_setting(name, each.pop()) for each in (then, now))
            changes[name] = "{} {} to {}".format(printable(name), *shown)

    def rows_by_work(points: Sequence[Point]) -> dict[object, int]:
        kept = [{name: point[name] for name in point.keys() - changes} for point in points]
        return {work: row for row, work in enumerate(works_of(kept))}

    old_rows, new_rows = rows_by_work(before), rows_by_work(after)
    rows = [(old_rows.get(work), new_rows.get(work)) for work in old_rows | new_rows]
    return Pairing(rows, list(changes.values()))


def _settings(points: Points) -> list[Point]:
    settings = []
    for row in range(len(points.summary)):
        values = {name: key.value(row) for name, key in points.keys.items() if name != "timeout"}
        point = {name: value for name, value in values.items() if value is not None}
        settings.append(cast(Point, dict(work_of(cast(Point, point)))))
    return settings


def _values(name: str, points: Sequence[Point]) -> set[object]:
    return {point[name] for point in points if name in point} or {None}
