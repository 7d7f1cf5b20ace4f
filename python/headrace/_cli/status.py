"""Exit statuses. Typer itself exits with 2 on bad usage and with 130 on Ctrl-C."""

FAILED = 1
BAD_INPUT = 2
