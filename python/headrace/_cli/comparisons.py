"""The flags of a comparison, which `compare`, `sweep` and `exec` take."""

from pathlib import Path
from typing import Annotated

from headrace._cli.options import option

_METRIC = (
    "The result to compare. By default each point's own: throughput; at a set rate, p99 latency; "
    "of a program, the first number that it prints, or else its time."
)

By = Annotated[
    str | None,
    option(
        "--by",
        "KEY",
        "Compare the points of the run that differ only in this key; by default the command, or "
        "the only key that is swept.",
    ),
]
Baseline = Annotated[
    str | None, option("--baseline", "VALUE", "The value to compare with; by default the first.")
]
ComparedMetric = Annotated[str | None, option("--metric", "METRIC", _METRIC)]
GateMetric = Annotated[str | None, option("--gate-metric", "METRIC", _METRIC)]
FailBeyond = Annotated[
    str | None,
    option(
        "--fail-beyond",
        "PERCENT",
        "Exit with 0 only if no point is worse by more than this; with 1 if one is, has failed or "
        "is missing; and with 3 if the trials cannot tell.",
    ),
]
Summary = Annotated[
    Path | None, option("--summary", "FILE", "Write the comparison there, as Markdown.")
]
