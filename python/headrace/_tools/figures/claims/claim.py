"""Reading the `claims` of an experiment, whose scalars are all text."""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from headrace._errors import InputError
from headrace._messages import did_you_mean
from headrace._schema.columns import NUMERIC_METRICS, SAMPLED
from headrace._schema.extra_metrics import extra_metric
from headrace._schema.grid import VARIANT
from headrace._schema.overrides import Axes, parse_keywords
from headrace._schema.values import Count, Number

STAND_IN = "stand-in"
CALIBRATION = "calibration"
RELATIONS = ("above", "below", "near")
HOURS_IN_DAY = 24

_CLAIM_FIELDS = ("text", "paper", "cores", "set", "tests", "reduced", "absent", "marks")
_TEST_FIELDS = ("of", *RELATIONS, "metric", "per", "by", "within", "hours", "set")
_CORES = Count(1, 100_000)
_POSITIVE = Number(1e-12, 1e18)
_REDUCED_CORES = "2"
_TOLERANCE = "10%"

Hours = tuple[float, float]


@dataclass(frozen=True)
class Side:
    """`variants` is empty where none is named. `over` has inherited nothing yet."""

    variants: list[str]
    keys: Axes
    best: str | None = None
    over: "Side | None" = None


@dataclass(frozen=True)
class Bound:
    """The open range in which a value must lie."""

    relation: str
    target: float
    tolerance: float = 0

    @property
    def low(self) -> float:
        return -math.inf if self.relation == "below" else self.target / (1 + self.tolerance)

    @property
    def high(self) -> float:
        return math.inf if self.relation == "above" else self.target * (1 + self.tolerance)


@dataclass(frozen=True)
class Test:
    """Without `others`, the bound is on a side itself, and not on a ratio."""

    sides: list[Side]
    others: list[Side]
    bound: Bound
    metric: str
    per: str | None
    hours: list[Hours]
    keys: Axes


@dataclass(frozen=True)
class Check:
    """A way to test a claim. `layers` are its `set` sections, from the bottom up.

    A test of a share stays as YAML gave it, since it is read against the figure's profile.
    """

    cores: int
    layers: list[Axes]
    tests: list[Test | dict[str, Any]]


@dataclass(frozen=True)
class Claim:
    number: str
    text: str
    paper: str
    full: Check
    reduced: Check | None = None
    absent: str = ""
    marks: list[str] = field(default_factory=list)


def read_claims(section: Mapping[str, Any], variants: Collection[str]) -> list[Claim]:
    claims = []
    for number, entry in section.items():
        try:
            if entry is not None:
                claims.append(_claim(number, entry, variants))
        except InputError as error:
            raise InputError(f"In the claim {number}: {error}") from None
    return claims


def _claim(number: str, entry: object, variants: Collection[str]) -> Claim:
    fields = read_fields(entry, _CLAIM_FIELDS, "A claim")
    text, paper, absent = (read_text(fields, name) for name in ("text", "paper", "absent"))
    full = _check(fields, Check(1, [], []), variants)
    if not text or not (full.tests or absent):
        raise InputError("A claim needs its `text`, and `tests` or the reason in `absent`.")
    reduced = None
    if "reduced" in fields:
        given = read_fields(fields["reduced"], ("cores", "set", "tests"), "`reduced`")
        reduced = _check({"cores": _REDUCED_CORES} | given, full, variants)
    marks = as_list(fields.get("marks", []))
    for mark in marks:
        if mark not in (STAND_IN, CALIBRATION):
            raise InputError(f"{mark!r} is not a mark. Use {STAND_IN} or {CALIBRATION}.")
    return Claim(number, text, paper, full, reduced, absent, marks)


def _check(fields: Mapping[str, Any], base: Check, variants: Collection[str]) -> Check:
    tests = [_test(each, variants) for each in as_list(fields.get("tests", []))]
    try:
        cores = _CORES(fields.get("cores", base.cores))
    except ValueError as error:
        raise InputError(f"cores={fields['cores']} {error}") from None
    return Check(cores, [*base.layers, _keys(fields.get("set", {}))], tests or base.tests)


