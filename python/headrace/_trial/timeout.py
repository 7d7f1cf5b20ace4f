"""How long a trial may take by default. That is to catch a hang, so it allows for a crawl."""

from collections.abc import Mapping
from typing import Any

from headrace._inputs.cache import CachedInput

_START_UP_S = 60
_SLOWEST_TUPLES_PER_S = 20_000
# A tuple can cost an update of, or a result for, every window that holds it.
_SLOWEST_UPDATES_PER_S = 2_000_000
_LONGEST_UNTIMED_S = 86_400
_LONGEST_S = 10**9


def generous_timeout_s(
    settings: Mapping[str, Any], cached: CachedInput | None, span_ticks: int
) -> int:
    """`span_ticks` is that of the input file's times, where its windows follow them."""
    overlap = settings["window.length"] / settings["window.slide"]
    slowest_rate = min(_SLOWEST_TUPLES_PER_S, _SLOWEST_UPDATES_PER_S / overlap)
    rows = cached.rows if cached else 0
    tuples = settings.get("tuples", rows)
    timed_s = settings.get(
        "duration", tuples / min(settings.get("rate", slowest_rate), slowest_rate)
    )

    untimed_tuples = settings.get("capacity", 1) * settings["batch"]  # Queued when time is up.
    if "duration" in settings or "tuples" in settings:
        untimed_tuples += _tuples_to_fill(settings, rows, span_ticks)
    untimed_s = min(untimed_tuples / slowest_rate, _LONGEST_UNTIMED_S)
    return int(min(_START_UP_S + untimed_s + 3 * (timed_s + settings["warmup"]), _LONGEST_S))


def _tuples_to_fill(settings: Mapping[str, Any], rows: int, span_ticks: int) -> float:
    if not settings["window.by_time"]:
        return float(settings["keys"] * settings["window.length"])
    ticks_per_tuple = (span_ticks + 1) / rows if rows else settings["time_step"]
    return float((settings["window.length"] + settings["window.lateness"]) / ticks_per_tuple)
