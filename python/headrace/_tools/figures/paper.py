"""A figure's section `paper`: the parameters and numbers that its text gives, and ours for each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

from pydantic import Field, PositiveInt, field_validator, model_validator

from headrace._errors import InputError
from headrace._messages import warn
from headrace._schema.experiment import Experiment
from headrace._schema.keys import find_key
from headrace._schema.marks import OVERSUBSCRIBED
from headrace._schema.plot_spec import read_spec
from headrace._schema.validation import validated
from headrace._stats.summary import ESTIMATED
from headrace._stats.units import show_quantity
from headrace._stats.values import show_setting
from headrace._store.figure_index import PREDICTED_MARK, Paper, Parameter, Published, Reading
from headrace._tools.figures.claims.claim import kind_of_test
from headrace._tools.figures.claims.entries import RELATIONS, Entry, Positive, read_number
from headrace._tools.figures.claims.evidence import Answer, Evidence
from headrace._tools.figures.claims.questions import Plan, Planner, Question
from headrace._tools.figures.claims.shares import Share
from headrace._tools.figures.claims.verdicts import REDUCED


class _Parameter(Entry):
    """Ours is the figure's value of `key`, the words in `ours`, or both."""

    paper: str
    section: str = ""
    key: str = ""
    ours: str = ""

    @model_validator(mode="after")
    def _check_ours(self) -> Self:
        if not (self.key or self.ours):
            raise ValueError("a parameter needs our `key`, or words in `ours`.")
        return self

    def beside(self, name: str, experiment: Experiment) -> Parameter:
        parts = [self.ours]
        if self.key:
            key = find_key(self.key).name
            of_variants = (keys[key] for keys in experiment.variants.values() if key in keys)
            values = dict.fromkeys([*experiment.axes.get(key, []), *of_variants])
            shown = ",".join(show_setting(key, value) for value in values)
            parts.insert(0, f"{key}={shown}" if shown else f"the default of {key}")
        return Parameter(name, self.section, self.paper, "; ".join(filter(None, parts)))


class _Value(Entry):
    """`ours` is a test without its relation, and takes the keys of the `claim` of that number."""

    name: str
    section: str
    value: str
    qualifier: Literal["", "about", "over", "under", "up to", "on average"] = ""
    unit: str = ""
    ours: dict[str, Any] = Field({})
    claim: str = ""
    plot: PositiveInt | None = None
    x: Positive | None = None
    axis: Literal["x", "y"] = "y"

    @field_validator("value")
    @classmethod
    def _check_value(cls, text: str) -> str:
        _quotient(text)
        return text

    @model_validator(mode="after")
    def _check_whole(self) -> Self:
        if (self.x or self.axis == "x") and not self.plot:
            raise ValueError("`x` is a place in a plot. Give its number as `plot`.")
        if relations := self.ours.keys() & {*RELATIONS, "by", "within"}:
            raise ValueError(f"`ours` tests nothing, so it takes no {min(relations)}. Use `over`.")
        return self

    @property
    def published(self) -> Published:
        number, is_ratio = _quotient(self.value), "over" in self.ours or "/" in self.value
        text = f"{show_quantity(number)}× ({self.value})" if "/" in self.value else self.value
        text += "×" * (is_ratio and "/" not in self.value)
        text = " ".join(filter(None, [self.qualifier, text, self.unit]))
        is_on_x = self.axis == "x"
        at = number if is_on_x else self.x
        return Published(
            self.name, self.section, text, number, is_ratio, self.plot, at, is_on_x=is_on_x
        )


def _quotient(text: str) -> float:
    """Two of the paper's numbers may stand as they are, as in "2524 / 2498"."""
    above, slash, below = text.partition("/")
    return read_number(above) / (read_number(below) if slash else 1)


class _Section(Entry):
    citation: str = ""
    caption: str = ""
    parameters: dict[str, _Parameter | None] = Field({})
    values: list[_Value] = Field([])


