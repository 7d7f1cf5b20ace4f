"""A progress bar. It is drawn between trials: no thread runs beside them."""

import sys
from datetime import timedelta
from time import monotonic
from uuid import uuid4

from headrace._jupyter import display, hide_traceback, notebook_shell, prints_to_cell
from headrace._messages import note

_BAR_WIDTH = 24
_SECONDS_BETWEEN_LOG_LINES = 10


class Progress:
    """Updates a bar in Jupyter, redraws a terminal's line, or adds one now and then to a log."""

    def __init__(self, total: int) -> None:
        self._total = total
        self._done = 0
        self._failed = 0
        self._retried = 0
        self._is_open = False
        self._remark = ""
        self._started = self._last_logged = monotonic()
        in_cell = prints_to_cell(sys.stderr)
        self._display_name = uuid4().hex if in_cell and notebook_shell() else None
        self._redraws = not self._display_name and (in_cell or sys.stderr.isatty())
        self._drawn_width = 0
        self._is_displayed = False

    def __enter__(self) -> "Progress":
        self._draw()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if self._drawn_width:
            note("")
        if self._display_name and isinstance(error, KeyboardInterrupt):
            self._draw(interrupted=True)
            hide_traceback(error)

    def expect(self, trials: int, remark: str) -> None:
        """Say about how many are left of a run whose end is open until `finish`."""
        self._total, self._remark, self._is_open = self._done + trials, remark, True

    def finish(self) -> None:
        self._total, self._remark, self._is_open = self._done, "", False
        self._draw()

    def add_retries(self, trials: int) -> None:
        self._total += trials
        self._retried += trials

    def report_failure(self, failure: str) -> None:
        self._failed += 1
        note(f"\r{failure:{self._drawn_width}}" if self._redraws else failure)

    def advance(self) -> None:
        self._done += 1
        self._draw()

    @property
    def _has_ended(self) -> bool:
        return self._done == self._total and not self._is_open

    def _draw(self, *, interrupted: bool = False) -> None:
        if self._total == 0:
            return
        now = monotonic()
        words = self._words(now - self._started, interrupted)
        line = f"[{'#' * (_BAR_WIDTH * self._done // self._total):-<{_BAR_WIDTH}}] {words}"
        if self._display_name:
            html = f'<p><progress value="{self._done}" max="{self._total}"></progress> {words}</p>'
            display(line, html, name=self._display_name, update=self._is_displayed)
            self._is_displayed = True
        elif self._redraws:
            print(f"\r{line:{self._drawn_width}}", end="", file=sys.stderr, flush=True)
            self._drawn_width = len(line)
        elif self._has_ended or now - self._last_logged >= _SECONDS_BETWEEN_LOG_LINES:
            note(line)
            self._last_logged = now

    def _words(self, elapsed_s: float, interrupted: bool) -> str:
        parts = [f"{self._done}/{self._total} trials"]
        if self._failed:
            parts.append(f"{self._failed} failed")
        if self._retried:
            parts.append(f"{self._retried} disturbed and run again")
        if self._remark:
            parts.append(self._remark)
        if interrupted:
            parts.append("interrupted")
        elif self._has_ended:
            parts.append(f"took {timedelta(seconds=round(elapsed_s))}")
        elif self._done:
            left_s = elapsed_s / self._done * (self._total - self._done)
            parts.append(f"{timedelta(seconds=round(left_s))} left")
        return ", ".join(parts)
