"""From what the user typed to the figures that it names."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from headrace._errors import InputError
from headrace._files import user_path
from headrace._messages import did_you_mean
from headrace._schema.experiment_file import shipped_experiments, shipped_figures
from headrace._store.figure_index import CLAIM_RUNS

_LONGEST_ID = 100
# A folder of figures has its own use for these names.
_RESERVED = (CLAIM_RUNS, "verdicts")


def select_figures(names: Sequence[str]) -> dict[str, Path]:
    """Return each figure's file by its id, which names its outputs. No name means all that ship."""
    if not names:
        return shipped_figures()
    chosen: dict[str, Path] = {}
    for name in names:
        for figure, path in _named_by(name).items():
            if not chosen.setdefault(figure, path).samefile(path):
                raise InputError(
                    f"{chosen[figure]} and {path} would both be stored as {figure}. Rename one, "
                    "or make them in two folders."
                )
    return chosen


def source_of(path: Path) -> str:
    """Return a name that selects the figure again, and holds no path that was not typed."""
    if shipped_experiments().get(path.stem) == path:
        return path.stem
    return f"./{path.name}" if path.is_absolute() and path.parent == Path.cwd() else str(path)


def _named_by(name: str) -> dict[str, Path]:
    if name in (experiments := shipped_experiments()):
        return {name: experiments[name]}
    shipped = shipped_figures()
    # A whole paper, or the parts of a figure or a chapter; windflow-2 is not windflow-20.
    family = re.compile(re.escape(name) + r"(-.+|(?<=\d)([a-z]|\.\d+))")
    if members := {figure: path for figure, path in shipped.items() if family.fullmatch(figure)}:
        return members
    path = user_path(name)
    if os.path.isfile(path):  # noqa: PTH113 (never raises)
        figure = re.sub(r"[^\w.-]+", "-", path.stem)[:_LONGEST_ID].strip(".-") or "figure"
        figure += "-figure" * (figure in _RESERVED)
        return {figure: path.absolute() if str(path) in experiments else path}
    papers = [figure.partition("-")[0] for figure in shipped]
    raise InputError(
        f"{name!r} is not a figure, a paper or a file.{did_you_mean(name, [*papers, *shipped])} "
        "`headrace figures --list` names the figures; a key is set with KEY=VALUE."
    )
