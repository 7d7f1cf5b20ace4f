"""The key that adds the kernel's event counters to a trial."""

import re

from headrace import _core
from headrace._messages import did_you_mean
from headrace._schema.key import Key

_RAW_CODE = re.compile(r"r[0-9a-f]{1,16}")
_MOST_EVENTS = 64


def _events(given: object) -> str:
    """Read a list of events, or their names with commas between them, which is what is stored."""
    parts = given if isinstance(given, list | tuple) else [given]
    typed = [name.strip() for part in parts for name in str(part).strip("[]").split(",")]
    if not 0 < len(typed) <= _MOST_EVENTS:
        raise ValueError(f"has {len(typed)} events. Give 1 to {_MOST_EVENTS}, or leave it out.")
    known = {name.lower(): name for name in _core.counter_names()}
    for name in typed:
        if name.lower() not in known and not _RAW_CODE.fullmatch(name.lower()):
            raise ValueError(
                f"has the unknown event {name!r}.{did_you_mean(name, known.values())} Give a "
                "hardware, cache or software event of `perf list`, or a raw code such as r01c2."
            )
    return ",".join(dict.fromkeys(known.get(name.lower(), name.lower()) for name in typed))


# fmt: off
KEYS = [
    Key("perf.events", _events,
        "Events to count while the clock runs, such as [cycles,cache-misses]. Each adds a column, "
        "such as perf_cache_misses.", takes_list=True),
]
# fmt: on
