"""What to plot: an entry of an experiment's `plots`, or the arguments of `plot`."""

import math
from collections.abc import Collection, Iterable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from headrace._errors import InputError
from headrace._messages import did_you_mean, suggest
from headrace._schema.columns import CONDITIONS, NUMERIC_METRICS, SAMPLED, THROUGHPUT, TIME
from headrace._schema.criteria import higher_is_better
from headrace._schema.extra_metrics import extra_metric
from headrace._schema.metrics import METRICS
from headrace._schema.validation import Model, validated

Size = tuple[float, float]
_INCHES = (1.5, 40.0)
# What a distribution can be of, and its name on an axis.
DISTRIBUTED = {"latency": "Latency", "transit": "Transit time"}
# kind: what it shows, and the fields that it therefore does not take
_REFUSED = {
    "speedup": ("divides each series by its own first point", ["relative_to"]),
    "box": ("shows all latencies", ["relative_to"]),
    "percentiles": (
        "shows all latencies, with the percentile on x",
        ["x", "xscale", "annotate", "relative_to"],
    ),
    "cdf": (
        "shows all latencies on x, and their share on y",
        ["x", "yscale", "annotate", "relative_to"],
    ),
    "heatmap": ("has a cell for each value of x, and a number in it", ["xscale", "annotate"]),
    "timeline": (
        "draws every sample, with the time on x",
        ["x", "xscale", "annotate", "best", "relative_to"],
    ),
}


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
            f"{value!r} is not a width and a height of {least:g} to {most:g} inches. As a size, "
            "one column of a paper is about 3.3x2.4."
        )
    return width, height


def _split(names: object) -> object:
    is_text = isinstance(names, str)
    return list(filter(None, map(str.strip, str(names).split(",")))) if is_text else names


def _flattened(where: object) -> object:
    """Give nested keys their dotted names, and each key a list of values."""
    if not isinstance(where, Mapping):
        return where
    wanted: Any = {}
    for name, each in where.items():
        if isinstance(each, Mapping):
            wanted |= _flattened({f"{name}.{inner}": item for inner, item in each.items()})
        elif each == []:
            raise InputError(f"{name!r} has no value, so nothing is left. Give one.")
        else:
            wanted[name] = each if isinstance(each, list | tuple) else [each]
    return wanted


_Names = Annotated[list[str], BeforeValidator(_split)]
_Scale = Literal["linear", "log"]
_Kind = Literal["line", "bar", "speedup", "heatmap", "box", "percentiles", "cdf", "timeline"]
_Corner = Literal["best", "upper left", "upper right", "lower left", "lower right"]
_Legend = Annotated[
    Literal["below", "right", "none", _Corner] | None,
    BeforeValidator(lambda given: "none" if given is False else None if given is True else given),
]


