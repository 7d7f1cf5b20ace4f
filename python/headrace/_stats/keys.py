"""Which columns of a frame are keys, and which of those are its axes."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from headrace._schema.columns import CONDITIONS, TRIAL_FILE
from headrace._schema.extra_metrics import extra_metric
from headrace._schema.keys.environment import ENV
from headrace._schema.metrics import METRICS
from headrace._schema.printed_metrics import printed_metrics
from headrace._stats.intervals import Ids
from headrace._stats.values import meaning, natural_order, plain

# These change the defaults of other keys, so they are the cause when several vary in step.
_LEADING_KEYS = ("variant", "workload", "pattern", "input.path")
NULL = -1


@dataclass(frozen=True)
class Key:
    """A key's distinct values in display order, and each row's index into them, or NULL."""

    values: list[Hashable]
    codes: Ids

    def value(self, row: int) -> Hashable:
        code = int(self.codes[row])
        return None if code == NULL else self.values[code]

    def take(self, rows: Ids) -> "Key":
        return Key(self.values, self.codes[rows])

    @property
    def varies(self) -> bool:
        return len(self.values) + bool((self.codes == NULL).any()) > 1


def _factorize(column: "pd.Series") -> tuple[Ids, list[Hashable]]:
    # Among nothing but text, pandas 2 merges the values that are not UTF-8. A null prevents that.
    cells = np.append(column.to_numpy(), [None]) if column.dtype == object else column
    try:
        codes, uniques = pd.factorize(cells)
    except TypeError:  # lists are not hashable
        codes, uniques = pd.factorize(pd.Series([plain(each) for each in cells], dtype=object))
    return codes[: len(column)], [plain(each) for each in uniques]


def encode(column: "pd.Series", given_order: Iterable[object] = ()) -> Key:
    """Number a column's values: those in `given_order` first, the rest in natural order.

    Times that are stored as text go by size, as numbers do on an axis.
    """
    codes, values = _factorize(column)
    kinds = {meaning(each)[0] for each in values}
    if isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered:
        given_order = column.dtype.categories
    elif "time" in kinds and "text" not in kinds:
        given_order = ()
    place = {meaning(each): index for index, each in enumerate(given_order)}
    order = sorted(
        range(len(values)),
        key=lambda i: (place.get(meaning(values[i]), len(place)), natural_order(values[i])),
    )
    renumbered = np.append(np.argsort(order), NULL).astype(np.intp)
    return Key([values[i] for i in order], renumbered[codes])


def group_ids(columns: Iterable[Ids], rows: int) -> Ids:
    """Number the distinct combinations of codes from 0, in sorted order."""
    ids = np.zeros(rows, dtype=np.intp)
    for codes in columns:
        if rows and codes.min() != codes.max():
            ids = np.unique(ids * (codes.max() + 2) + codes + 1, return_inverse=True)[1]
    return ids


def _count_groups(*columns: Ids) -> int:
    return int(group_ids(columns, len(columns[0])).max(initial=-1)) + 1 if columns else 1


def follows(effect: Ids, *causes: Ids) -> bool:
    """Say whether rows that agree on all `causes` always agree on `effect`."""
    return _count_groups(*causes, effect) == _count_groups(*causes)


def swept_values(trials: pd.DataFrame) -> Mapping[str, Sequence[object]]:
    """Return what the sweep recorded of its axes. Frames often lose it on the way here."""
    axes = trials.attrs.get("axes")
    return axes if isinstance(axes, Mapping) else {}


def is_recorded(name: str) -> bool:
    """Say whether a column is one that headrace fills for each trial, and so never a key."""
    is_result = name in METRICS or name == TRIAL_FILE or extra_metric(name) is not None
    return is_result and name not in CONDITIONS


def key_column(trials: pd.DataFrame, name: str) -> "pd.Series":
    """A null key does not apply, but a trial always ran on some machine, with some settings."""
    column = trials[name]
    if name not in CONDITIONS:
        return column
    column = column.astype(object).where(column.notna(), CONDITIONS[name])
    return _with_cores(column, trials) if name == "machine" and "cores" in trials else column


def _with_cores(machines: "pd.Series", trials: pd.DataFrame) -> "pd.Series":
    """A machine is another where taskset or a quota, and not `cpus`, has left it other cores."""
    settings = [machines, *([trials["cpus"]] if "cpus" in trials else [])]
    ids = group_ids((encode(each).codes for each in settings), len(trials))
    cores = pd.Series(
        pd.to_numeric(trials["cores"], errors="coerce").to_numpy(float, na_value=np.nan)
    )
    alike = cores.groupby(ids)
    varies = (alike.transform("nunique") > 1).to_numpy()
    if not varies.any():
        return machines
    # A trial that failed may not know its cores.
    usable = cores.fillna(alike.transform("max")).map(", {:g} usable".format).to_numpy()
    return machines.mask(varies, machines.astype(str) + usable)


def find_keys(
    trials: pd.DataFrame, *, settings: Collection[str] = (), measured: Collection[str] = ()
) -> dict[str, Key]:
    """Encode the columns that are settings. `settings` and `measured` settle doubtful ones."""
    swept = swept_values(trials)
    declared = {*settings, *swept, *trials.attrs.get("variant_keys", ())}
    columns = list(trials.columns)
    measured = {*measured, *printed_metrics(columns)}
    names = [name for name in columns if not is_recorded(name) and name not in measured]
    before_results = columns[: columns.index("repeat")] if "repeat" in columns else []

    keys: dict[str, Key] = {}
    doubtful = []
    for name in names:
        column = key_column(trials, name)
        is_named = name in declared or name.startswith(("kernel.", ENV))
        certain = is_named or column.dtype.kind not in "iuf"
        if certain or (name in before_results and _looks_typed(column, whole_numbers=True)):
            keys[name] = encode(column, swept.get(name, ()))
        else:
            doubtful.append(name)

    points = group_ids((key.codes for key in keys.values()), len(trials))
    repeats = pd.factorize(trials["repeat"])[0] if "repeat" in columns else None
    for name in doubtful:
        if _is_setting(trials[name], points, repeats):
            keys[name] = encode(trials[name])
            points = group_ids((points, keys[name].codes), len(trials))
    return {name: keys[name] for name in names if name in keys}


def _looks_typed(column: "pd.Series", whole_numbers: bool = False) -> bool:
    """Say whether every value is short enough to have been typed rather than computed."""
    return all(
        float(f"{value:.5g}") == value or (whole_numbers and value.is_integer())
        for value in map(float, column.dropna().unique())
    )


def _is_setting(column: "pd.Series", points: Ids, repeats: Ids | None) -> bool:
    """Tell a numeric setting from a number that the user computed from results.

    A setting that splits a point separates trials of the same round and recurs in most rounds.
    """
    pieces = _count_groups(points, pd.factorize(column)[0])
    if pieces == _count_groups(points):
        return column.nunique() <= 1 or _looks_typed(column)
    trials_per_piece = len(column) / pieces
    if repeats is None:
        return trials_per_piece >= 2 or _looks_typed(column)
    if _count_groups(points, repeats) == len(column):
        return False
    rounds = _count_groups(repeats)
    return trials_per_piece >= (rounds + 1) / 2 if rounds > 1 else _looks_typed(column)


def find_axes(
    keys: Mapping[str, Key], swept: Collection[str], chosen: Sequence[str] = ()
) -> list[str]:
    """Return `chosen`, then the further keys that it takes to tell all points apart."""
    others = [name for name, key in keys.items() if key.varies and name not in chosen]
    conditions = [name for name in others if name in CONDITIONS]
    others = [name for name in others if name not in conditions]
    others.sort(key=lambda name: _precedence(name, keys[name], list(swept)))
    # Someone who plots by a key that variants set wants such keys, not `variant` again.
    replaced = [
        name
        for name in others
        if any(keys[each].varies and follows(keys[each].codes, keys[name].codes) for each in chosen)
    ]
    optional = [name for name in others if name not in swept or len(keys[name].values) < 2]

    axes = [*chosen, *others]
    for name in dict.fromkeys([*replaced, *reversed(optional)]):
        rest = [each for each in axes if each != name]
        if follows(keys[name].codes, *(keys[each].codes for each in rest)) and not (
            len(keys[name].values) > 1 and _explains_nulls(name, rest, keys)
        ):
            axes = rest
    # A condition is shown even where it goes with another axis, unless the keys have set it.
    variables = [key.codes for name, key in keys.items() if name.startswith(ENV)]
    axes += [
        name
        for name in conditions
        if name == "machine" or not follows(keys[name].codes, *variables)
    ]
    return [name for name in dict.fromkeys([*chosen, *swept, *keys]) if name in axes]


def _precedence(name: str, key: Key, swept: list[str]) -> tuple[int, int]:
    if name in swept:
        return 0, swept.index(name)
    if len(key.values) < 2:
        return 3, name not in _LEADING_KEYS
    if name in _LEADING_KEYS:
        return 1, _LEADING_KEYS.index(name)
    return 2, bool((key.codes == NULL).any())


def _explains_nulls(name: str, rest: list[str], keys: Mapping[str, Key]) -> bool:
    """Say whether only `name` shows why another axis does not apply, as `pattern` for `workers`."""
    for axis in rest:
        nulls = (keys[axis].codes == NULL).astype(np.intp)
        causes = [keys[each].codes for each in rest if each != axis]
        if nulls.any() and follows(nulls, keys[name].codes) and not follows(nulls, *causes):
            return True
    return False
