"""What a folder of figures holds beside its runs: how each figure was made, and its verdicts."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from headrace._files import write_atomically
from headrace._store.manifest import FORMAT, reading

INDEX = "figures.json"
# The folder of the runs that only claims need.
CLAIM_RUNS = "claims"

HOLDS = "holds"
FAILS = "does not hold"
UNCLEAR = "no clear difference"
UNTESTABLE = "not testable here"
VERDICTS = (HOLDS, FAILS, UNCLEAR, UNTESTABLE)
WORST_FIRST = (FAILS, UNTESTABLE, UNCLEAR, HOLDS)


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


@dataclass(frozen=True)
class FigureIndex:
    """`machine` and `build` are those of the first figure; each run's manifest has its own."""

    created: str
    machine: dict[str, Any]
    build: dict[str, Any]
    figures: dict[str, FigureRecord]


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