class Spec(Model):
    """One plot. What is None is chosen from the data. Only a timeline has several `columns`."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    x: str | None = None
    columns: _Names = Field(default=[], alias="y")
    by: _Names | None = None
    kind: _Kind = "line"
    annotate: str | None = None
    labels: dict[Any, str] = Field(default={})
    where: Annotated[dict[str, list[Any]], BeforeValidator(_flattened)] = Field(default={})
    title: str | None = None
    name: str | None = None
    size: Annotated[Size, BeforeValidator(read_size)] | None = None
    xlabel: str | None = None
    ylabel: str | None = None
    xscale: _Scale | None = None
    yscale: _Scale | None = None
    best: str | None = None
    relative_to: str | None = None
    as_day: bool = False
    legend: _Legend = None
    legend_columns: int | None = Field(default=None, ge=1)
    legend_notes: bool = True

    @property
    def y(self) -> str:
        if self.shows_distribution:  # The median says which points have one, and in what unit.
            return f"{self.distributed}_p50_us"
        return self.columns[0] if self.columns else THROUGHPUT

    @property
    def distributed(self) -> str:
        return self.columns[0].partition("_")[0] if self.columns else "latency"

    @property
    def stacked(self) -> list[str]:
        return list(dict.fromkeys(self.columns)) if self.kind == "timeline" else []

    @property
    def chosen_keys(self) -> list[str]:
        return [name for name in (self.x, *(self.by or []), self.best) if name is not None]

    @property
    def shows_distribution(self) -> bool:
        return self.kind in ("box", "percentiles", "cdf")

    @property
    def has_columns(self) -> bool:
        return self.kind in ("bar", "box", "heatmap")

    def with_y(self, name: str) -> Self:
        return self.model_copy(update={"columns": [name]})

    @model_validator(mode="after")
    def _suits_its_kind(self) -> Self:
        shows, refused = _REFUSED.get(self.kind, ("", []))
        for name in refused:
            if getattr(self, name) is not None:
                raise ValueError(f"kind={self.kind} {shows}, so it takes no {name}. Leave it out.")
        if self.shows_distribution and set(self.columns) - {*DISTRIBUTED}:
            raise ValueError(
                f"kind={self.kind} shows all the samples of {' or '.join(DISTRIBUTED)}, so it "
                "takes no y but one of those words. Give one, or leave it out."
            )
        if self.kind != "timeline" and len(self.columns) > 1:
            raise ValueError(f"kind={self.kind} takes one y, but got {self.columns}. Give one.")
        if self.kind == "timeline" and self.ylabel and len(self.stacked) != 1:
            raise ValueError("ylabel names one axis, but a timeline stacks several. Give one y.")
        if self.as_day and self.kind != "timeline":
            raise ValueError("as_day puts hours on the axis of a timeline. Give kind=timeline.")
        if self.relative_to is not None and not self.by:
            raise ValueError("relative_to is a value of by, but there is no by. Give the key.")
        if self.x in NUMERIC_METRICS and (self.has_columns or self.relative_to is not None):
            raise ValueError(
                f"x={self.x!r} is a result, but bars, boxes, cells and relative_to need the same "
                "places for every series. Give a key as x."
            )
        return self


FIELDS = [field.alias or name for name, field in Spec.model_fields.items()]


def read_spec(entry: object) -> Spec:
    """Check the form of a plot. A null is as good as a field that is left out."""
    if isinstance(entry, Mapping):
        given = {name: value for name, value in entry.items() if value is not None}
        if given.get("kind") == "timeline" and given.get("x") == TIME:
            del given["x"]
        entry = given
    return validated(Spec, entry, "a plot")


def check_spec(entry: object, keys: Iterable[str]) -> None:
    """Raise InputError unless `entry` is a valid plot of a sweep that has these keys."""
    check_names(read_spec(entry), list(keys))


def check_names(spec: Spec, keys: Collection[str], own_results: Collection[str] = ()) -> None:
    """Check that `spec` names only these keys, numeric metrics and the user's `own_results`."""
    for name in spec.stacked:
        if name not in (sampled := list(dict.fromkeys([*SAMPLED, *own_results]))):
            raise InputError(f"y={name!r} is not sampled over time. {suggest(name, sampled)}")
    results = [*NUMERIC_METRICS, *own_results, *spec.stacked]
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
        _check_best(spec, keys)
    for name in spec.chosen_keys:
        if name == spec.y or spec.chosen_keys.count(name) > 1:
            raise InputError(f"{name!r} is given twice among x, y and by. Give it one role.")


def _check_best(spec: Spec, keys: Collection[str]) -> None:
    if spec.best in (spec.x, *(spec.by or [])):
        raise InputError(
            f"best={spec.best!r} keeps one value of that key for each mark, so the key cannot "
            "also be x or by. Give it one role."
        )
    if higher_is_better(spec.y, keys) is None:
        raise InputError(
            f"best={spec.best!r} cannot tell whether more or less of y={spec.y!r} is better. "
            "Plot a throughput, a time, memory or energy, or leave best out."
        )
