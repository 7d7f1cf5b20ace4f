"""The tables of a user's program: its own columns, and the ranking."""

import math
import shlex
from dataclasses import replace

import numpy as np

from headrace._messages import counted
from headrace._render.tables.model import Column, Remark, Table
from headrace._render.tables.results import fixed_settings, key_columns, results_table
from headrace._schema.keys.programs import COMMAND
from headrace._stats.ranking import Place, caveats_of, places_by_time, rivals_among
from headrace._stats.ratios import Ratio, how_taken
from headrace._stats.samples import trials_by_point
from headrace._stats.summary import Points, numbers
from headrace._stats.values import shorten, show_setting

_LONGEST_COMMAND = 400


def program_tables(points: Points, per_trial: bool) -> list[Table]:
    headings = {"wall_s": "time", "cpu_s": "CPU", "energy_j": "energy", "peak_rss_bytes": "memory"}
    legend = "Memory is the peak."
    if (numbers(points.trials, "processes") > 1).any():
        headings["peak_total_rss_bytes"] = "all"
        legend = "Memory is the largest process's peak; all is the sampled peak of their sum."
    results = replace(results_table(points, per_trial, headings, legend), caption=_caption(points))
    return [results] if per_trial else [results, *_ranking(points)]


def _caption(points: Points) -> str:
    fixed = fixed_settings(points)
    words = [
        f"{name}={show_setting(name, value)}"
        for name, value in fixed.items()
        if name.startswith(("allocator", "cpus", "env.", "param."))
    ]
    if isinstance(command := fixed.get(COMMAND), tuple):
        typed = shorten(shlex.join(map(str, command)), _LONGEST_COMMAND)
        words += ["--", typed] if words else [typed]
    return " ".join(words)


def _ranking(points: Points) -> list[Table]:
    trials, ranking = trials_by_point(points), rivals_among(points)
    places = places_by_time(trials, ranking)
    if len(points.summary) < 2 or not places:
        return []
    order = np.array([place.point for place in places])
    keys = [
        Column.of("rank", [str(place.rank) for place in places], "key"),
        *key_columns(points, order),
    ]
    ratios = [place.to_fastest for place in places]
    results = [
        Column.of(
            "time ratio", [f"{each.value:.3f}" if each else "1" for each in ratios], "number"
        ),
        Column.of("95% interval", map(_span, ratios), "number"),
    ]
    remarks = [_remarks(place, caveats_of(trials[place.point], "wall_s")) for place in places]

    caption = "Ranking by time"
    if ranking.apart:
        caption += f", for each {' and '.join(ranking.apart)}"
    explanations = []
    if ranking.comparisons:
        explanations.append(
            f"{how_taken(each.pairing for each in ratios if each)} The intervals allow for "
            f"{counted(ranking.comparisons, 'comparison')}, and a difference is clear if its "
            "interval excludes 1."
        )
    if unranked := len(points.summary) - len(places):
        explanations.append(f"Not ranked, for want of an ok trial: {counted(unranked, 'point')}.")
    return [Table([*keys, *results], caption, explanations, remarks)]


def _span(ratio: Ratio | None) -> str:
    if ratio is None or math.isnan(ratio.low):
        return "-"
    return f"{ratio.low:.3f}–{ratio.high:.3f}" if ratio.high < 1e4 else "very wide"


def _remarks(place: Place, caveats: list[str]) -> list[Remark]:
    if place.to_fastest is None or place.to_previous is None:
        verdicts = []
    elif math.isnan(place.to_fastest.low):
        verdicts = ["too few runs to tell"]
    else:
        verdicts = [_verdict(place.to_fastest, 1)]
        if place.rank > 2 and (place.to_fastest.is_clear or place.to_previous.is_clear):
            verdicts.append(_verdict(place.to_previous, place.rank - 1))
    return [Remark(text) for text in verdicts + caveats]


def _verdict(ratio: Ratio, other: int) -> str:
    if not ratio.is_clear:
        return f"no clear difference from #{other}"
    return f"clearly {'slower' if ratio.value > 1 else 'faster'} than #{other}"
