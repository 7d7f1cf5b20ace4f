"""Choosing rows, and printing their verdicts."""

import dataclasses
import time
from collections.abc import Sequence

from bench.comparison import Comparison, Row, UnavailableError, judge

_LONG = "long"

Rows = Sequence[Row | Comparison]


def choose(wanted: str, usual: Rows, long: Rows) -> Rows:
    """The names of the long rows get `long, ` in front. They run if asked for by that word, or if
    no usual row's name holds what is wanted.
    """
    long = [dataclasses.replace(row, name=f"{_LONG}, {row.name}") for row in long]
    chosen = [row for row in usual if wanted in row.name]
    if chosen and not wanted.startswith(_LONG):
        return chosen
    return [row for row in long if wanted in row.name]


def report(rows: Rows) -> bool:
    """Return whether all were measured and met. Shared trials count in their first row's time."""
    print("Seconds, name, ratio [interval], target, and both medians:", flush=True)
    began = time.monotonic()
    unmet = []
    for row in rows:
        start = time.monotonic()
        line, is_met = _outcome_of(row)
        print(f"{time.monotonic() - start:4.0f}  {line}", flush=True)
        unmet += [row.name] * (not is_met)
    minutes = (time.monotonic() - began) / 60
    print(f"{len(rows)} rows took {minutes:.1f} minutes. Missed or not measured: {len(unmet)}.")
    for name in unmet:
        print(f"  {name}")
    return not unmet


def _outcome_of(row: Row | Comparison) -> tuple[str, bool]:
    try:
        verdict = judge(row)
    except UnavailableError as error:
        return f"{row.name:<60} NOT MEASURED: {error}", False
    except (Exception, SystemExit) as error:
        return f"{row.name:<60} FAILED: {type(error).__name__}: {error}", False
    return str(verdict), verdict.met
