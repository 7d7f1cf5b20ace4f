"""What a folder of figures holds beside its runs: how each figure was made, and its verdicts."""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from headrace._files import write_atomically
from headrace._store.manifest import FORMAT, reading

INDEX = "figures.json"
# The folder of the runs that only claims and predictions need.
CLAIM_RUNS = "claims"

HOLDS = "holds"
FAILS = "does not hold"
UNCLEAR = "no clear difference"
UNTESTABLE = "not testable here"
VERDICTS = (HOLDS, FAILS, UNCLEAR, UNTESTABLE)
WORST_FIRST = (FAILS, UNTESTABLE, UNCLEAR, HOLDS)
# What a verdict becomes where the trials cannot carry one. The worst is first.
OBSERVATIONS = {FAILS: "not as claimed", UNCLEAR: "unclear", HOLDS: "as claimed"}
# What it becomes where its values were predicted.
PREDICTIONS = {FAILS: "inconsistent", UNCLEAR: "unclear", HOLDS: "consistent"}
MET, NOT_MET, NOT_SHOWN = "met", "not met", "not shown"
STAND_IN, CALIBRATION, PREDICTED_MARK = "stand-in", "calibration", "predicted"


@dataclass(frozen=True)
class Finding:
    """One comparison of a claim. `ours` spells `value` and its 95% interval, or is empty."""

    subject: str  # Such as "Throughput, wrap_ff / wrap_std".
    expected: str  # Such as "above 1".
    verdict: str
    reason: str = ""
    ours: str = ""
    value: float | None = None
    low: float | None = None
    high: float | None = None
    observation: str = ""

    def as_observation(self, reason: str = "") -> "Finding":
        if self.verdict == UNTESTABLE:
            return self
        seen = OBSERVATIONS[self.verdict]
        return replace(self, verdict=UNTESTABLE, reason=reason, observation=seen)


@dataclass(frozen=True)
class PremiseState:
    text: str
    state: str
    detail: str = ""

    @property
    def lack(self) -> str:
        """How a claim's reason names it."""
        return f"premise {self.state}: {self.text.removesuffix('.')}"


@dataclass(frozen=True)
class Verdict:
    """`paper` is the paper's margin, and `marks` qualify the verdict, as "reduced" does."""

    claim: str
    text: str
    paper: str
    verdict: str
    reason: str = ""
    marks: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    premises: list[PremiseState] = field(default_factory=list)
    observation: str = ""
    prediction: str = ""
    predicted: list[Finding] = field(default_factory=list)

    @property
    def tally(self) -> str:
        """What it counts as. A calibration says nothing about the paper, whatever its verdict."""
        return CALIBRATION if CALIBRATION in self.marks else self.verdict


@dataclass(frozen=True)
class Parameter:
    name: str
    section: str
    paper: str
    ours: str


@dataclass(frozen=True)
class Reading:
    """Our value of a published quantity. `text` spells it with its 95% interval."""

    subject: str
    text: str
    value: float
    low: float | None
    high: float | None
    marks: list[str]


@dataclass(frozen=True)
class Published:
    """A number in a paper's text. `reason` says why `ours` is empty, if it could have been there.

    With `plot`, it also has a place in the plot of that number: at `x`, or else as a level. One
    that `is_on_x`, such as the workers at a peak, has no height.
    """

    name: str
    section: str
    text: str
    value: float
    is_ratio: bool = False
    plot: int | None = None
    x: float | None = None
    ours: list[Reading] = field(default_factory=list)
    reason: str = ""
    is_on_x: bool = False


@dataclass(frozen=True)
class Paper:
    """What a figure's paper says, beside what we have."""

    citation: str = ""
    caption: str = ""
    parameters: list[Parameter] = field(default_factory=list)
    values: list[Published] = field(default_factory=list)


@dataclass(frozen=True)
class Request:
    """What was asked for. `source` is an id, or a file's path as typed; `keys` are KEY=VALUE."""

    source: str
    keys: list[str]
    scale: str
    with_jvm: bool
    cores: int

    @property
    def options(self) -> list[str]:
        return [*self.keys, "--scale", self.scale, *["--with-jvm"] * self.with_jvm]


@dataclass(frozen=True)
class FigureRecord:
    """`claim_run` is a name in CLAIM_RUNS, and `error` says why nothing was drawn."""

    request: Request
    description: str
    claim_run: str | None = None
    error: str | None = None
    verdicts: list[Verdict] = field(default_factory=list)
    paper: Paper = field(default_factory=Paper)


@dataclass(frozen=True)
class FigureIndex:
    """`machine` and `build` are those of the first figure; each run's manifest has its own."""

    created: str
    machine: dict[str, Any]
    build: dict[str, Any]
    figures: dict[str, FigureRecord]


def prediction_run(figure: str) -> str:
    """Return the name in CLAIM_RUNS of the run of a figure's section `prediction`."""
    return f"{figure}-predicted"


def holds_figures(folder: Path) -> bool:
    return (folder / INDEX).is_file()


def write_index(folder: Path, index: FigureIndex) -> None:
    document = {"format": FORMAT, **asdict(index)}
    write_atomically(folder / INDEX, json.dumps(document, indent=1) + "\n")


def read_index(folder: Path) -> FigureIndex:
    remedy = "Restore it, or delete it and repeat `headrace figures`, which keeps the trials."
    with reading(folder / INDEX, FigureIndex, remedy) as index:
        for name in [*index.figures, *(each.claim_run or "" for each in index.figures.values())]:
            # Names lead to files, so one in someone else's index must not lead out of its folder.
            if name != Path(name).name or name.startswith("."):
                raise ValueError(name)
    return index
