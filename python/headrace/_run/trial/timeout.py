"""How long a trial should take, and how long it may: a timeout is for hangs, and allows a crawl."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from headrace import _core
from headrace._io.inputs.cache import CachedInput

_START_UP_S = 70  # With the longest warm-up.
_SLOWEST_TUPLES_PER_S = 20_000
# A tuple can cost an update of, or a result for, every window that holds it.
_SLOWEST_UPDATES_PER_S = 2_000_000
_LONGEST_UNTIMED_S = 86_400
_LONGEST_S = 10**9

# About what trial/window_trial.cpp checks.
_ROWS_CHECKED = 1_000_000
_LARGE_WINDOWS_CHECKED = 3
# Calibration and each step wait for the windows that they began.
_WINDOWS_AWAITED_PER_STEP = 4


def timed_steps(settings: Mapping[str, Any]) -> int:
    return _core.MOST_SEARCH_STEPS if settings.get("sustainable") else 1


@dataclass(frozen=True)
class Work:
    """A trial's settings and input. `span_ticks` is that of a file's times, if it sends them."""

    settings: Mapping[str, Any]
    input: CachedInput | None
    span_ticks: int | None
    fixed_tuples: float

    def replay_s(self) -> float | None:
        """Return the length of a replay that the input's times decide, and not a duration."""
        if "speedup" not in self.settings or "duration" in self.settings:
            return None
        ticks = self._timed_tuples * self._ticks_per_tuple
        return float(ticks * self.settings.get("tick_ns", 1) / 1e9 / self.settings["speedup"])

    def generous_timeout_s(self, slowest_rows_per_s: float) -> int:
        """`slowest_rows_per_s` is the workload's, for computing or checking one window."""
        settings = self.settings
        steps = timed_steps(settings)
        if "duration" in settings:
            timed_s = steps * settings["duration"]
        else:
            slowest = self._slowest_rate(slowest_rows_per_s)
            rate = min(settings.get("rate", slowest), slowest)
            timed_s = max(self._timed_tuples / rate, self.replay_s() or 0)

        untimed_s = self._untimed_s(slowest_rows_per_s, steps)
        total_s = min(untimed_s, _LONGEST_UNTIMED_S) + 3 * (timed_s + settings.get("warmup", 0))
        return int(min(_START_UP_S + total_s, _LONGEST_S))

    def _untimed_s(self, slowest_rows_per_s: float, steps: int) -> float:
        settings = self.settings
        # What is queued when time is up.
        untimed_tuples = settings.get("capacity", 1) * settings.get("batch", 1)
        if not settings.keys() & {"window.length", "window.gap"}:
            return float(untimed_tuples / self._slowest_rate(slowest_rows_per_s))
        longest_window = self._tuples_to_fill
        if "duration" in settings or "tuples" in settings:
            untimed_tuples += longest_window
        else:
            longest_window = min(longest_window, self._timed_tuples)
        windows = _LARGE_WINDOWS_CHECKED + _WINDOWS_AWAITED_PER_STEP * steps
        untimed_rows = _ROWS_CHECKED + windows * longest_window / settings.get("keys", 1)
        return float(
            untimed_tuples / self._slowest_rate(_SLOWEST_UPDATES_PER_S)
            + untimed_rows / slowest_rows_per_s
        )

    def _slowest_rate(self, updates_per_s: float) -> float:
        overlap = self.settings.get("window.length", 1) / self.settings.get("window.slide", 1)
        return float(min(_SLOWEST_TUPLES_PER_S, updates_per_s / overlap))

    @property
    def _timed_tuples(self) -> int:
        otherwise = self.input.rows if self.input else self.fixed_tuples
        return int(self.settings.get("tuples", otherwise))

    @property
    def _ticks_per_tuple(self) -> float:
        if self.input is None or self.span_ticks is None:
            return float(self.settings.get("time_step", 0))
        return (self.span_ticks + 1) / self.input.rows

    @property
    def _tuples_to_fill(self) -> float:
        if gap := self.settings.get("window.gap"):
            return float(
                (2 * gap + self.settings.get("window.lateness", 0)) / self._ticks_per_tuple
            )
        length = self.settings["window.length"]
        if not self.settings["window.by_time"]:
            return float(self.settings.get("keys", 1) * length)
        # The first window may start a slide in, and filling stops short of the second one's end.
        ticks = length + self.settings.get("window.lateness", 0) + 2 * self.settings["window.slide"]
        return float(ticks / self._ticks_per_tuple)
