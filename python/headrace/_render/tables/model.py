"""A table before it is laid out. All its text is plain, and each format escapes it."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

from headrace._messages import printable

# Where room is short, a key breaks anywhere, prose between words and notes between remarks.
Kind = Literal["text", "key", "number", "prose", "notes"]
NO_RESULT = "-"


class Cell(NamedTuple):
    """A page sorts by `value`. Pages and tabulars set `detail` smaller, and `marks` are raised."""

    text: str
    value: float | None = None
    detail: str = ""
    marks: str = ""


class Remark(NamedTuple):
    text: str
    reason: str = ""


@dataclass(frozen=True)
class Column:
    heading: str
    cells: Sequence[Cell]
    kind: Kind = "text"
    unit: str = ""

    @classmethod
    def of(cls, heading: str, texts: Iterable[str], kind: Kind = "text") -> Self:
        return cls(heading, list(map(Cell, texts)), kind)

    @property
    def texts(self) -> list[str]:
        """The heading and the cells, safe to print."""
        texts = [f"{self.heading} {self.unit}".strip(), *(cell.text for cell in self.cells)]
        return [printable(text, keep="\n" * (self.kind == "prose")) for text in texts]


@dataclass(frozen=True)
class Table:
    """`notes` go beneath it, and `remarks` beside each row.

    In a tabular, `heading` spans the columns after the first.
    """

    columns: Sequence[Column]
    caption: str = ""
    notes: Sequence[str] = ()
    remarks: Sequence[Sequence[Remark]] = ()
    heading: str = ""

    @classmethod
    def of_rows(cls, rows: Iterable[Iterable[str]], prose: Collection[str] = ()) -> Self:
        """The first row has the headings, of which `prose` names those of sentences."""
        columns = zip(*rows, strict=True)
        return cls(
            [Column.of(top, rest, "prose" if top in prose else "text") for top, *rest in columns]
        )

    @property
    def rows(self) -> list[tuple[Cell, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))

    def footnoted(self, terse: bool = False) -> Self:
        """Make a column of the remarks, and notes of their reasons or, if `terse`, of all."""
        numbers: dict[str, int] = {}

        def refer(text: str) -> str:
            return f"({numbers.setdefault(text, len(numbers) + 1)})"

        def word(remark: Remark) -> str:
            if terse:
                return refer(": ".join(filter(None, remark)))
            return f"{remark.text} {refer(remark.reason)}" if remark.reason else remark.text

        texts = [(" " if terse else ", ").join(map(word, row)) for row in self.remarks]
        columns = [*self.columns, *[Column.of("notes", texts, "notes")] * any(texts)]
        footnotes = [f"({number}) {text}" for text, number in numbers.items()]
        return replace(self, columns=columns, notes=[*footnotes, *self.notes], remarks=())


def round_for_reading(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
