"""What the readers of text cells share: blanks, missing markers and how to report a cell."""

import pyarrow as pa
import pyarrow.compute as pc

# With no-break spaces, stray BOMs and DOS's end-of-file mark.
BLANKS = " \t\n\r\u00a0\u202f\u3000\ufeff\x1a"

MISSING = frozenset(
    spelling
    for marker in (
        *("", "NA", "N/A", "N.A.", "#N/A", "#NA", "<NA>", "NaN", "-NaN", "NaT", "Null", "None"),
        *("Nil", "\\N", "-", "--", "\u2013", "\u2014", "?", "."),
    )
    for spelling in (marker, marker.lower(), marker.upper(), marker.capitalize())
)


_LONGEST_QUOTE = 60


class BadCell(Exception):
    """A cell of a chunk that cannot be read. `problem` continues a sentence about its text."""

    def __init__(self, index: int, problem: str) -> None:
        super().__init__(problem)
        self.index = index
        self.problem = problem


class Converter:
    """Leaves a column as it is. Subclasses survey chunks until `settled`, then convert them."""

    offsets_differ = False

    @property
    def settled(self) -> bool:
        return True

    def survey(self, cells: pa.Array) -> int | None:
        """Learn from a chunk. Return the index of a cell that still reads two ways, if any."""
        return None

    def conclude(self) -> str | None:
        """End the survey. Return the problem if the doubtful cells stay so."""
        return None

    def convert(self, cells: pa.Array) -> pa.Array:
        return cells


def quoted(text: str) -> str:
    """Quote a file's text for a message, shortened if it is long."""
    return repr(text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "...")


def decoded(cells: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(cells.type):
        cells = cells.dictionary_decode()
    return pc.run_end_decode(cells) if pa.types.is_run_end_encoded(cells.type) else cells


def without_views(cells: pa.Array) -> pa.Array:
    """Arrow can neither sort nor take the view types, in which Polars keeps text."""
    if cells.type == pa.string_view():
        return cells.cast(pa.large_string())
    return cells.cast(pa.large_binary()) if cells.type == pa.binary_view() else cells


def trimmed(cells: pa.Array) -> pa.Array:
    return pc.utf8_trim(cells, BLANKS)


def without_missing(cells: pa.Array) -> pa.Array:
    """Trim the cells and turn the missing markers into nulls."""
    cells = trimmed(cells)
    return null_where(pc.is_in(cells, pa.array(MISSING, pa.string())), cells)


def null_where(mask: pa.Array, cells: pa.Array) -> pa.Array:
    return pc.if_else(mask, pa.scalar(None, cells.type), cells) if mask.true_count else cells


def first_true(mask: pa.Array) -> int | None:
    return int(pc.index(mask, True).as_py()) if mask.true_count else None


def refuse(bad: pa.Array, problem: str) -> None:
    if (index := first_true(bad)) is not None:
        raise BadCell(index, problem)


def try_cast(cells: pa.Array, target: pa.DataType) -> pa.Array | None:
    try:
        # Arrow is slow to fail, so a few cells go first.
        cells[:32].cast(target)
        return cells.cast(target)
    except pa.ArrowInvalid:
        return None


def cast_or_refuse(cells: pa.Array, target: pa.DataType, problem: str) -> pa.Array:
    if (converted := try_cast(cells, target)) is not None:
        return converted
    low, high = 0, len(cells)
    while high - low > 1:
        middle = (low + high) // 2
        if try_cast(cells[low:middle], target) is None:
            high = middle
        else:
            low = middle
    raise BadCell(low, problem)
