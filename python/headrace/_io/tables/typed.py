"""Parquet and Feather, whose columns carry their own types."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.parquet as pq

from headrace._io.tables.cells import Converter
from headrace._io.tables.columns import converter_for_stored
from headrace._io.tables.source import Source
from headrace._io.tables.table import Chunk, ColumnRequest, TableFile, UnfitColumn
from headrace._schema.read_options import Settings

CHUNK_ROWS = 1 << 17


class _TypedTable(TableFile):
    _place_word = "row"

    def __init__(self, source: Source, settings: Settings) -> None:
        self._source = source
        self._settings = settings
        with source.open_native() as file:
            self._schema = self._read_schema(file)
        super().__init__(source.label, self._schema.names)

    @abstractmethod
    def _read_schema(self, file: pa.NativeFile) -> pa.Schema: ...

    @abstractmethod
    def _batches(self, file: pa.NativeFile, positions: list[int]) -> Iterator[pa.RecordBatch]:
        """Yield the columns at these positions, which are distinct and ascending."""

    def locate(self, row: int) -> str:
        return f"row {row + 1}"

    def _converter(self, request: ColumnRequest) -> Converter:
        stored = self._schema.types[self.columns.index(request.name)]
        if converter := converter_for_stored(stored, request.role, self._settings):
            return converter
        needed = {"key": "single values", "value": "numbers", "time": "numbers or timestamps"}
        raise UnfitColumn(
            f"{self.label}, column {request.name!r} holds {stored}, but a {request.role} column "
            f"needs {needed[request.role]}. Choose another column, or convert this one."
        )

    def _chunks(self, wanted: Sequence[ColumnRequest]) -> Iterator[Chunk]:
        positions = [self.columns.index(request.name) for request in wanted]
        distinct = sorted(set(positions))
        row = 1
        with self._source.open_native() as file:
            for batch in self._batches(file, distinct):
                for start in range(0, batch.num_rows, CHUNK_ROWS):
                    part = batch.slice(start, CHUNK_ROWS)
                    columns = [part.column(distinct.index(position)) for position in positions]
                    yield Chunk(columns, range(row, row + part.num_rows))
                    row += part.num_rows
        if row == 1:
            yield Chunk([pa.nulls(0, self._schema.types[each]) for each in positions], ())


class ParquetTable(_TypedTable):
    def _read_schema(self, file: pa.NativeFile) -> pa.Schema:
        return pq.ParquetFile(file).schema_arrow

    def _batches(self, file: pa.NativeFile, positions: list[int]) -> Iterator[pa.RecordBatch]:
        parquet = pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        names = [self._schema.names[position] for position in positions]
        # Parquet picks columns by name, and takes a dot for a path into a nested column.
        by_name = self.columns == self._schema.names and not any("." in name for name in names)
        for batch in parquet.iter_batches(CHUNK_ROWS, columns=names if by_name else None):
            yield batch.select(names if by_name else positions)


class FeatherTable(_TypedTable):
    """Arrow's file format, which is Feather 2, or its stream format."""

    def _read_schema(self, file: pa.NativeFile) -> pa.Schema:
        return self._reader(file, []).schema

    def _batches(self, file: pa.NativeFile, positions: list[int]) -> Iterator[pa.RecordBatch]:
        reader = self._reader(file, positions)
        if isinstance(reader, pa.ipc.RecordBatchFileReader):
            yield from map(reader.get_batch, range(reader.num_record_batches))
        else:
            yield from reader

    def _reader(
        self, file: pa.NativeFile, positions: list[int]
    ) -> pa.ipc.RecordBatchFileReader | pa.ipc.RecordBatchStreamReader:
        open_reader = pa.ipc.open_file if file.read_at(6, 0) == b"ARROW1" else pa.ipc.open_stream
        file.seek(0)
        return open_reader(file, options=pa.ipc.IpcReadOptions(included_fields=positions))
