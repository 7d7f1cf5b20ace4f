"""From a folder to its page."""

import base64
import hashlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from markupsafe import Markup

from headrace._errors import InputError
from headrace._files import write_atomically
from headrace._render.html import TEMPLATES, render
from headrace._render.pages.figures_page import figures_page
from headrace._render.pages.run_page import run_page
from headrace._store.combined import COMBINED
from headrace._store.figure_index import INDEX, holds_figures
from headrace._store.manifest import DAMAGE, MANIFEST
from headrace._store.profiles import REQUEST


def write_report(folders: Sequence[Path], to: Path | None) -> tuple[Path, list[str]]:
    """Write the page to `to`, or into the first of `folders`. Return its path and its answer."""
    if to is not None:
        _check_destination(to)
    page, answer = _page_of(folders)
    is_one = len({folder.resolve() for folder in folders}) == 1
    path = to or folders[0].joinpath("" if is_one else COMBINED, "report.html")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, page)
    except OSError as error:
        raise InputError(
            f"Cannot write the report {str(path)!r}: {error.strerror}. Choose another place with "
            "--to."
        ) from None
    return path, answer


def _check_destination(path: Path) -> None:
    if os.path.isdir(path):  # noqa: PTH112 (never raises)
        raise InputError(
            f"{str(path)!r} is a folder, but a report is one file. Give a name such as "
            f"{path / 'report.html'}."
        )
    # This also keeps a slip of the hand from replacing a run's own files.
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(
            f"A report is an HTML page, but its name is {str(path)!r}. End it in .html."
        )


def _page_of(folders: Sequence[Path]) -> tuple[str, list[str]]:
    try:
        if len(folders) == 1 and os.path.isdir(folders[0]) and holds_figures(folders[0]):  # noqa: PTH112
            return _page("figures.html", figures_page(folders[0])), []
        for folder in folders:
            _check_is_run(folder)
        content = run_page(folders)
        return _page("run.html", content), content["answer"]
    except InputError:
        raise
    except DAMAGE as error:
        raise InputError(
            f"{' or '.join(map(str, folders))} holds something that headrace does not write "
            f"({error!r}), so a file in it may be damaged. Restore it from a copy."
        ) from error


def _check_is_run(folder: Path) -> None:
    if not os.path.isdir(folder):  # noqa: PTH112 (never raises)
        raise InputError(f"{folder} is not a folder. Give that of a sweep, of exec or of figures.")
    if (folder / MANIFEST).exists():
        return
    if holds_figures(folder):
        raise InputError(
            f"{folder} holds figures, which have a report of their own. Give it alone."
        )
    if (folder / REQUEST).exists():
        raise InputError(
            f"{folder} is a profile, which has no report. Its tables and pictures are in that "
            "folder; for a report, give that of a sweep, of exec or of figures."
        )
    raise InputError(
        f"{folder} has no {MANIFEST} and no {INDEX}, so there is nothing to report. Give the "
        "folder of a sweep, of exec or of figures."
    )


def _page(template: str, content: dict[str, Any]) -> str:
    style, script = ((TEMPLATES / name).read_text("utf-8") for name in ("page.css", "page.js"))
    policy = (
        f"default-src 'none'; img-src data:; style-src {_hash_source(style)}; "
        f"script-src {_hash_source(script)}; base-uri 'none'; form-action 'none'"
    )
    own = {"style": Markup(style), "script": Markup(script), "policy": Markup(policy)}
    return render(template, **content, **own) + "\n"


def _hash_source(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
