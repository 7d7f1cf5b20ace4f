"""The command that profiles a workload or a program."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

import typer

from headrace._cli.command import program_in
from headrace._cli.options import (
    Input,
    OutFolder,
    Prepare,
    Words,
    option,
    words,
)
from headrace._cli.output import print_rows
from headrace._cli.status import FAILED
from headrace._files import path_if_given
from headrace._messages import note, warn

if TYPE_CHECKING:
    import pandas as pd

    from headrace._run.profilers.results import Profile

_ROWS = 10
_LONGEST_NAME = 56
# table: the columns that are printed. The last names the row.
_PRINTED = {
    "functions": ("self_s", "self_share", "total_s", "library", "function"),
    "sizes": ("allocations", "share", "bytes", "size"),
    "sites": ("allocations", "share", "bytes", "location", "site"),
    "calls": ("calls", "errors", "time_s", "call"),
}


def profile(
    context: typer.Context,
    tool: Annotated[
        str,
        option("--with", "TOOL", "perf for CPU time, heaptrack for allocations, or strace."),
    ],
    keys: Annotated[
        Words, words("KEY=V1,V2", "As in `sweep` or `exec`. Several values are compared.")
    ] = None,
    out: OutFolder = None,
    prepare: Prepare = None,
    source: Input = None,
) -> None:
    """Profile a workload or a program; write tables and plots.

    Example: headrace profile --with perf workload=knary allocator=glibc,pool
    """
    from headrace._render.profiles.pictures import write_all
    from headrace._schema.overrides import keywords_of
    from headrace._tools.profile import profile_experiment, run_profile

    requested = profile_experiment(
        keywords_of(keys or []), program_in(context) or None, prepare, source
    )
    made = run_profile(tool, requested, path_if_given(out))
    _print_profile(made)
    for text in made.notes:
        warn(text)
    write_all(made)
    note(f"Tables, plots and the raw files of {tool} are in {made.folder}.")
    if made.failures:
        raise typer.Exit(FAILED)


def _print_profile(made: "Profile") -> None:
    print(made.caption)
    for point in made.ok_points:
        print(f"\n{point.label}\n" if point.label else "")
        measured = {name: point.columns[name] for name in ("wall_s", "tuples_in")}
        totals = {name: value for name, value in measured.items() if value} | point.findings.totals
        print_rows([_cells(totals)])
        for name, table in point.findings.tables.items():
            if name in _PRINTED:
                _print_table(table[list(_PRINTED[name])])
    comparison = made.tool.comparison
    for point, table in made.differences:
        if not table.empty:
            print(f"\n{table['metric'][0]}: {point.label} against {made.ok_points[0].label}")
            metric = comparison.metric
            shown = table[["baseline", "value", "difference", comparison.names[0]]]
            _print_table(shown, unit="s" * metric.endswith("_s"))


def _print_table(table: "pd.DataFrame", unit: str = "") -> None:
    if not table.empty:
        print()
        top = table.head(_ROWS).dropna(axis=1, how="all")
        print_rows([_cells(row, unit) for row in top.to_dict("records")])


def _cells(row: Mapping[Any, Any], unit: str = "") -> dict[str, str]:
    return {name.removesuffix("_s"): _cell(name, value, unit) for name, value in row.items()}


def _cell(name: str, value: Any, unit: str) -> str:
    from headrace._messages import printable
    from headrace._run.profilers.symbols import short_name
    from headrace._stats.units import show_quantity
    from headrace._stats.values import plain, shorten

    value = plain(value)
    if not isinstance(value, int | float):
        text = short_name(str(value)) if name == "function" else str(value or "-")
        return shorten(printable(text), _LONGEST_NAME)
    if name.endswith("share"):
        return f"{value:.1%}"
    unit = "s" if name.endswith("_s") else "B" if name.endswith("bytes") else unit
    if unit and value:
        return show_quantity(value, unit)
    return f"{value:,}" if isinstance(value, int) else f"{value:.3g}"
