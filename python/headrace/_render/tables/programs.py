"""The tables of a user's program: its own columns, and the ranking."""

import math
import shlex
from dataclasses import replace

import numpy as np

from headrace._messages import counted
from headrace._render.tables.model import Column, Remark, Table
from headrace._render.tables.results import fixed_settings, key_columns, results_table
from headrace._schema.criteria import criteria_of, higher_is_better
from headrace._schema.keys.programs import COMMAND, LINE, SERVICE
from headrace._schema.printed_metrics import MINIMIZE, printed_metrics
from headrace._stats.ranking import Place, caveats_of, places_by, rivals_among
from headrace._stats.ratios import Ratio, how_taken
from headrace._stats.samples import trials_by_point
from headrace._stats.summary import Points, numbers
from headrace._stats.values import shorten, show_setting

_LONGEST_COMMAND = 400


def program_tables(points: Points, per_trial: bool) -> list[Table]:
    headings = {name: name for name in printed_metrics(points.trials.columns)}
    headings |= {"wall_s": "time", "cpu_s": "CPU", "energy_j": "energy"}
    if SERVICE in points.trials:
        headings |= {"service_cpu_s": "service CPU", "service_peak_rss_bytes": "service memory"}
        legend = "Time and CPU are the client's, and energy is of both."
    elif (numbers(points.trials, "processes") > 1).any():
        headings |= {"peak_rss_bytes": "memory", "peak_total_rss_bytes": "all"}
        legend = "Memory is the largest process's peak; all is the sampled peak of their sum."
    else:
        headings["peak_rss_bytes"], legend = "memory", "Memory is the peak."
    results = replace(results_table(points, per_trial, headings, legend), caption=_caption(points))
    return [results] if per_trial else [results, *_ranking(points)]


def _caption(points: Points) -> str:
    fixed = fixed_settings(points)
    words = [
        f"{name}={show_setting(name, value)}"
        for name, value in fixed.items()
        if name.startswith(("allocator", "cpus", "env.", "param."))
    ]
    command = fixed.get(LINE if LINE in points.keys else COMMAND)
    if command is not None:
        line = shlex.join(map(str, command)) if isinstance(command, tuple) else str(command)
        words += [*["--"] * bool(words), shorten(line, _LONGEST_COMMAND)]
    if SERVICE in fixed:
        words.append(f"(service: {shorten(str(fixed[SERVICE]), _LONGEST_COMMAND)})")
    return " ".join(words)


def _ranking(points: Points) -> list[Table]:
    trials, ranking = trials_by_point(points), rivals_among(points)
    columns = points.trials.columns
    name = criteria_of("program", columns)[0]
    places = places_by(name, trials, ranking)
    if len(points.summary) < 2 or not places:
        return []
    order = np.array([place.point for place in places])
    keys = [
        Column.of("rank", [str(place.rank) for place in places], "key"),
        *key_columns(points, order),
    ]
    ratios = [place.to_best for place in places]
    results = [
        Column.of(
            "time ratio" if name == "wall_s" else "ratio",
            [f"{each.value:.3f}" if each else "1" for each in ratios],
            "number",
        ),
        Column.of("95% interval", map(_span, ratios), "number"),
    ]
    is_gain = higher_is_better(name, columns)
    caption = f"Ranking by {name}, {'highest' if is_gain else 'lowest'} first"
    words = ("better", "worse") if is_gain else ("worse", "better")
    if name == "wall_s":
        caption, words = "Ranking by time", ("slower", "faster")
    remarks = [_remarks(place, caveats_of(trials[place.point], name), words) for place in places]
    if ranking.apart:
        caption += f", for each {' and '.join(ranking.apart)}"
    explanations = []
    if ranking.comparisons:
        explanations.append(
            f"{how_taken(each.pairing for each in ratios if each)} The intervals allow for "
            f"{counted(ranking.comparisons, 'comparison')}, and a difference is clear if its "
            "interval excludes 1."
        )
    if any(each and (each.value > 1 if is_gain else each.value < 1) for each in ratios):
        explanations.append("No point is ahead of all others, so the first is the least behind.")
    if (
        name != "wall_s"
        and (main := printed_metrics(columns)[name]).group == MINIMIZE
        and not main.unit
    ):
        explanations.append(f"If more is better, give --higher-is-better {name}.")
    if unranked := len(points.summary) - len(places):
        explanations.append(f"Not ranked, for want of an ok trial: {counted(unranked, 'point')}.")
    return [Table([*keys, *results], caption, explanations, remarks)]


def _span(ratio: Ratio | None) -> str:
    if ratio is None or math.isnan(ratio.low):
        return "-"
    return f"{ratio.low:.3f}–{ratio.high:.3f}" if ratio.high < 1e4 else "very wide"


def _remarks(place: Place, caveats: list[str], words: tuple[str, str]) -> list[Remark]:
    """`words` say what a ratio above 1 is, and one below."""
    if place.to_best is None or place.to_previous is None:
        verdicts = []
    elif math.isnan(place.to_best.low):
        verdicts = ["too few runs to tell"]
    else:
        verdicts = [_verdict(place.to_best, 1, words)]
        if place.rank > 2 and (place.to_best.is_clear or place.to_previous.is_clear):
            verdicts.append(_verdict(place.to_previous, place.rank - 1, words))
    return [Remark(text) for text in verdicts + caveats]


def _verdict(ratio: Ratio, other: int, words: tuple[str, str]) -> str:
    if not ratio.is_clear:
        return f"no clear difference from #{other}"
    return f"clearly {words[ratio.value < 1]} than #{other}"
