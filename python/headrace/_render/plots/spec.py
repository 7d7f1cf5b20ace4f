"""What to plot, and its form in an experiment's `plots` list."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Any

from headrace._errors import InputError
from headrace._messages import did_you_mean
from headrace._schema.extra_metrics import extra_metric
from headrace._schema.metrics import METRICS
from headrace._stats.columns import SAMPLED, TIME
from headrace._stats.criteria import higher_is_better
from headrace._stats.keys import CONDITIONS
from headrace._stats.summary import NUMERIC_METRICS
from headrace._stats.values import suggest

Size = tuple[float, float]
_INCHES = (1.5, 40.0)
_SCALES = ("linear", "log")
_KINDS = ("line", "bar", "speedup", "box", "percentiles", "timeline")
_DISTRIBUTIONS = ("box", "percentiles")


@dataclass(frozen=True)
class Spec:
    """One plot. What is None is chosen from the data. A timeline has its y in `stacked`."""

    x: str | None = None
    y: str = "throughput_per_s"
    by: list[str] | None = None
    kind: str = "line"
    annotate: str | None = None
    labels: Mapping[Any, Any] = field(default_factory=dict)
    where: Mapping[str, list[Any]] = field(default_factory=dict)
    title: str | None = None
    name: str | None = None
    size: Size | None = None
    xlabel: str | None = None
    ylabel: str | None = None
    xscale: str | None = None
    yscale: str | None = None
    best: str | None = None
    relative_to: str | None = None
    stacked: list[str] = field(default_factory=list)

    @property
    def chosen_keys(self) -> list[str]:
        return [name for name in (self.x, *(self.by or []), self.best) if name is not None]

    @property
    def shows_distribution(self) -> bool:
        return self.kind in _DISTRIBUTIONS

    @property
    def has_columns(self) -> bool:
        return self.kind in ("bar", "box")


def check_spec(spec: Mapping[str, Any], keys: Iterable[str]) -> None:
    """Raise InputError unless `spec` is a valid plot of a sweep that has these keys."""
    check_names(read_spec(spec), list(keys))


def read_spec(entry: object) -> Spec:
    """Check the form of a plot entry. Its scalars may all be text, as YAML gave them."""
    if not isinstance(entry, Mapping):
        raise InputError(
            f"The plot entry {entry!r} is not a mapping. "
            "Write one such as {x: workers, y: throughput_per_s, by: allocator}."
        )
    known = [each.name for each in fields(Spec) if each.name != "stacked"]
    readers: dict[str, Callable[[object], object]] = {
        "by": partial(_names, "by"),
        "labels": _labels,
        "where": _where,
        "size": read_size,
    }
    if entry.get("kind") == "timeline":
        readers["y"] = partial(_names, "y")
    values: dict[str, Any] = {}
    for name, value in entry.items():
        if name not in known:
            raise InputError(f"A plot has no field {name!r}. {suggest(name, known)}")
        if value is not None:
            values[name] = readers[name](value) if name in readers else _text(name, value)
    for name in ("xscale", "yscale"):
        if values.get(name, "log") not in _SCALES:
            raise InputError(f"{name}={values[name]!r} is not a scale. Use linear or log.")
    if values.get("kind") == "timeline":
        return _timeline_spec(**values)
    spec = Spec(**values)
    _check_kind(spec, given=values)
    # The median says which points have latencies, and in what unit.
    return replace(spec, y="latency_p50_us") if spec.shows_distribution else spec


def _timeline_spec(x: str = TIME, y: Iterable[str] = (), **values: Any) -> Spec:
    spec = Spec(stacked=list(dict.fromkeys(y)), **values)
    if x != TIME:
        raise InputError(
            f"kind=timeline has the time on x, not {x!r}. Leave x out; by chooses the lines."
        )
    for name in ("xscale", "annotate", "best", "relative_to"):
        if name in values:
            raise InputError(
                f"kind=timeline draws every sample, and takes no {name}. Leave it out."
            )
    if spec.ylabel and len(spec.stacked) != 1:
        raise InputError(
            "ylabel names one axis, but a timeline stacks several. Give one y with it."
        )
    return spec


def _check_kind(spec: Spec, given: Collection[str]) -> None:
    if spec.kind not in _KINDS:
        raise InputError(f"kind={spec.kind!r} is not a kind of plot. {suggest(spec.kind, _KINDS)}")
    if spec.shows_distribution and "y" in given:
        raise InputError(f"kind={spec.kind} shows all latencies, not y={spec.y!r}. Leave y out.")
    for name in ("x", "xscale", "annotate"):
        if spec.kind == "percentiles" and name in given:
            raise InputError(
                f"kind=percentiles has the percentile on x, so it takes no {name}. Leave it out; "
                "by chooses the curves."
            )
    if spec.has_columns and spec.x in NUMERIC_METRICS:
        raise InputError(
            f"x={spec.x!r} is a result, which two points may share, but kind={spec.kind} needs a "
            "place for each. Give a key as x."
        )
    if spec.relative_to is not None:
        _check_relative(spec)


def _check_relative(spec: Spec) -> None:
    if spec.kind not in ("line", "bar"):
        raise InputError(f"kind={spec.kind} takes no relative_to. Use kind=line or kind=bar.")
    if not spec.by:
        raise InputError(
            f"relative_to={spec.relative_to!r} is a value of by, but there is no by. Give the key."
        )
    if spec.x in NUMERIC_METRICS:
        raise InputError(
            f"relative_to compares series at the same x, but x={spec.x!r} is a result, in which "
            "they may differ. Give a key as x."
        )


def check_names(spec: Spec, keys: Collection[str], own_results: Collection[str] = ()) -> None:
    """Check that `spec` names only these keys, numeric metrics and the user's `own_results`."""
    for name in spec.stacked:
        if name not in (sampled := list(dict.fromkeys([*SAMPLED, *own_results]))):
            raise InputError(f"y={name!r} is not sampled over time. {suggest(name, sampled)}")
    results = [*NUMERIC_METRICS, *own_results]
    if spec.y in SAMPLED and spec.y not in results:
        raise InputError(f"y={spec.y!r} is sampled over time. Give kind=timeline with it.")
    if spec.y not in results and not extra_metric(spec.y):
        problem = "is not a result column"
        if spec.y in METRICS or spec.y in keys:
            problem = "is not a measured number"
        raise InputError(f"y={spec.y!r} {problem}. {suggest(spec.y, results)}")

    if spec.annotate is not None and spec.annotate not in (*NUMERIC_METRICS, spec.best):
        advice = suggest(spec.annotate, [*NUMERIC_METRICS, *filter(None, [spec.best])])
        if spec.annotate in keys:
            advice = "A key can be written above the marks only if it is also given as best."
        raise InputError(f"annotate={spec.annotate!r} is not a measured number. {advice}")

    uses = [] if spec.x is None or spec.x in NUMERIC_METRICS else [("x", spec.x)]
    uses += [("by", name) for name in spec.by or []] + [("where", name) for name in spec.where]
    uses += [] if spec.best is None else [("best", spec.best)]
    for role, name in uses:
        if name in METRICS and name not in CONDITIONS:
            raise InputError(
                f"{role}={name!r} is a result, but {role} takes a key such as workers. "
                "Plot a result as y."
            )
        if name not in keys:
            near = did_you_mean(name, [*keys, *NUMERIC_METRICS]) if role == "x" else ""
            advice = near.lstrip() or suggest(name, keys)
            raise InputError(f"{role}={name!r} is not a key of this run. {advice}")
    if spec.best is not None:
        _check_best(spec)
    for name in spec.chosen_keys:
        if name == spec.y or spec.chosen_keys.count(name) > 1:
            raise InputError(f"{name!r} is given twice among x, y and by. Give it one role.")


