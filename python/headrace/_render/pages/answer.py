"""What a sweep found, in a few sentences: what is best, by how much, and how sure that is."""

import math
from collections.abc import Sequence

from headrace._render.pages.best import CLEARLY_AHEAD, VERY_WIDE, Contest, Margin, Winner, is_narrow
from headrace._render.pages.stored import StoredRun
from headrace._schema.criteria import OF_WAITS
from headrace._stats.units import three_digits

_MOST_SENTENCES = 3


def answer_of(run: StoredRun, contests: Sequence[Contest]) -> list[str]:
    """Speak of the results that the experiment plots, or that tell wait policies apart, first."""
    placed = [
        (rank, contest.title, winner)
        for contest in contests
        for rank, winner in enumerate(contest.winners)
        if winner.margins
    ]
    plotted = [
        found[-1]  # Groups come in the order of the sweep, which usually ends with its most load.
        for name in (*run.plotted, *OF_WAITS)
        if (found := [each for each in placed if each[2].result == name])
    ]
    ordered = [*plotted, *sorted(placed, key=lambda each: each[0])]
    sentences = dict.fromkeys(_sentence(title, winner) for _, title, winner in ordered)
    return list(sentences)[:_MOST_SENTENCES]


def _sentence(title: str, winner: Winner) -> str:
    name = winner.criterion
    name = name[0].lower() + name[1:] if name[1:2].islower() else name
    best = f"{'highest' if winner.is_gain else 'lowest'} {name}"
    marks = f" ({'; '.join(winner.marks)})" * bool(winner.marks)
    where = f"At {title}, the" if title else "The"
    if winner.has_best_median:
        found = f"is {winner.value}{marks}, with {winner.setting}"
    else:
        found = f"trial for trial is that of {winner.setting}, though not by its median"
        found += f" of {winner.value}{marks}"
    return f"{where} {best} {found}: {_lead(winner)}."


def _lead(winner: Winner) -> str:
    following, last = winner.margins[0], winner.margins[-1]
    if math.isnan(following.ratio.low):
        return f"{_against(following)}, from too few trials to be sure"
    if not winner.ties:
        standing = "a clear lead" if winner.standing == CLEARLY_AHEAD else winner.standing
        return f"{standing}, at {_against(following)}"
    tie = winner.ties[0] if following.ratio.is_clear else following.rival
    if beaten := [each for each in (last, following) if each.ratio.is_clear]:
        return f"not clearly ahead of {tie}, but {_against(beaten[0])}"
    return f"no clear lead, at {_against(following)}"


def _against(margin: Margin) -> str:
    ratio = margin.ratio
    factor, sign, word = (100, "%", "of") if ratio.value < 1 else (1, "", "times")
    value, low, high = (
        three_digits(factor * each) + sign if math.isfinite(each) else "infinitely many"
        for each in (ratio.value, ratio.low, ratio.high)
    )
    interval = f"95% interval {low} to {high}" if is_narrow(ratio) else VERY_WIDE
    return f"{value} {word} that of {margin.rival}" + f" ({interval})" * (not math.isnan(ratio.low))
