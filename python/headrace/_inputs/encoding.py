"""Turning a table's columns into the flat arrays that the engine reads, a chunk at a time."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import feather

from headrace._errors import InputError
from headrace._tables import ColumnRequest, ReadOptions, open_table


def write_columns(
    path: str, options: ReadOptions, key: str | None, values: str | None, folder: Path
) -> tuple[int, int]:
    """Write a cache entry's files into `folder`; return the numbers of rows and distinct keys."""
    table = open_table(path, options, spell=lambda option: f"input.{option}=")
    if values is None:
        raise InputError(
            f"input.path={path} needs input.values, the column to aggregate. Its columns are: "
            f"{', '.join(table.columns)}."
        )
    wanted = [ColumnRequest(values, "value")]
    if key is not None:
        wanted.append(ColumnRequest(key, "key"))

    rows = 0
    keys = _KeyEncoder(folder / "keys")
    with (folder / "values").open("wb") as file:
        for value_chunk, *key_chunk in table.read(wanted):
            floats = pc.cast(value_chunk, pa.float64(), safe=False)
            file.write(floats.to_numpy(zero_copy_only=False).data)
            rows += len(floats)
            if key_chunk:
                keys.append(key_chunk[0])
    if rows == 0:
        raise InputError(f"{path} has no rows, so there is nothing to measure. Give another file.")
    if key is None:
        return rows, 1
    labels = keys.finish()
    feather.write_feather(pa.table([labels], names=[table.resolve(key)]), folder / "labels")
    return rows, len(labels)


class _KeyEncoder:
    """Numbers keys within each chunk, then renumbers the file once all are known."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._chunks: list[tuple[int, pa.Array]] = []

    def append(self, keys: pa.Array) -> None:
        if pa.types.is_dictionary(keys.type):
            keys = keys.dictionary_decode()
        encoded = pc.dictionary_encode(keys, null_encoding="encode")
        with self._path.open("ab") as file:
            file.write(encoded.indices.to_numpy().astype(np.uint32).data)
        self._chunks.append((len(keys), encoded.dictionary))

    def finish(self) -> pa.Array:
        """Return each id's label. Missing keys share one id, whose label is null."""
        local_labels = pa.concat_arrays([labels for _, labels in self._chunks])
        merged = pc.dictionary_encode(local_labels, null_encoding="encode")
        global_ids = merged.indices.to_numpy().astype(np.uint32)
        with self._path.open("r+b") as file:
            for rows, labels in self._chunks:
                start = file.tell()
                local_ids = np.frombuffer(file.read(rows * global_ids.itemsize), np.uint32)
                file.seek(start)
                file.write(global_ids[local_ids].data)
                global_ids = global_ids[len(labels) :]
        return merged.dictionary
