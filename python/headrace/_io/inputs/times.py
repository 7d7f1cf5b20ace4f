"""A file's column of times as nanoseconds since 1970."""

import math
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from headrace._errors import InputError
from headrace._io.inputs.source import Source
from headrace._io.tables.numbers import DIGITS_BELOW, decimal_steps
from headrace._io.tables.table import TableFile
from headrace._schema.read_options import check_options
from headrace._schema.values import Value

# A little inside int64, so that comparing as floats is safe.
_FARTHEST_NS = 9.22e18


class TimeColumn:
    """Converts the chunks of a column, given the type that the reader found for it."""

    def __init__(self, table: TableFile, source: Source, kind: pa.DataType) -> None:
        self._table = table
        self._name, unit = table.resolve(str(source.time)), source.time_unit
        self._holds_numbers = not pa.types.is_timestamp(kind)
        if self._holds_numbers and unit is None:
            raise InputError(
                f"{table.label}: column {self._name!r} holds numbers, so input.time needs their "
                f"unit. Set input.time_unit to one of {', '.join(DIGITS_BELOW)}."
            )
        if not self._holds_numbers and unit is not None:
            raise InputError(
                f"input.time_unit={unit} is for numbers, but column {self._name!r} of "
                f"{table.label} holds timestamps. Leave it out."
            )
        self._digits = DIGITS_BELOW[unit or kind.unit]
        given = check_options(source.options, str).time_zone
        self.zone: str | None = given if self._holds_numbers else kind.tz
        self.offsets_differ = table.offsets_differ(self._name)

    def nanoseconds(self, cells: pa.Array, first_row: int) -> NDArray[np.int64]:
        refuse, has = self._table.refuse_rows, f"column {self._name!r} has"
        refuse(cells.is_null(), f"{has} no time. Fill it in, or remove the row.", first_row)
        if not self._holds_numbers:
            cells = cells.view(pa.int64())
        size = pc.abs(cells.cast(pa.float64(), safe=False))
        remedy = "Correct it, or input.time_unit." if self._holds_numbers else "Correct it."
        too_far = pc.greater(size, _FARTHEST_NS / 10**self._digits)
        refuse(too_far, f"{has} a time outside the years 1678 to 2261. {remedy}", first_row)
        if pa.types.is_integer(cells.type):
            return np.asarray(cells.to_numpy() * 10**self._digits, np.int64)
        if pa.types.is_decimal(cells.type):
            return np.asarray(decimal_steps(cells, self._digits), np.int64)
        # By way of the shortest decimal, so that 0.3 s lies on the bound of a window of 100ms.
        printed = pc.if_else(pc.less(size, 0.1**self._digits / 2), 0.0, cells).cast(pa.string())
        decimals = printed.cast(pa.decimal128(38, self._digits), safe=False)
        return np.asarray(decimals.view(pa.decimal128(38, 0)).cast(pa.int64()), np.int64)

    def bound(self, key: str, given: Value) -> int:
        """Return the value of input.from or input.to in nanoseconds."""
        column = f"column {self._name!r} of {self._table.label}"
        if not isinstance(given, str):
            if self._holds_numbers:
                return math.ceil(Fraction(str(given)) * int(10**self._digits))
            raise InputError(
                f"{key}={given} is a number, but {column} holds timestamps. Give one such as "
                "2024-01-31T09:30, or leave input.time out to count rows."
            )
        try:
            moment: Any = pd.Timestamp(given)
            is_local = moment.tz is None
            if is_local and self.zone:
                moment = moment.tz_localize(self.zone, ambiguous="NaT", nonexistent="NaT")
            nanoseconds = int(moment.value)
        except (ValueError, OverflowError):
            raise InputError(
                f"{key}={given} is not a time in the years 1678 to 2261. Give one such as "
                "2024-01-31T09:30."
            ) from None
        if is_local and self.offsets_differ:
            raise InputError(
                f"{key}={given} has no offset, and those in {column} differ. Add one, or name the "
                "zone, as in input.time_zone=Europe/Berlin."
            )
        if pd.isna(moment):
            raise InputError(
                f"{key}={given} is skipped or repeated by the clocks of {self.zone}. Add its "
                "offset, such as +01:00."
            )
        if moment.tz is not None and not self.zone and not self._holds_numbers:
            raise InputError(f"{key}={given} has a zone, but {column} has none. Leave it out.")
        return nanoseconds
