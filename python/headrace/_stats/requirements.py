"""Limits on results, such as latency_p99_us<500."""

import math
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from headrace._errors import InputError
from headrace._messages import did_you_mean
from headrace._schema.columns import NUMERIC_METRICS, refuse_as_gate
from headrace._schema.extra_metrics import extra_metric
from headrace._schema.metrics import METRICS, Metric
from headrace._schema.printed_metrics import printed_metrics
from headrace._stats.units import multiples_of

_FORM = re.compile(
    r"\s*(?P<metric>[\w.]+)\s*(?P<relation>[<>]=?)\s*"
    r"(?P<number>(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?)\s*(?P<unit>[^\W\d]*)\s*"
)
_PREFIXES = {"": 1.0, "k": 1e3, "M": 1e6, "G": 1e9}


def numeric_metric(name: str, columns: Iterable[object]) -> Metric:
    """`columns` is as in `find_metric`."""
    known = {each: METRICS[each] for each in NUMERIC_METRICS} | printed_metrics(columns)
    if metric := known.get(name) or extra_metric(name):
        return metric
    raise InputError(
        f"{name!r} is not a result with numbers.{did_you_mean(name, known)} "
        "`headrace list metrics` names them all."
    )


@dataclass(frozen=True)
class Requirement:
    text: str
    metric: Metric
    relation: str
    limit: float

    @property
    def is_ceiling(self) -> bool:
        return self.relation.startswith("<")

    @property
    def allowed(self) -> tuple[float, float]:
        """The least and the most that meet it."""
        far = -math.inf if self.is_ceiling else math.inf
        near = self.limit if self.relation.endswith("=") else math.nextafter(self.limit, far)
        return min(near, far), max(near, far)

    def excess(self, value: float) -> float:
        """The logarithm of the factor by which `value` is on the wrong side; else 0 or less."""
        distance = abs(math.log(max(value, 1e-12) / max(self.limit, 1e-12)))
        least, most = self.allowed
        return -distance if least <= value <= most else max(distance, 1e-9)


def read_requirements(
    given: str | Iterable[str] | None, columns: Collection[object] = ()
) -> list[Requirement]:
    is_one = isinstance(given, str) or not isinstance(given, Iterable | None)
    return [_requirement(text, columns) for text in ([given] if is_one else given or [])]


def _requirement(text: object, columns: Collection[object]) -> Requirement:
    parts = _FORM.fullmatch(text) if isinstance(text, str) else None
    if parts is None:
        raise InputError(
            f"The requirement {text!r} cannot be read. Give a result, one of < <= > >= and a "
            "number, in quotes that hide it from the shell: 'latency_p99_us<500'."
        )
    metric = numeric_metric(parts["metric"], columns)
    refuse_as_gate(metric.name)
    own = {name.replace("µ", "u"): size for size, name in multiples_of(metric.unit)}
    units = _PREFIXES | {name: size for name, size in own.items() if name.isalpha()}
    if (unit := parts["unit"].replace("µ", "u")) not in units:
        raise InputError(
            f"In the requirement {text!r}, {unit!r} is no unit of {metric.name}. Leave it out, or "
            f"choose from {', '.join(filter(None, units))}."
        )
    limit = float(parts["number"].replace("_", "")) * units[unit]
    return Requirement(parts[0].strip(), metric, parts["relation"], limit)
