"""The call that writes a report."""

from pathlib import Path

from headrace._api.results import Folder, Folders, path_of, paths_of
from headrace._render.pages.report import write_report


def report(folder: Folders, to: Folder | None = None) -> Path:
    """Write one HTML page on a run, a list of runs or a folder of figures, and return its path.

    `to` is report.html in the folder by default, and for several runs combined/report.html in the
    first. The page needs no other file and no network.
    """
    return write_report(paths_of(folder), None if to is None else path_of("to", to))[0]
