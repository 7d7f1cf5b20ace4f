"""The command that computes windows over a file."""

import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from headrace._errors import InputError
from headrace._files import user_path
from headrace._messages import warn
from headrace._schema.read_options import ReadOptions

if TYPE_CHECKING:
    import pandas as pd

    from headrace._io.tables.table import TableFile


def _option(metavar: str, help_text: str) -> Any:
    return typer.Option(metavar=metavar, help=help_text)


def _read_option(name: str, metavar: str) -> Any:
    about = ReadOptions.__dataclass_fields__[name].metadata
    choices = f" One of {', '.join(about['choices'])}." if "choices" in about else ""
    return typer.Option(_spell(name).strip(), metavar=metavar, help=about["help"] + choices)


def _spell(name: str) -> str:
    return f"--{name.replace('_', '-')} "


def windows(
    context: typer.Context,
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="CSV, TSV, Parquet, Feather or JSON Lines.")
    ],
    length: Annotated[
        str | None,
        _option("L", "Rows in a window; with --time, a number or a duration such as 10ms."),
    ] = None,
    slide: Annotated[
        str | None, _option("S", "From one window's start to the next; by default the length.")
    ] = None,
    gap: Annotated[
        str | None, _option("T", "In place of --length: a pause this long ends a key's session.")
    ] = None,
    key: Annotated[list[str] | None, _option("C,D", "Columns whose values group the rows.")] = None,
    time: Annotated[str | None, _option("C", "The column that makes these time windows.")] = None,
    value: Annotated[
        list[str] | None, _option("C,D", "Columns to aggregate; by default the only numeric one.")
    ] = None,
    aggregate: Annotated[
        list[str] | None,
        _option(
            "A,B",
            "count, sum, mean (default), min, max, var, std, first, last or median. Or named "
            "results, such as high=price:max, p95=price:quantile:0.95 and "
            "vwap=price:weighted_mean:size.",
        ),
    ] = None,
    to: Annotated[
        Path | None, _option("FILE", "A CSV or Parquet file, in place of standard output.")
    ] = None,
    pattern: Annotated[str, _option("NAME", "See `headrace list patterns`.")] = "auto",
    workers: Annotated[
        int | None, _option("N", "By default the usable cores, when that pays.")
    ] = None,
    lateness: Annotated[
        str | None, _option("T", "Drop rows that are further behind; by default none is dropped.")
    ] = None,
    partial: Annotated[
        bool, typer.Option("--partial", help="Also give incomplete count windows.")
    ] = False,
    origin: Annotated[
        str | None, _option("T", "A time at which a window starts, such as 2024-01-31T09:30.")
    ] = None,
    time_unit: Annotated[
        str | None, _option("UNIT", "s, ms, us or ns, for numbers that count from 1970.")
    ] = None,
    missing_time: Annotated[
        str, _option("ACTION", "For a row without a time: error or drop.")
    ] = "error",
    format: Annotated[str | None, _read_option("format", "NAME")] = None,
    encoding: Annotated[str | None, _read_option("encoding", "NAME")] = None,
    delimiter: Annotated[str | None, _read_option("delimiter", "CHAR")] = None,
    header: Annotated[str | None, _read_option("header", "LINE")] = None,
    footer: Annotated[str | None, _read_option("footer", "N")] = None,
    decimal: Annotated[str | None, _read_option("decimal", "MARK")] = None,
    date_order: Annotated[str | None, _read_option("date_order", "ORDER")] = None,
    time_zone: Annotated[str | None, _read_option("time_zone", "ZONE")] = None,
) -> None:
    """Aggregate a file's rows over count, time or session windows.

    Example: headrace windows trades.csv --time time --length 1min --value price
    """
    from headrace._io.tables.reader import open_table
    from headrace._io.tables.writer import check_destination, write_table
    from headrace._windows.compute import compute
    from headrace._windows.files import FileTable
    from headrace._windows.request import Request

    if to is not None:
        check_destination(to)
        _refuse_input_as_destination(to, file)
    options = ReadOptions(**{each.name: context.params[each.name] for each in fields(ReadOptions)})
    table = open_table(file, options, spell=_spell)
    for note in table.notes:
        warn(f"{table.label} {note}")
    values = _column_names(value or (), table)
    request = Request(
        length=length,
        slide=slide,
        gap=gap,
        key=_column_names(key or (), table),
        time=time,
        value=values[0] if len(values) == 1 else values or None,
        aggregate=_aggregates(aggregate or ["mean"]),
        pattern=pattern,
        workers=workers,
        lateness=lateness,
        partial=partial,
        origin=origin,
        time_unit=time_unit,
        missing_time=missing_time,
        time_zone=time_zone,
        spell=_spell,
    )
    result, cautions = compute(FileTable(table), request)
    for caution in cautions:
        warn(caution)
    if to is None:
        _print_csv(result)
    else:
        write_table(result, to)


def _refuse_input_as_destination(to: Path, file: str) -> None:
    with suppress(OSError):
        if user_path(to).samefile(user_path(file)):
            raise InputError(f"--to {to} is the input, which would be lost. Choose another name.")


def _column_names(typed: Sequence[str], table: "TableFile") -> list[str]:
    """Split at commas, except in the name of a column that has them."""
    names = []
    for text in typed:
        try:
            names.append(table.resolve(text))
        except InputError:
            names += text.split(",")
    return names


def _aggregates(typed: Sequence[str]) -> list[str] | dict[str, list[Any]]:
    """A column's name may hold commas and colons, so those divide only where the form says so."""
    from headrace._windows.statistics import WITH_ARGUMENT

    if not any("=" in text for text in typed):
        return [name.strip() for text in typed for name in text.split(",")]
    forms = (
        rf"(?s)([^=,]+)=(.+):({'|'.join(WITH_ARGUMENT)}):(.*)",
        r"(?s)([^=,]+)=(.+):([^:]+)",
    )
    named: dict[str, list[Any]] = {}
    for text in (part for flag in typed for part in re.split(r", *(?=[^=,]+=)", flag)):
        if not (match := re.fullmatch(forms[0], text) or re.fullmatch(forms[1], text)):
            raise InputError(
                f"--aggregate {text!r} is not of the form NAME=COLUMN:AGGREGATE. If one result "
                "has a name, all need one, as in high=price:max,p95=price:quantile:0.95."
            )
        name, *parts = match.groups()
        if name in named:
            raise InputError(f"--aggregate names two results {name!r}. Rename one.")
        named[name] = parts
        if parts[1:-1] == ["quantile"]:
            with suppress(ValueError):
                parts[-1] = float(parts[-1])
    return named


def _print_csv(result: "pd.DataFrame") -> None:
    from headrace._io.tables.writer import write_csv

    try:
        write_csv(result, sys.stdout.buffer)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has what it wants. Python flushes once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
