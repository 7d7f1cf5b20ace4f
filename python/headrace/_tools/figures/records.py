"""Keeping the index of a folder of figures, and the overviews that follow from it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from headrace._errors import InputError
from headrace._files import locked, write_atomically
from headrace._machine.facts import build_facts, machine_facts
from headrace._messages import counted, note, printable
from headrace._render.pages.report import write_report
from headrace._render.tables.export import write_csv
from headrace._render.tables.latex import to_longtable
from headrace._render.tables.model import Table
from headrace._schema.experiment_file import in_numeric_order
from headrace._store.figure_index import (
    CALIBRATION,
    VERDICTS,
    FigureIndex,
    FigureRecord,
    Verdict,
    holds_figures,
    read_index,
    write_index,
)
from headrace._store.manifest import timestamp

_LOCK = ".figures.lock"
_OVERVIEWS = ("verdicts.csv", "verdicts.tex", "report.html")
_COLUMNS = [
    "claim",
    "text",
    "verdict",
    "marks",
    "paper",
    "ours",
    "reason",
    "observation",
    "prediction",
]
_SENTENCES = ("text", "paper", "ours", "reason")


def stored_records(out: Path | None) -> dict[str, FigureRecord]:
    """Raises InputError if making figures in `out` would replace a file that is not theirs."""
    if out and holds_figures(out):
        return read_index(out).figures
    for path in [out / name for name in _OVERVIEWS] if out else []:
        if path.exists():
            raise InputError(f"{path} would be replaced. Move it, or choose another folder.")
    return {}


def store_record(out: Path, name: str, record: FigureRecord) -> None:
    with locked(out / _LOCK):
        index = FigureIndex(timestamp(), machine_facts(), build_facts(), {})
        index = read_index(out) if holds_figures(out) else index
        figures = index.figures | {name: record}
        ordered = {name: figures[name] for name in sorted(figures, key=in_numeric_order)}
        write_index(out, replace(index, figures=ordered))


def store_machine(out: Path, machine: dict[str, Any]) -> None:
    with locked(out / _LOCK):
        write_index(out, replace(read_index(out), machine=machine))


def write_overviews(out: Path) -> list[Path]:
    """Write what covers every figure in `out`, also those of earlier commands."""
    with locked(out / _LOCK):
        figures = read_index(out).figures.values()
        verdicts = [verdict for figure in figures for verdict in figure.verdicts]
        rows = list(map(_row, verdicts))
        csv, latex, report = (out / name for name in _OVERVIEWS)
        write_csv(pd.DataFrame(rows, columns=_COLUMNS), csv)
        write_atomically(latex, to_longtable(Table.of_rows([_COLUMNS, *rows], _SENTENCES)) + "\n")
        write_report([out], report)
    if verdicts:
        counts = Counter(verdict.tally for verdict in verdicts)
        tally = ", ".join(f"{name}: {counts[name]}" for name in VERDICTS)
        tally += f"; {counts[CALIBRATION]} only check a calibration" * (CALIBRATION in counts)
        note(f"\n{counted(len(verdicts), 'claim')} in {out}; {tally}.")
    return [csv, latex, report]


def tell_verdicts(verdicts: Sequence[Verdict]) -> None:
    for verdict in verdicts:
        marks = f" ({', '.join(verdict.marks)})" if verdict.marks else ""
        reason = f": {verdict.reason}" if verdict.reason else ""
        seen = f"; observed: {verdict.observation}" if verdict.observation else ""
        seen += f"; predicted: {verdict.prediction}" if verdict.prediction else ""
        note(printable(f"  {verdict.claim} {verdict.verdict}{marks}{reason}{seen}"))


def _row(verdict: Verdict) -> list[str]:
    ours = "; ".join(
        f"{finding.subject}: {finding.ours} (claimed {finding.expected})"
        for finding in verdict.findings
        if finding.ours
    )
    cells = vars(verdict) | {"marks": ", ".join(verdict.marks), "ours": ours}
    return [cells[name] for name in _COLUMNS]
