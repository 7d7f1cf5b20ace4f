"""What the finalists' fresh trials show."""

import math
import textwrap

import pandas as pd

from headrace._analysis import summarize
from headrace._analysis.ratios import ratio_of
from headrace._analysis.requirements import is_estimate
from headrace._analysis.summary import numbers
from headrace._analysis.units import show_quantity
from headrace._analysis.work import unit_in
from headrace._config.grid import VARIANT
from headrace._messages import aligned, counted, printable
from headrace._metrics import Metric
from headrace._tune.aim import Aim

_WIDTH = 100


def ranked_finalists(trials: pd.DataFrame, aim: Aim) -> pd.DataFrame:
    """Return the summary with the best first, and `meets` before its other columns."""
    plain = trials.astype(object).where(trials.notna(), None)
    standings = {
        name: aim.standing([{str(k): v for k, v in row.items()} for row in own.to_dict("records")])
        for name, own in plain.groupby(VARIANT)
    }
    summary = summarize(trials)
    order = sorted(summary.index, key=lambda row: standings[summary[VARIANT][row]])
    ranked = summary.loc[order].reset_index(drop=True).copy()
    ranked.insert(0, "meets", [standings[name].shortfall == 0 for name in ranked[VARIANT]])
    return ranked


def word_verdict(ranked: pd.DataFrame, trials: pd.DataFrame, aim: Aim) -> str:
    metrics = list(dict.fromkeys([aim.metric, *(each.metric for each in aim.requirements)]))
    rows = [["finalist", *(_heading(each, trials) for each in metrics), "notes"]]
    for place, name in enumerate(ranked[VARIANT]):
        own = trials[trials[VARIANT] == name]
        cells = [_cell(ranked, place, each) for each in metrics]
        rows.append([printable(name), *cells, "; ".join(_notes(own, aim))])
    sentences = [_outcome(ranked, trials, aim)]
    if is_estimate(aim.metric.name, trials):
        sentences.append(
            "Power is NOT measured here. This ranking is by an estimate from CPU time, so it only "
            "shows which setting uses the least CPU."
        )
    wrapped = (textwrap.fill(each, _WIDTH, break_on_hyphens=False) for each in sentences)
    return "\n".join([aligned(rows), "", *wrapped])


def _heading(metric: Metric, trials: pd.DataFrame) -> str:
    return metric.name + " (estimated)" * is_estimate(metric.name, trials)


def _cell(ranked: pd.DataFrame, place: int, metric: Metric) -> str:
    middle, low, high = (numbers(ranked, metric.name + end)[place] for end in ("", "_low", "_high"))
    text = show_quantity(middle, unit_in(ranked, metric.name))
    if math.isnan(low):
        return text
    return f"{text} [{low / middle - 1:+.0%}, {high / middle - 1:+.0%}]" if middle else text


def _notes(trials: pd.DataFrame, aim: Aim) -> list[str]:
    ok = trials[trials["status"] == "ok"]
    if len(ok) < len(trials):
        return [printable(f"failed: {trials['error'].dropna().iloc[0]}")]
    notes = [miss for each in aim.requirements if (miss := each.miss(ok))]
    if behind := int((numbers(ok, "kept_up") == 0).sum()):
        notes.append(f"fell behind its rate in {counted(behind, 'trial')}")
    return notes + ["oversubscribed"] * bool(ok["oversubscribed"].any())


def _outcome(ranked: pd.DataFrame, trials: pd.DataFrame, aim: Aim) -> str:
    best = printable(ranked["overrides"][0])
    if not ranked["trials"].any():
        return "No setting ran without failing."
    if not ranked["meets"][0]:
        return f"No setting that was tried keeps up and meets the limits. The nearest is: {best}"
    text = f"The winner is {printable(ranked[VARIANT][0])}."
    if len(ranked) == 1 or not ranked["meets"][1]:
        return text
    first, second = (
        numbers(trials[trials[VARIANT] == name], aim.metric.name) for name in ranked[VARIANT][:2]
    )
    if ratio_of(first, second, comparisons=math.comb(len(ranked), 2)).is_clear:
        return f"{text} It is clearly ahead of the next."
    return f"{text} There is no clear difference from the next."
