"""What the page of a folder of figures says."""

import csv
import os
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from headrace._errors import InputError
from headrace._messages import counted
from headrace._render.pages.cautions import OBSTACLES, Caution, cautions_of
from headrace._render.pages.commands import figure_commands
from headrace._render.pages.facts import facts_of
from headrace._render.pages.pictures import Picture, stored_picture
from headrace._render.pages.privacy import inside, shareable
from headrace._render.pages.stored import read_run
from headrace._render.pages.tables import data_table, failures_of, failures_table
from headrace._render.tables.model import Table
from headrace._schema.columns import FAILURES
from headrace._schema.experiment_file import shipped_figures
from headrace._store.figure_index import (
    CALIBRATION,
    CLAIM_RUNS,
    HOLDS,
    OBSERVATIONS,
    VERDICTS,
    FigureIndex,
    FigureRecord,
    Paper,
    Verdict,
    prediction_run,
    read_index,
)
from headrace._store.manifest import MANIFEST
from headrace._store.profiles import REQUEST, is_finished, point_folder, read_result
from headrace._store.trials import TRIALS

# Shared out among the figures.
_PICTURE_BYTES = 3_000_000


@dataclass(frozen=True)
class Troubles:
    """`failures` counts trials by their point's name, their status and their reason."""

    cautions: list[Caution] = field(default_factory=list)
    failures: Counter[tuple[str, str, str]] = field(default_factory=Counter)

    @property
    def table(self) -> Table | None:
        return failures_table(self.failures)


@dataclass(frozen=True)
class ShownFigure:
    name: str
    record: FigureRecord
    verdicts: list[Verdict]
    paper: Paper
    picture: Picture
    data: Table | None
    own: Troubles
    of_claims: Troubles
    of_predictions: Troubles


@dataclass(frozen=True)
class ShownPaper:
    title: str
    figures: list[ShownFigure]

    @property
    def claims(self) -> list[Verdict]:
        return [claim for figure in self.figures for claim in figure.verdicts]

    def counted_as(self, tally: str) -> list[Verdict]:
        return [claim for claim in self.claims if claim.tally == tally]


def figures_page(folder: Path) -> dict[str, Any]:
    index = read_index(folder)
    # Several figures may share the run of their claims.
    claim_runs = {
        name: _troubles(folder, index, CLAIM_RUNS, name)
        for name in {record.claim_run for record in index.figures.values()}
        if name
    }
    figures = [
        _figure(folder, index, name, claim_runs.get(record.claim_run or "", Troubles()))
        for name, record in index.figures.items()
    ]
    runs = [*(figure.own for figure in figures), *claim_runs.values()]
    runs += [figure.of_predictions for figure in figures]
    scales = " and ".join(dict.fromkeys(each.request.scale for each in index.figures.values()))
    size = f"{counted(len(figures), 'figure')}{f' at {scales} scale' * bool(scales)}"
    return {
        "title": "Figures and verdicts",
        **facts_of(index, size),
        "verdicts": VERDICTS,
        "calibration": CALIBRATION,
        "papers": _by_paper(figures),
        "figures": figures,
        "failed": sum(run.failures.total() for run in runs),
        "commands": figure_commands(index),
    }


def _by_paper(figures: list[ShownFigure]) -> list[ShownPaper]:
    shipped = shipped_figures()
    papers: dict[str, list[ShownFigure]] = {}
    for figure in figures:
        uncited = figure.name.partition("-")[0] if figure.name in shipped else "Your figures"
        papers.setdefault(figure.paper.citation or uncited, []).append(figure)
    return [ShownPaper(*each) for each in papers.items()]


