"""Ending whatever runs when the time is up, as Ctrl-C would."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from time import monotonic

_SOONEST_S = 0.01
# Python ignores what is raised while it finalises an object.
_AGAIN_S = 5


class _TimeIsUp(BaseException):
    """No Exception, so that nothing on the way takes it for a failure of its own."""


def _interrupt(*_: object) -> None:
    raise _TimeIsUp


@contextmanager
def until(deadline: float) -> Iterator[None]:
    """Leave the block at `deadline`, by `monotonic`. Only the main thread can be interrupted."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    began, handler = monotonic(), signal.signal(signal.SIGALRM, _interrupt)
    theirs_s, interval_s = signal.getitimer(signal.ITIMER_REAL)
    try:
        with suppress(_TimeIsUp):
            try:
                signal.setitimer(signal.ITIMER_REAL, max(deadline - began, _SOONEST_S), _AGAIN_S)
                yield
            finally:
                signal.setitimer(signal.ITIMER_REAL, 0)
    finally:
        signal.signal(signal.SIGALRM, handler)
        if theirs_s:
            left_s = max(began + theirs_s - monotonic(), _SOONEST_S)
            signal.setitimer(signal.ITIMER_REAL, left_s, interval_s)
