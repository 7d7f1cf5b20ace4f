"""The flags that qualify a number, and what every table, plot and report calls them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Mark:
    """It is raised where `column` is `raised_by`, and for a point by any one of its trials."""

    column: str
    raised_by: bool
    word: str


@dataclass(frozen=True)
class Doubt(Mark):
    """A sign that the machine shaped the number. `letter` and `legend` are for plots."""

    letter: str
    legend: str
    explanation: str  # With {} for where it happened: "at 2 of 4 points".

    def is_on(self, columns: Mapping[str, Any]) -> bool:
        return columns.get(self.column) is self.raised_by


# fmt: off
DISTURBED = Doubt(
    "disturbed", True, "disturbed", "d", "disturbed",
    "Other processes, stops or the hypervisor took over a tenth of the CPU time {}, so the "
    "numbers are too slow. Measure again on a quieter machine.")
OVERSUBSCRIBED = Doubt(
    "oversubscribed", True, "oversubscribed", "o", "more threads than cores",
    "Threads outnumbered cores {}, so the scheduler was measured too.")
DOUBTS = (
    OVERSUBSCRIBED,
    DISTURBED,
    Doubt("steady", False, "not steady", "u", "not in the steady state",
          "Warm-up did not reach the steady state {}, so some of the start-up was timed. Give a "
          "longer warmup."),
    Doubt("mixed_cores", True, "mixed cores", "m", "on fast and slow cores",
          "Threads ran on both fast and slow cores {}, so the slow ones may set the pace."),
    Doubt("shared_cores", True, "shared cores", "s", "threads that share a core",
          "Some threads shared a physical core {}, so each had only a part of it."),
)
MARKS = (
    *DOUBTS,
    Mark("spin_yielded", True, "spin yielded"),
    Mark("kept_up", False, "did not keep up"),
    Mark("verified", False, "not verified"),
)
# fmt: on


def raised(doubts: int) -> list[Doubt]:
    """Return those in a mask that has a bit for each of DOUBTS."""
    return [doubt for bit, doubt in enumerate(DOUBTS) if doubts >> bit & 1]


# The raised letters of a table for a paper.
LETTERS = {
    "e": "Estimated from CPU time, not measured.",
    **{doubt.letter: f"{doubt.legend.capitalize()}." for doubt in DOUBTS},
    "k": "The source did not keep up.",
    "f": "Some trials failed.",
}


def letters_of(is_estimate: bool, doubts: int, fell_behind: bool, failed: bool) -> str:
    flags = {"e": is_estimate, "k": fell_behind, "f": failed}
    flags |= {doubt.letter: True for doubt in raised(doubts)}
    return "".join(filter(flags.get, LETTERS))
