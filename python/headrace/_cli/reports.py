"""The command that writes a report."""

from pathlib import Path
from typing import Annotated

import typer


def report(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="The folder of a sweep, of exec or of figures.")
    ],
    to: Annotated[
        Path | None, typer.Option(metavar="FILE", help="An HTML file; by default DIR/report.html.")
    ] = None,
) -> None:
    """Write one HTML page that opens offline, and print its path."""
    from headrace._api import reports

    print(reports.report(folder, to))
