"""A column of dates: its order of day and month, its precision and its zone."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from headrace._io.tables.cells import BadCell, Converter, first_true, refuse, try_cast
from headrace._io.tables.dates import FORMATS, DateParts, offset_seconds, spell_offset
from headrace._schema.read_options import Settings

_ISO_ZONE = re.compile(r"(?<=[T ])[0-9:.]+(Z|[-+][0-9:]+)$")
_NANOSECOND_RANGE_S = 2**63 // 10**9
# A leap day alone can shorten a month by a few percent.
_CLEARLY_CLOSER = 0.9


class TimestampColumn(Converter):
    """Learns how a column writes its dates, then converts them. Arrow reads ISO 8601 by itself."""

    # Any later cell may bring a finer fraction or another offset.
    settled = False

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._orders = [settings.date_order] if settings.date_order else list(FORMATS)
        self._proof = ""
        self._unit = "us"
        self._zoned: bool | None = None
        self._offsets_s: set[int] = set()
        self._orders_differ = False
        # By order: the last time read, and the seconds that lie between each row and the next.
        self._walks: dict[str, tuple[float, float]] = {}

    def survey(self, cells: pa.Array) -> int | None:
        if cells.null_count == len(cells) or self._survey_iso(cells):
            return None
        parts = DateParts(cells)
        readings = {order: parts.seconds(order) for order in FORMATS}
        refuse(
            pc.and_not(cells.is_valid(), pc.coalesce(*readings.values()).is_valid()),
            "is not a valid date and time. Write it like 2024-01-31 14:30:00, "
            "with any zone as Z or an offset such as +01:00.",
        )
        self._survey_zones(parts["zone"])
        if pc.match_substring_regex(parts["fraction"], "^.{6}0*[1-9]").true_count:
            self._unit = "ns"
        self._narrow_orders(cells, readings)
        possible = [readings[order] for order in self._orders]
        doubtful = pc.not_equal(pc.min_element_wise(*possible), pc.max_element_wise(*possible))
        # No custom puts the month first in 01.02.2024, nor the year in 31-Jan-24.
        customary = pc.match_substring_regex(parts["date"], r"(?i)\..*\. ?[0-9]{4}$|[a-z]")
        unsettled = pc.and_not(doubtful, customary) if self._orders[0] == "dmy" else doubtful
        self._orders_differ |= bool(unsettled.true_count)
        for order in self._orders:
            times = readings[order].drop_null().to_numpy().astype(float)
            last, walked = self._walks.get(order, (times[0], 0))
            self._walks[order] = times[-1], walked + np.abs(np.diff(times, prepend=last)).sum()
        return first_true(unsettled if unsettled.true_count else doubtful)

    def conclude(self) -> str | None:
        if self._walks and {"dmy", "ymd"} <= {*self._orders}:
            # The column speaks against the custom if its rows lie closer with the year first.
            self._orders_differ |= self._walks["ymd"][1] < _CLEARLY_CLOSER * self._walks["dmy"][1]
        if len(self._orders) == 1 or not self._orders_differ:
            return None
        choices = " or ".join(self._settings.spell("date_order") + each for each in self._orders)
        return f"could be more than one date, and no other cell tells which. Give {choices}."

    def convert(self, cells: pa.Array) -> pa.Array:
        target = pa.timestamp(self._unit, self._zone())
        if (times := try_cast(cells, target)) is None:
            parts = DateParts(cells)
            seconds = parts.seconds(self._orders[0])
            refuse(
                pc.and_(pc.greater_equal(pc.abs(seconds), _NANOSECOND_RANGE_S), self._unit == "ns"),
                "is outside the years 1678 to 2261, which is all that a column with "
                "nanoseconds can span. Correct it, or round the column to microseconds.",
            )
            fraction = parts.nanoseconds().cast("duration[ns]").cast(pa.duration(self._unit))
            times = pc.add(seconds.cast("timestamp[s]"), fraction).cast(target)
        return in_zone(times, self._settings.time_zone)

    def _survey_iso(self, cells: pa.Array) -> bool:
        """Let Arrow's parser vouch for a chunk, if it can."""
        first_zone = _ISO_ZONE.search(cells[first_true(cells.is_valid())].as_py())
        zone = "UTC" if first_zone else None
        if self._zoned not in (None, bool(zone)):
            return False
        if try_cast(cells, pa.timestamp(self._unit, zone)) is None:
            if (times := try_cast(cells, pa.timestamp("ns", zone))) is None:
                return False
            if try_cast(times, pa.timestamp("us", zone)) is None:
                self._unit = "ns"
        zones = pa.array([first_zone[1] if first_zone else ""])
        if (
            first_zone
            and len(self._offsets_s) < 2
            and pc.ends_with(cells, first_zone[1]).false_count
        ):
            zones = pc.struct_field(pc.extract_regex(cells, "(?P<zone>Z|[-+][0-9:]+)$"), 0)
        self._survey_zones(zones)
        return True

    def _survey_zones(self, zones: pa.Array) -> None:
        zoned = pc.not_equal(zones, "")
        if self._zoned is None:
            self._zoned = zoned.drop_null()[0].as_py()
        refuse(
            pc.not_equal(zoned, self._zoned),
            f"has {'no' if self._zoned else 'a'} time zone, unlike the times above it, so they "
            "cannot be compared. Give every time an offset, or none.",
        )
        self._offsets_s.update(map(offset_seconds, zones.unique().drop_null().to_pylist()))
        self.offsets_differ = len(self._offsets_s) > 1 and not self._settings.time_zone

    def _narrow_orders(self, cells: pa.Array, readings: dict[str, pa.Array]) -> None:
        misfits = (
            (first_true(pc.and_(cells.is_valid(), readings[order].is_null())), order)
            for order in self._orders
        )
        for index, order in sorted(each for each in misfits if each[0] is not None):
            assert index is not None
            if len(self._orders) == 1:
                reason = f", which {self._proof!r} above it needs" if self._proof else ""
                raise BadCell(
                    index,
                    f"is not a date with {self._settings.spell('date_order')}{order}{reason}. "
                    "Write the whole column in that order, or give another.",
                )
            self._orders.remove(order)
            self._proof = cells[index].as_py()

    def _zone(self) -> str | None:
        if not self._zoned:
            return None
        if len(self._offsets_s) > 1 or self._offsets_s == {0}:
            return "UTC"
        return spell_offset(*self._offsets_s)


def in_zone(times: pa.Array, zone: str | None) -> pa.Array:
    """Show times in a zone. Those without an offset are taken as its clocks' readings."""
    if zone is None:
        return times
    if times.type.tz:
        return times.cast(pa.timestamp(times.type.unit, zone))
    early, late = (
        pc.assume_timezone(times, zone, ambiguous=side, nonexistent=side)
        for side in ("earliest", "latest")
    )
    refuse(
        pc.not_equal(early, late),
        f"is skipped or repeated by the clocks of {zone}. Write the times with their offsets.",
    )
    return early