def _check_best(spec: Spec) -> None:
    if spec.best in (spec.x, *(spec.by or [])):
        raise InputError(
            f"best={spec.best!r} keeps one value of that key for each mark, so the key cannot "
            "also be x or by. Give it one role."
        )
    if higher_is_better(spec.y) is None:
        raise InputError(
            f"best={spec.best!r} cannot tell whether more or less of y={spec.y!r} is better. "
            "Plot a throughput, a time, memory or energy, or leave best out."
        )


def read_size(value: object) -> Size:
    """Return (width, height) in inches, from a pair or from text such as "3.3x2.4"."""
    parts: Any = value.lower().split("x") if isinstance(value, str) else value
    try:
        width, height = map(float, parts)
    except (TypeError, ValueError):
        width = height = math.nan
    least, most = _INCHES
    if not (least <= width <= most and least <= height <= most):
        raise InputError(
            f"size={value!r} is not a width and a height of {least:g} to {most:g} inches. "
            "One column of a paper is about 3.3x2.4."
        )
    return width, height


def _text(name: str, value: object) -> str:
    if not isinstance(value, str | int | float):
        raise InputError(f"A plot's {name} takes one value, but got {value!r}. Give just one.")
    return str(value)


def _names(role: str, value: object) -> list[str]:
    if isinstance(value, list | tuple):
        return [_text(role, each) for each in value]
    return [name.strip() for name in _text(role, value).split(",") if name.strip()]


def _labels(value: object) -> dict[Any, str]:
    if not isinstance(value, Mapping):
        raise InputError(
            f"labels={value!r} is not a mapping. Map values to names: {{slab: Slab allocator}}."
        )
    return {old: _text("label", new) for old, new in value.items()}


def _where(value: object) -> dict[str, list[Any]]:
    if not isinstance(value, Mapping):
        raise InputError(f"where={value!r} is not a mapping. Map keys to values: {{rate: max}}.")
    wanted: dict[str, list[Any]] = {}
    for name, each in value.items():
        if isinstance(each, Mapping):
            wanted |= _where({f"{name}.{inner}": item for inner, item in each.items()})
        elif each == []:
            raise InputError(f"where gives no value for {name!r}, so nothing is left. Give one.")
        else:
            wanted[str(name)] = list(each) if isinstance(each, list | tuple) else [each]
    return wanted
