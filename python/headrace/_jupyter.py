"""The little that headrace asks of Jupyter, which it never imports unless it runs there."""

import sys
from typing import Any


def notebook_shell() -> Any:
    """Return the shell of the Jupyter kernel that this process is, or None."""
    ipython = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython else None
    # Not its subclasses, such as Spyder's: their front ends may not update a display in place.
    return shell if type(shell).__name__ == "ZMQInteractiveShell" else None


def prints_to_cell(stream: object) -> bool:
    """False also in a kernel, while the stream is redirected or captured."""
    return type(stream).__module__.startswith("ipykernel")


def display(text: str, html: str, *, name: str | None = None, update: bool = False) -> None:
    """Add an output to the cell or, with `update`, replace the one that has this `name`."""
    notebook_shell().display_pub.publish(
        {"text/plain": text, "text/html": html},
        transient={"display_id": name} if name else None,
        update=update,
    )


def hide_traceback(error: BaseException) -> None:
    """Have Jupyter show only the error's name, so that the notes before it stay in sight."""
    vars(error)["_render_traceback_"] = lambda: [type(error).__name__]
