"""What the finalists' fresh trials show."""

import math
import textwrap
from collections.abc import Mapping

import pandas as pd

from headrace._messages import counted, printable
from headrace._render.tables.model import Table
from headrace._render.tables.text import to_text
from headrace._schema.columns import PREDICTED
from headrace._schema.grid import VARIANT
from headrace._schema.keys.prediction import CORES
from headrace._schema.metrics import Metric
from headrace._stats.gate import (
    BEST_FIRST,
    CANNOT_TELL,
    FAIL,
    NOTHING_JUDGED,
    PASS,
    Reason,
    gaps_in,
    is_unsupported,
    judge_point,
    outcome_of,
)
from headrace._stats.ranking import hardware_doubts, rank
from headrace._stats.ratios import ratio_of
from headrace._stats.samples import PointTrials, trials_by_point
from headrace._stats.summary import group_trials, numbers, texts
from headrace._stats.units import show_quantity
from headrace._stats.work import unit_in
from headrace._tools.tune.aim import Aim

_WIDTH = 100


def judge_finalists(
    trials: pd.DataFrame, aim: Aim, overrides: Mapping[str, str]
) -> tuple[pd.DataFrame, str]:
    """Return the summary with the best first, and what it says in words."""
    points = group_trials(trials)
    own = dict(enumerate(trials_by_point(points)))
    reasons = {row: _reasons(each, aim) for row, each in own.items()}
    passing = {row: each for row, each in own.items() if outcome_of(reasons[row]) == PASS}
    order = list(dict.fromkeys([*rank(passing, aim.metric.name), *aim.best_first(own), *own]))
    order.sort(key=lambda row: BEST_FIRST.index(outcome_of(reasons[row])))
    ranked = points.summary.iloc[order].reset_index(drop=True).copy()
    outcomes = [outcome_of(reasons[row]) for row in order]
    ranked.insert(0, "overrides", ranked[VARIANT].map(overrides))
    ranked.insert(1, "outcome", outcomes)
    ranked.insert(2, "meets", ranked["outcome"] == PASS)
    ranked.attrs["outcome"] = outcomes[0]

    metrics = list(dict.fromkeys([aim.metric, *(each.metric for each in aim.requirements)]))
    estimates = [
        m for m in metrics if any(each.sample(m.name).is_estimate for each in own.values())
    ]
    rows = [["finalist", *(m.name + " (estimated)" * (m in estimates) for m in metrics), "notes"]]
    for place, row in enumerate(order):
        notes = [reason.text for reason in reasons[row]]
        notes += hardware_doubts(own[row])
        notes += filter(None, [texts(ranked, "prediction_note")[place]])
        cells = [_cell(ranked, place, each) for each in metrics]
        rows.append([printable(ranked[VARIANT][place]), *cells, "; ".join(notes)])
    sentences = [_conclusion(ranked, [own[row] for row in order], aim)]
    if aim.metric in estimates:
        sentences.append(
            "Power is NOT measured here. This ranking is by an estimate from CPU time, so it only "
            "shows which setting uses the least CPU."
        )
    if aim.metric.name == PREDICTED:
        sentences.append(
            f"This ranking is by a prediction for {counted(int(ranked[CORES][0]), 'core')}, which "
            "is NOT measured. Any limits were judged on what was measured here."
        )
    wrapped = (textwrap.fill(each, _WIDTH, break_on_hyphens=False) for each in sentences)
    return ranked, "\n".join([to_text(Table.of_rows(rows)), "", *wrapped])


def _reasons(trials: PointTrials, aim: Aim) -> list[Reason]:
    gaps = gaps_in(trials.sample(aim.metric.name), aim.metric.name)
    never_ran = [NOTHING_JUDGED] * is_unsupported(trials)
    return list(dict.fromkeys([*judge_point(trials, aim.requirements), *gaps, *never_ran]))


def _cell(ranked: pd.DataFrame, place: int, metric: Metric) -> str:
    middle, low, high = (numbers(ranked, metric.name + end)[place] for end in ("", "_low", "_high"))
    text = show_quantity(middle, unit_in(ranked, metric.name))
    if math.isnan(low):
        return text
    return f"{text} [{low / middle - 1:+.0%}, {high / middle - 1:+.0%}]" if middle else text


def _conclusion(ranked: pd.DataFrame, trials: list[PointTrials], aim: Aim) -> str:
    best = printable(ranked["overrides"][0])
    if not ranked["trials"].any():
        return "No setting ran without failing."
    if ranked["outcome"][0] == FAIL:
        return f"No setting that was tried keeps up and meets the limits. The nearest is: {best}"
    if ranked["outcome"][0] == CANNOT_TELL:
        return (
            f"Cannot tell whether a setting keeps up and meets the limits. The likeliest is: {best}"
        )
    text = f"The winner is {printable(ranked[VARIANT][0])}."
    if len(ranked) == 1 or not ranked["meets"][1]:
        return text
    first, second = (each.sample(aim.metric.name) for each in trials[:2])
    ratio = ratio_of(first, second, comparisons=math.comb(len(ranked), 2))
    text += (
        " It is clearly ahead of the next"
        if ratio.is_clear
        else " There is no clear difference from the next"
    )
    if math.isnan(ratio.low):
        return f"{text}."
    interval = f"{ratio.low:#.3g}–{ratio.high:#.3g}, {ratio.pairing}"
    return f"{text}: {ratio.value:#.3g}× ({interval})."
