"""Exit statuses. Typer itself exits with 2 on bad usage and with 130 on Ctrl-C."""

import typer

FAILED = 1
BAD_INPUT = 2
_UNDECIDED = 3


def exit_unless_passed(outcome: str) -> None:
    from headrace._stats.gate import FAIL, PASS

    if outcome != PASS:
        raise typer.Exit(FAILED if outcome == FAIL else _UNDECIDED)
