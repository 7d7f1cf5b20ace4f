"""A column of dates: its order of day and month, its precision and its zone."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from headrace._tables.cells import BadCell, first_true, try_cast
from headrace._tables.dates import ORDERS, DateParts, Mask, offset_seconds
from headrace._tables.options import Settings

NOT_A_TIME = (
    "is not a valid date and time. Write it like 2024-01-31 14:30:00, "
    "with any zone as Z or an offset such as +01:00."
)

_ISO_ZONE = re.compile(r"(?<=[T ])[0-9:.]+(Z|[-+][0-9:]+)$")
_NANOSECOND_RANGE_S = 2**63 // 10**9


class TimestampColumn:
    """Learns how a column writes its dates, then converts them."""

    # Any later cell may bring a finer fraction or another offset.
    settled = False

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._orders = [settings.date_order] if settings.date_order else list(ORDERS)
        self._proof = ""
        self._unit = "us"
        self._zoned: bool | None = None
        self._offsets_s: set[int] = set()
        self._all_dotted = True
        self._year_may_lead = False
        self._orders_differ = False

    def survey(self, cells: pa.Array) -> int | None:
        """Learn from a chunk. Return the index of a cell that still reads two ways, if any."""
        if cells.null_count == len(cells) or self._survey_iso(cells):
            return None
        parts = DateParts(cells)
        readings = {order: parts.days(order) for order in ORDERS}
        is_date = np.any([valid for _, valid in readings.values()], axis=0)
        _refuse(parts.present & ~(is_date & parts.clock()[1]), NOT_A_TIME)
        self._survey_zones(parts)
        if (parts.nanoseconds % 1000).any():
            self._unit = "ns"
        misfits = {order: parts.present & ~readings[order][1] for order in self._orders}
        self._narrow_orders(cells, misfits)

        self._all_dotted &= bool(parts.dotted[parts.present].all())
        self._year_may_lead |= bool(parts.may_start_with_short_year.any())
        days = np.array([readings[order][0] for order in self._likely_orders(guess=False)])
        doubtful = parts.present & (days != days[0]).any(axis=0)
        self._orders_differ |= bool(doubtful.any())
        return int(doubtful.argmax()) if doubtful.any() else None

    def conclude(self) -> str | None:
        """End the survey. Return the problem if the doubtful cells stay so."""
        self._orders = self._likely_orders(guess=True)
        if len(self._orders) == 1 or not self._orders_differ:
            return None
        choices = " or ".join(self._settings.spell("date_order") + each for each in self._orders)
        return f"could be more than one date, and no other cell tells which. Give {choices}."

    def convert(self, cells: pa.Array) -> pa.Array:
        target = pa.timestamp(self._unit, self._zone())
        if (times := try_cast(cells, target)) is not None:
            return times
        parts = DateParts(cells)
        days, is_date = parts.days(self._orders[0])
        clock_s, is_clock = parts.clock()
        _refuse(parts.present & ~(is_date & is_clock), NOT_A_TIME)
        seconds = days * 86400 + clock_s - parts.offsets_s
        if self._unit == "us":
            ticks = seconds * 10**6 + parts.nanoseconds // 1000
        else:
            _refuse(
                parts.present & (np.abs(seconds) >= _NANOSECOND_RANGE_S),
                "is outside the years 1678 to 2261, which is all that a column with "
                "nanoseconds can span. Correct it, or round the column to microseconds.",
            )
            ticks = seconds * 10**9 + parts.nanoseconds
        return pa.array(ticks, target, mask=~parts.present)

    def _survey_iso(self, cells: pa.Array) -> bool:
        """Let Arrow's parser vouch for a chunk, if it can."""
        first_zone = _ISO_ZONE.search(cells[first_true(cells.is_valid())].as_py())
        zoned = first_zone is not None
        if self._zoned not in (None, zoned):
            return False
        for unit in dict.fromkeys((self._unit, "ns")):
            times = try_cast(cells, pa.timestamp(unit, "UTC" if zoned else None))
            if times is not None:
                break
        else:
            return False
        if unit == "ns" and try_cast(times, pa.timestamp("us", times.type.tz)) is None:
            self._unit = "ns"
        self._zoned = zoned
        if first_zone and len(self._offsets_s) < 2:
            zones = [first_zone[1]]
            if pc.ends_with(cells, first_zone[1]).false_count:
                found = pc.extract_regex(cells.drop_null(), "(?P<zone>Z|[-+][0-9:]+)$")
                zones = found.field(0).unique().to_pylist()
            self._offsets_s.update(map(offset_seconds, zones))
        return True

    def _survey_zones(self, parts: DateParts) -> None:
        if self._zoned is None:
            self._zoned = bool(parts.zoned[parts.present][0])
        _refuse(
            parts.present & (parts.zoned != self._zoned),
            f"has {'no' if self._zoned else 'a'} time zone, unlike the times above it, so they "
            "cannot be compared. Give every time an offset, or none.",
        )
        self._offsets_s.update(np.unique(parts.offsets_s[parts.zoned]).tolist())

    def _narrow_orders(self, cells: pa.Array, misfits: dict[str, Mask]) -> None:
        refuted = {order: int(mask.argmax()) for order, mask in misfits.items() if mask.any()}
        *earlier, last = sorted(refuted, key=refuted.__getitem__) or [""]
        if len(refuted) < len(self._orders):
            self._orders = [order for order in self._orders if order not in refuted]
            self._proof = cells[refuted[last]].as_py() if refuted else self._proof
            return
        option = self._settings.spell("date_order") + last
        if self._settings.date_order:
            raise BadCell(refuted[last], f"is not a date with {option}. Correct one of the two.")
        proof = cells[refuted[earlier[-1]]].as_py() if earlier else self._proof
        raise BadCell(
            refuted[last],
            f"is not a date with {option}, which {proof!r} above it needs. "
            "Write the whole column in one order.",
        )

    def _likely_orders(self, *, guess: bool) -> list[str]:
        """Leave out what is possible but not customary: 24/01/31, and 01.31.2024 in a guess."""
        if guess and self._all_dotted and "dmy" in self._orders:
            return ["dmy"]
        return [each for each in self._orders if each != "ymd" or self._year_may_lead] or ["ymd"]

    def _zone(self) -> str | None:
        if not self._zoned:
            return None
        if len(self._offsets_s) > 1 or self._offsets_s == {0}:
            return "UTC"
        (offset_s,) = self._offsets_s
        hours, minutes = divmod(abs(offset_s) // 60, 60)
        return f"{'-' if offset_s < 0 else '+'}{hours:02}:{minutes:02}"


def _refuse(bad: Mask, problem: str) -> None:
    if bad.any():
        raise BadCell(int(bad.argmax()), problem)
