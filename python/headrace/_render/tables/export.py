"""Whole frames as CSV and JSON."""

import csv
import io
import json
import math
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from headrace._files import write_atomically
from headrace._messages import printable
from headrace._stats.values import plain

_FORMULA_STARTS = ("=", "+", "-", "@")


def to_json(frame: pd.DataFrame) -> str:
    """Return an array with one object a line. What is unknown is null."""
    rows = (json.dumps(dict(zip(frame.columns, row, strict=True))) for row in _rows(frame))
    return "[\n" + ",\n".join(rows) + "\n]"


def to_csv(frame: pd.DataFrame) -> str:
    """Return CSV in which a null is an empty field and no text is a spreadsheet formula."""
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(map(_field, frame.columns))
    writer.writerows(map(_field, row) for row in _rows(frame))
    return out.getvalue().removesuffix("\n")


def write_csv(frame: pd.DataFrame, path: Path) -> Path:
    write_atomically(path, to_csv(frame) + "\n")
    return path


def _rows(frame: pd.DataFrame) -> Iterator[tuple[Hashable, ...]]:
    columns = ([_exported(value) for value in frame[name].tolist()] for name in frame.columns)
    return zip(*columns, strict=True)


def _exported(value: Any) -> Hashable:
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value if type(value) in (int, str) else plain(value)


def _field(value: Hashable) -> Hashable:
    if isinstance(value, bool | tuple):
        value = json.dumps(value, ensure_ascii=False)
    if not isinstance(value, str):
        return value
    text = printable(value, keep="\n")
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