@dataclass(frozen=True)
class PlannedValue:
    """Its questions ask for no trial: ours is known only where the figure or a claim has them."""

    published: Published
    questions: Sequence[Question] = ()
    is_reduced: bool = False
    predictions: Sequence[Question] = ()

    def beside_ours(self, evidence: Evidence) -> Published:
        """A prediction stands in only where nothing was measured."""
        answers = [each.answer(evidence, 1) for each in self.questions]
        fitting = [each for each in answers if OVERSUBSCRIBED.word not in each.marks]
        readings = _readings(fitting, [REDUCED] * self.is_reduced) or _readings(
            [each.answer(evidence, 1) for each in self.predictions], [PREDICTED_MARK]
        )
        reasons = [self.published.reason, *(each.finding.reason for each in fitting)]
        reasons.append("needs more cores" * (len(fitting) < len(answers)))
        reason = "" if readings else next(filter(None, reasons), "")
        return replace(self.published, ours=readings, reason=reason)


def _readings(answers: Sequence[Answer], common_marks: list[str]) -> list[Reading]:
    readings = []
    for answer in answers:
        if (found := answer.finding).value is not None:
            marks = [*common_marks, *answer.marks, *[ESTIMATED] * (ESTIMATED in found.ours)]
            marks = [mark for mark in dict.fromkeys(marks) if mark != OVERSUBSCRIBED.word]
            numbers = found.value, found.low, found.high
            readings.append(Reading(found.subject, found.ours, *numbers, marks))
    return readings


@dataclass(frozen=True)
class PlannedPaper:
    stated: Paper
    values: Sequence[PlannedValue]

    def beside_ours(self, evidence: Evidence) -> Paper:
        return replace(self.stated, values=[each.beside_ours(evidence) for each in self.values])


def plan_paper(planner: Planner, plans: Sequence[Plan]) -> PlannedPaper:
    experiment = planner.experiment
    section = validated(_Section, experiment.paper, "`paper`")
    parameters = [
        each.beside(name, experiment) for name, each in section.parameters.items() if each
    ]
    for value in section.values:
        _check_references(value, experiment)
    by_number = {plan.number: plan for plan in plans}
    values = [_plan_value(each, planner, by_number.get(each.claim)) for each in section.values]
    return PlannedPaper(Paper(section.citation, section.caption, parameters), values)


def _check_references(value: _Value, experiment: Experiment) -> None:
    where = f"In the published value {value.name!r}"
    if value.claim and value.claim not in experiment.claims:
        raise InputError(f"{where}: there is no claim {value.claim}. Give the number of one.")
    if value.plot:
        kinds = [read_spec(each).kind for each in experiment.plots[value.plot - 1 : value.plot]]
        if kinds not in (["line"], ["speedup"]):
            raise InputError(
                f"{where}: the figure has no plot {value.plot} of lines or speedups. Count its "
                "plots from 1."
            )


def _plan_value(value: _Value, planner: Planner, plan: Plan | None) -> PlannedValue:
    published = value.published
    if not value.ours:
        return PlannedValue(published)
    entry = {name: each for name, each in value.ours.items() if name != "over"}
    entry["near"] = value.ours.get("over", "1")
    try:
        kind: Any = kind_of_test(entry)
        test = validated(kind, entry, context=planner.context)
        questions = planner.questions(
            [test], plan.keys if plan else {}, plan.claim if plan else None
        )
        predictions = planner.predictions([test], plan.claim if plan else None)
    except InputError as error:
        # A file that extends another may rightly have changed what the value was about.
        warn(f"The published value {value.name!r} gets none of ours: {error}")
        return PlannedValue(replace(published, reason="does not fit this figure"))
    if isinstance(questions[0], Share) and not test.is_ratio:  # Those are in percent.
        published = replace(published, value=100 * published.value)
    return PlannedValue(published, questions, bool(plan and plan.is_reduced), predictions)