def _test(entry: object, variants: Collection[str]) -> Test | dict[str, Any]:
    if isinstance(entry, dict) and "share" in entry:
        return entry
    fields = read_fields(entry, _TEST_FIELDS, "A test")
    relations = [name for name in RELATIONS if name in fields]
    if "of" not in fields or len(relations) != 1:
        raise InputError(
            "A test needs `of` and one of above, below and near, as in {of: mine, above: theirs}."
        )
    other = fields[relations[0]]
    is_number = isinstance(other, str) and other not in variants and re.match(r"[-+.\d]", other)
    target = read_number(relations[0], other) if is_number else 1
    hours = [_hours(each) for each in as_list(fields.get("hours", []))]
    per = read_text(fields, "per")
    return Test(
        sides=_sides(fields["of"], variants),
        others=[] if is_number else _sides(other, variants),
        bound=read_bound(fields, relations[0], target),
        metric=_metric(read_text(fields, "metric") or "throughput_per_s", is_sampled=bool(hours)),
        per=_metric(per, is_sampled=bool(hours)) if per else None,
        hours=hours,
        keys=_keys(fields.get("set", {})),
    )


def read_bound(fields: Mapping[str, Any], relation: str, target: float) -> Bound:
    if "within" in fields and relation != "near":
        raise InputError(f"`within` is the tolerance of near. With {relation}, use `by`.")
    tolerance = read_number("within", fields.get("within", _TOLERANCE))
    target *= read_number("by", fields.get("by", "1"))
    return Bound(relation, target, tolerance if relation == "near" else 0)


def _sides(entry: object, variants: Collection[str]) -> list[Side]:
    if entry == []:
        raise InputError("A list of sides is empty. Name a variant, or give keys.")
    return [_side(each, variants) for each in as_list(entry)]


def _side(entry: object, variants: Collection[str]) -> Side:
    keys = dict(entry) if isinstance(entry, Mapping) else {VARIANT: entry}
    names, best, over = as_list(keys.pop(VARIANT, [])), keys.pop("best", ""), keys.pop("over", None)
    for name in names:
        if not isinstance(name, str) or name not in variants:
            raise InputError(
                f"{name!r} is not a variant of this figure.{did_you_mean(str(name), variants)} "
                "Name one, or give keys such as {allocator: slab}."
            )
    if not isinstance(best, str):
        raise InputError(f"best={best!r} is not a key. Give one, as in best: workers.")
    return Side(names, _keys(keys), best or None, None if over is None else _side(over, variants))


def _keys(entry: object) -> Axes:
    if not isinstance(entry, Mapping):
        raise InputError(f"set={entry!r} must be a mapping such as {{workers: 2}}.")
    keys = parse_keywords(entry, lists_sweep=True)
    if "repeats" in keys:
        raise InputError("A claim's points have the figure's repeats. Set them there.")
    return keys


def _metric(name: str, *, is_sampled: bool) -> str:
    known = list(SAMPLED) if is_sampled else NUMERIC_METRICS
    if name not in known and (is_sampled or not extra_metric(name)):
        kind = "a column that is sampled over time" if is_sampled else "a numeric result column"
        raise InputError(
            f"{name!r} is not {kind}.{did_you_mean(name, known)} See `headrace list metrics`."
        )
    return name


def _hours(entry: object) -> Hours:
    found = re.fullmatch(r"(\d+(?:\.\d+)?) ?- ?(\d+(?:\.\d+)?)", str(entry))
    if not found or not float(found[1]) < float(found[2]) <= HOURS_IN_DAY:
        raise InputError(f"hours={entry} is not a part of a day. Give one such as 15-22.")
    return float(found[1]), float(found[2])


def read_number(name: str, given: object) -> float:
    text = str(given).strip()
    try:
        return _POSITIVE(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        raise InputError(
            f"{name}={text} is not a number above 0. Give one such as 0.5, 2M or 10%."
        ) from None


def read_fields(entry: object, known: Collection[str], owner: str) -> dict[str, Any]:
    if not isinstance(entry, Mapping):
        raise InputError(f"{owner} must be a mapping, with the fields {', '.join(known)}.")
    for name in entry:
        if name not in known:
            raise InputError(
                f"{owner} has no field {name!r}.{did_you_mean(name, known)} Its fields are "
                f"{', '.join(known)}; put text that has a comma in quotes."
            )
    return {name: value for name, value in entry.items() if value is not None}


def read_text(fields: Mapping[str, Any], name: str) -> str:
    text = fields.get(name, "")
    if not isinstance(text, str):
        raise InputError(f"`{name}` must be text, but is {text!r}. Put it in quotes.")
    return text.strip()


def as_list(entry: Any) -> list[Any]:
    return entry if isinstance(entry, list) else [entry]
