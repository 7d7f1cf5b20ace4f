"""Reading in two passes: a survey that fixes each column's type, then the conversion."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import pyarrow as pa

from headrace._errors import InputError
from headrace._tables.cells import BadCell
from headrace._tables.columns import Converter
from headrace._tables.table import ColumnRequest, TableFile

_LONGEST_QUOTE = 60


@dataclass(frozen=True)
class Chunk:
    """Cells as the file stores them, and the line or row number of each row."""

    columns: list[pa.Array]
    places: Sequence[int]


class ChunkedTable(TableFile):
    """The reading that all formats share. A format supplies the chunks and the converters."""

    _place_word = "line"

    def __init__(self, label: str, names: Sequence[str], naming_advice: str = "") -> None:
        super().__init__(label, names, naming_advice)
        self._surveyed: dict[ColumnRequest, Converter] = {}

    @abstractmethod
    def _chunks(self, wanted: Sequence[ColumnRequest]) -> Iterator[Chunk]:
        """Yield at least one chunk, with a column for each request."""

    @abstractmethod
    def _converter(self, request: ColumnRequest) -> Converter: ...

    def read(self, wanted: Sequence[ColumnRequest]) -> Iterator[list[pa.Array]]:
        wanted = [ColumnRequest(self.resolve(each.name), each.role) for each in wanted]
        self._survey([each for each in wanted if each not in self._surveyed])
        for chunk in self._chunks(wanted):
            arrays = []
            for request, cells in zip(wanted, chunk.columns, strict=True):
                with self._naming_bad_cells(request, cells, chunk):
                    arrays.append(self._surveyed[request].convert(cells))
            yield arrays

    def locate(self, row: int) -> str:
        remaining = row
        for chunk in self._chunks([]):
            if 0 <= remaining < len(chunk.places):
                return f"{self._place_word} {chunk.places[remaining]}"
            remaining -= len(chunk.places)
        raise IndexError(f"{self.label} has no row {row}")

    def _survey(self, wanted: Sequence[ColumnRequest]) -> None:
        converters = {request: self._converter(request) for request in wanted}
        unsettled = [request for request, each in converters.items() if not each.settled]
        first_doubts: dict[ColumnRequest, str] = {}
        for chunk in self._chunks(unsettled) if unsettled else ():
            for request, cells in zip(unsettled, chunk.columns, strict=True):
                if converters[request].settled:
                    continue
                with self._naming_bad_cells(request, cells, chunk):
                    doubt = converters[request].survey(cells)
                if doubt is not None:
                    first_doubts.setdefault(request, self._describe(request, cells, chunk, doubt))
            if all(each.settled for each in converters.values()):
                break
        for request, converter in converters.items():
            if problem := converter.conclude():
                raise InputError(f"{first_doubts[request]} {problem}")
        self._surveyed.update(converters)

    @contextmanager
    def _naming_bad_cells(
        self, request: ColumnRequest, cells: pa.Array, chunk: Chunk
    ) -> Iterator[None]:
        try:
            yield
        except BadCell as bad:
            cell = self._describe(request, cells, chunk, bad.index)
            advice = self._advice_on(chunk.places[bad.index])
            raise InputError(f"{cell} {bad.problem}{advice}") from None

    def _advice_on(self, place: int) -> str:
        """Say what else may explain a bad cell at this place."""
        return ""

    def _describe(self, request: ColumnRequest, cells: pa.Array, chunk: Chunk, index: int) -> str:
        place = f"{self._place_word} {chunk.places[index]}"
        text = cells.slice(index, 1).cast(pa.string())[0].as_py()
        return f"{self.label}, {place}, column {request.name!r}: {quoted(text)}"


def quoted(text: str) -> str:
    """Quote a file's text for a message, shortened if it is long."""
    return repr(text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "...")
