"""A progress bar on standard error. It is drawn between trials: no thread runs beside them."""

import sys
from datetime import timedelta
from time import monotonic
from types import TracebackType

from headrace._messages import note

_BAR_WIDTH = 24
_SECONDS_BETWEEN_LOG_LINES = 10


class Progress:
    """Redraws one line in a terminal or a notebook, and adds a line now and then to a log."""

    def __init__(self, total: int) -> None:
        self._total = total
        self._done = 0
        self._failed = 0
        self._started = self._last_logged = monotonic()
        self._redraws = sys.stderr.isatty() or "ipykernel" in type(sys.stderr).__module__
        self._drawn_width = 0

    def __enter__(self) -> "Progress":
        self._draw()
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if self._drawn_width:
            note("")

    def advance(self, failure: str | None = None) -> None:
        self._done += 1
        if failure:
            self._failed += 1
            note(f"\r{failure:{self._drawn_width}}" if self._redraws else failure)
        self._draw()

    def _draw(self) -> None:
        if self._total == 0:
            return
        now = monotonic()
        line = self._line(now - self._started)
        if self._redraws:
            print(f"\r{line:{self._drawn_width}}", end="", file=sys.stderr, flush=True)
            self._drawn_width = len(line)
        elif self._done == self._total or now - self._last_logged >= _SECONDS_BETWEEN_LOG_LINES:
            note(line)
            self._last_logged = now

    def _line(self, elapsed_s: float) -> str:
        bar = "#" * (_BAR_WIDTH * self._done // self._total)
        parts = [f"[{bar:-<{_BAR_WIDTH}}] {self._done}/{self._total} trials"]
        if self._failed:
            parts.append(f"{self._failed} failed")
        if self._done == self._total:
            parts.append(f"took {timedelta(seconds=round(elapsed_s))}")
        elif self._done:
            left_s = elapsed_s / self._done * (self._total - self._done)
            parts.append(f"{timedelta(seconds=round(left_s))} left")
        return ", ".join(parts)
