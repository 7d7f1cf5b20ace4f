"""Helpers to save a small file and read it back."""

import pyarrow as pa
import pytest
from internals import ColumnRequest, ReadOptions, open_table, patch

from headrace import InputError


@pytest.fixture
def save(tmp_path):
    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def opened(save):
    """Open a path, or content that is saved first, with options spelt as flags."""

    def opened(file, **options):
        path = save(file) if isinstance(file, str | bytes) else file
        return open_table(
            path, ReadOptions(**options), spell=lambda name: f"--{name.replace('_', '-')} "
        )

    return opened


@pytest.fixture
def chunks_of():
    """Read an open table's columns, given as "name:role"."""

    def chunks_of(table, *columns):
        return list(table.read([ColumnRequest(*column.rsplit(":", 1)) for column in columns]))

    return chunks_of


@pytest.fixture
def arrays(opened, chunks_of):
    """Joining the chunks fails if their types differ."""

    def arrays(file, *columns, **options):
        chunks = chunks_of(opened(file, **options), *columns)
        return [pa.concat_arrays(parts) for parts in zip(*chunks, strict=True)]

    return arrays


@pytest.fixture
def read(arrays):
    return lambda *args, **options: [each.to_pylist() for each in arrays(*args, **options)]


@pytest.fixture
def refusal(arrays):
    """Return the message with which a reading is refused."""

    def refusal(*args, **options):
        with pytest.raises(InputError) as caught:
            arrays(*args, **options)
        return str(caught.value)

    return refusal


@pytest.fixture
def read_in_blocks_of(monkeypatch):
    return lambda size: patch(monkeypatch, BLOCK_BYTES=size)


@pytest.fixture
def tiny_chunks(monkeypatch, read_in_blocks_of):
    """Make a few rows span many chunks, as millions of rows do."""
    read_in_blocks_of(31)
    patch(monkeypatch, CHUNK_ROWS=2)