def _figure(folder: Path, index: FigureIndex, name: str, of_claims: Troubles) -> ShownFigure:
    record = index.figures[name]
    picture = data = None
    own = _troubles(folder, index, name)
    if not record.error:  # Otherwise any picture is left from an earlier attempt.
        picture = stored_picture(folder, name, _PICTURE_BYTES // len(index.figures))
        try:
            path = inside(folder, f"{name}.csv")
            data = data_table(path) if path and path.is_file() else None
        except (OSError, csv.Error):
            own.cautions.append(Caution("unreadable", f"{name}.csv cannot be read."))
    why = _shareable(record.error or "The folder has no readable picture of it.", record)
    picture = picture or Picture(name, note=f"Not drawn. {why[:1].upper()}{why[1:]}")
    verdicts = [_shown_verdict(each, record) for each in record.verdicts]
    of_predictions = _troubles(folder, index, CLAIM_RUNS, prediction_run(name))
    values = [replace(it, reason=_shareable(it.reason, record)) for it in record.paper.values]
    paper = replace(record.paper, values=values)
    return ShownFigure(name, record, verdicts, paper, picture, data, own, of_claims, of_predictions)


def _shareable(message: str, record: FigureRecord) -> str:
    return shareable(message, "\n".join([record.request.source, *record.request.keys]))


def _shown_verdict(verdict: Verdict, record: FigureRecord) -> Verdict:
    """Put first the findings that decide the verdict, as the page folds away the later ones."""
    findings = [replace(each, reason=_shareable(each.reason, record)) for each in verdict.findings]
    seen = [*OBSERVATIONS.values(), ""]
    findings.sort(key=lambda each: seen.index(each.observation) if each.observation in seen else 0)
    findings.sort(key=lambda each: (each.verdict != verdict.verdict, each.verdict == HOLDS))
    premises = [replace(each, detail=_shareable(each.detail, record)) for each in verdict.premises]
    # The page lists the premises, so the reason need not repeat them.
    reason = verdict.reason
    for premise in premises:
        reason = reason.replace(premise.lack, "")
    reason = _shareable("; ".join(filter(None, reason.split("; "))), record)
    predicted = [replace(it, reason=_shareable(it.reason, record)) for it in verdict.predicted]
    predicted.sort(key=lambda each: each.observation != verdict.prediction)
    return replace(
        verdict, reason=reason, findings=findings, premises=premises, predicted=predicted
    )


def _troubles(folder: Path, index: FigureIndex, *names: str) -> Troubles:
    try:
        if inside(folder, *names, REQUEST):
            return _of_profile(folder.joinpath(*names))
        if not (inside(folder, *names, MANIFEST) and inside(folder, *names, TRIALS)):
            return Troubles()
        run = read_run(folder.joinpath(*names))
        cautions = cautions_of(run)
        if run.manifest.machine != index.machine:
            text = "Its run began on a machine that differs from the one described below."
            cautions.append(Caution("another machine", text))
        if run.manifest.build.get("engine_sha256") != index.build.get("engine_sha256"):
            text = "Its run began with a build that differs from the one described below."
            cautions.append(Caution("another build", text))
        return Troubles(cautions, failures_of(run))
    except InputError as error:
        message = str(error).replace(f"{folder}{os.sep}", "")
        return Troubles([Caution("unreadable", shareable(message))])


def _of_profile(folder: Path) -> Troubles:
    troubles = Troubles()
    places = point_folder(folder, 0).parent
    numbers = sorted(int(each.name) for each in places.glob("*") if each.name.isdecimal())
    for number in numbers:
        place = point_folder(folder, number)
        if not (is_finished(place) and inside(folder, str(place.relative_to(folder)))):
            continue
        result = read_result(place)
        status, error = result.columns["status"], shareable(result.columns.get("error") or "")
        cautions = [Caution("profile", shareable(note)) for note in result.findings.notes]
        if status in FAILURES:
            troubles.failures[f"point {number}", status, error] += 1
        elif status in OBSTACLES:
            cautions.append(Caution(status, error))
        if imitated := result.columns.get("stand_in_for"):
            cautions.append(Caution("stand-in", f"The workload is a stand-in for {imitated}."))
        troubles.cautions.extend(each for each in cautions if each not in troubles.cautions)
    return troubles
