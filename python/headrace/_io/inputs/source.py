"""What a point asks of a file."""

from dataclasses import dataclass, fields
from pathlib import Path

from headrace._files import user_path
from headrace._schema.read_options import ReadOptions
from headrace._schema.values import Point, Value, column_names
from headrace._schema.workloads import traits_of


@dataclass(frozen=True)
class Source:
    """A file as the user named it, and what to read. `bounds` are input.from and input.to."""

    path: str
    key: tuple[str, ...]
    values: tuple[str, ...]
    texts: tuple[str, ...]
    needs_values: bool
    may_lack_values: bool
    time: str | None
    time_unit: str | None
    bounds: tuple[Value | None, Value | None]
    options: ReadOptions

    @classmethod
    def of(cls, point: Point) -> "Source":
        def text(name: str) -> str | None:
            value = point.get(f"input.{name}")
            return None if value is None else str(value)

        traits = traits_of(point)
        return (Capture if traits.reads_captures else Lines if traits.reads_lines else cls)(
            path=str(point["input.path"]),
            key=column_names(point.get("input.key")),
            values=column_names(point.get("input.values")),
            texts=column_names(point.get("input.texts")),
            needs_values=traits.value_columns != 0,
            may_lack_values=traits.skips_missing_values,
            time=text("time"),
            time_unit=text("time_unit"),
            bounds=(point.get("input.from"), point.get("input.to")),
            options=ReadOptions(**{each.name: text(each.name) for each in fields(ReadOptions)}),
        )

    @property
    def file(self) -> Path:
        return user_path(self.path)


class Lines(Source):
    """A file of text, whose lines are the rows of one column."""


class Capture(Source):
    """A file of packets, which is read whole."""
