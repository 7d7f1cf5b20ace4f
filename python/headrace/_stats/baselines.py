"""Which point of a run each other point is set against."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np

from headrace._errors import InputError
from headrace._messages import printable, suggest
from headrace._schema.keys.environment import ENV
from headrace._stats.keys import NULL, Key, find_axes, group_ids, swept_values
from headrace._stats.summary import Points
from headrace._stats.values import meaning, show_setting

# The rows of a base and of a point. None stands for a partner that the run lacks.
Match = tuple[int | None, int | None]


@dataclass(frozen=True)
class Baseline:
    by: str
    value: Hashable
    matches: list[Match]


def baseline_of(points: Points, by: str | None, value: object) -> Baseline:
    """`by` defaults to the command or the only swept key, and `value` to its first."""
    by = _compared_key(points, by)
    key = points.keys[by]
    is_unset = (key.codes == NULL).any()
    if value is None:
        codes = [NULL if is_unset and by.startswith(ENV) else 0]
    else:
        codes = codes_of(by, key, [value]) or [NULL] * bool(is_unset and value == "null")
    if not codes:
        known = [show_setting(by, each) for each in key.values]
        raise InputError(
            f"The baseline {value!r} is no value of {printable(by)} in this run. "
            f"{suggest(str(value), known)}"
        )
    others = find_axes(points.keys, swept_values(points.trials), [by])[1:]
    matches = matched(key, codes[0], (points.keys[name] for name in others))
    return Baseline(by, None if codes[0] == NULL else key.values[codes[0]], matches)


def _compared_key(points: Points, by: str | None) -> str:
    axes = points.axes
    if not axes:
        raise InputError(
            "The run has no two points to compare. Sweep a key, as in allocator=glibc,slab, or "
            "compare two runs."
        )
    if by is None:
        if len(axes) == 1 or "command" in axes:
            return "command" if "command" in axes else axes[0]
        raise InputError(
            f"The run's points differ in {printable(', '.join(axes))}. Name the key to compare "
            f"by, as in --by {printable(axes[0])}."
        )
    if by not in points.keys or not points.keys[by].varies:
        raise InputError(
            f"{by!r} is no key that varies in this run, so nothing can be compared by it. "
            f"{suggest(by, axes)}"
        )
    return by


def codes_of(name: str, key: Key, wanted: Iterable[object]) -> list[int]:
    """Find these values among those of a key, however they are spelled."""
    meanings = set(map(meaning, wanted))
    spellings = ({meaning(each), meaning(show_setting(name, each))} for each in key.values)
    return [code for code, spelled in enumerate(spellings) if spelled & meanings]


def matched(by: Key, base: int, others: Iterable[Key]) -> list[Match]:
    """Match each point with those where `by` has the code `base`, and the `others` agree.

    A key that does not apply to one side, as `workers` to pattern=seq, keeps nothing apart.
    """
    columns, bases = [key.codes for key in others], np.flatnonzero(by.codes == base)
    matches: list[Match] = []
    for code in sorted(set(by.codes.tolist()) - {base}):
        rows = np.flatnonzero(by.codes == code)
        shared = (each for each in columns if min(each[rows].max(), each[bases].max()) != NULL)
        places = group_ids(shared, len(by.codes)).tolist()
        bases_at: dict[int, list[int | None]] = {}
        for row in bases.tolist():
            bases_at.setdefault(places[row], []).append(row)
        matches += [
            (each, row) for row in rows.tolist() for each in bases_at.get(places[row], [None])
        ]
        if code != NULL:
            met = {places[row] for row in rows.tolist()}
            matches += [(row, None) for row in bases.tolist() if places[row] not in met]
    return list(dict.fromkeys(matches))
