"""Writing a DataFrame as CSV or Parquet."""

import os
import stat
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from headrace._errors import InputError
from headrace._files import partial_beside, replacing, user_path
from headrace._io.tables.csv_text import csv_blocks


def write_csv(frame: pd.DataFrame, stream: BinaryIO) -> None:
    """Write the columns, without the index, as UTF-8 CSV."""
    for block in csv_blocks(_to_arrow(frame)):
        # A raw stream, such as unbuffered standard output, may take only a part.
        while block:
            block = block[stream.write(block) :]


def check_destination(path: str | os.PathLike[str]) -> None:
    """Raise InputError unless `write_table` could write to `path`. Leaves nothing behind."""
    _writer_for(path)
    try:
        partial = partial_beside(_target(path))
        partial.touch(exist_ok=False)
        partial.unlink()
    except OSError as error:
        raise _cannot_write(path, error) from None


def write_table(frame: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write CSV or Parquet, by the suffix. The file appears whole or stays as it was."""
    write = _writer_for(path)
    try:
        target = _target(path)
        with replacing(target) as partial, partial.open("xb") as stream:
            if target.exists():
                partial.chmod(stat.S_IMODE(target.stat().st_mode))
            write(frame, stream)
    except OSError as error:
        raise _cannot_write(path, error) from None


def _write_parquet(frame: pd.DataFrame, stream: BinaryIO) -> None:
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()][0]
        raise InputError(f"Parquet cannot hold two columns named {repeated!r}. Rename one.")
    pq.write_table(_to_arrow(frame), stream)


def _to_arrow(frame: pd.DataFrame) -> pa.Table:
    columns = []
    for _, column in frame.items():
        try:
            columns.append(pa.array(column, from_pandas=True))
        except (pa.ArrowException, OverflowError):
            # Objects of mixed types share no type but text.
            columns.append(pa.array(column.astype("string"), from_pandas=True))
    return pa.table(columns, names=[str(name) for name in frame.columns])


def _writer_for(path: str | os.PathLike[str]) -> Callable[[pd.DataFrame, BinaryIO], None]:
    suffix = Path(path).suffix.lower()
    if suffix == ".csv":
        return write_csv
    if suffix in (".parquet", ".pq"):
        return _write_parquet
    raise InputError(
        f"Cannot tell in which format to write {path}. End its name in .csv or .parquet."
    )


def _target(path: str | os.PathLike[str]) -> Path:
    # Following links keeps the rename from replacing a link with a file.
    target = Path(os.path.realpath(user_path(path)))
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {target.parent}. Create it.")
    if target.exists() and not target.is_file():
        kind = "a folder" if target.is_dir() else "not a regular file"
        raise InputError(f"Cannot write {path}: it is {kind}. Choose another name.")
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError(f"Cannot write {path}: it is read-only. Choose another name.")
    return target


def _cannot_write(path: str | os.PathLike[str], error: OSError) -> InputError:
    return InputError(f"Cannot write {path}: {error.strerror or error}. Choose another place.")
