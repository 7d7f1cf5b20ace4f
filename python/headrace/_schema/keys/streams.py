"""The keys of channels, and of the rate at which tuples enter them."""

from dataclasses import fields

from headrace._schema import values
from headrace._schema.key import Key, Scope, only_for
from headrace._schema.keys import waits
from headrace._schema.keys.parts import part_choice
from headrace._schema.parts import with_trait
from headrace._schema.read_options import ReadOptions
from headrace._schema.values import Count, Number, one_of
from headrace._schema.workloads import STREAMING

_REPLAYED = Scope("with rate=replay", lambda point: point["rate"] == "replay")
_PACED = Scope("unless rate=max", lambda point: point["rate"] != "max")
_AT_A_RATE = Scope(
    "where rate is a number or sustainable",
    lambda point: point["rate"] not in ("max", "replay", "trace"),
)
_IN_BURSTS = Scope(
    "with arrivals=bursts", lambda point: _AT_A_RATE.test(point) and point["arrivals"] == "bursts"
)
_TRACED = Scope("with rate=trace", lambda point: point["rate"] == "trace")
_TRACE_FILE = Scope(
    "with rate=trace and trace.path",
    lambda point: point["rate"] == "trace" and "trace.path" in point,
)
_RELATIVE_PEAK = Scope(
    "with rate=trace, where trace.peak is a multiple",
    lambda point: point["rate"] == "trace" and isinstance(point["trace.peak"], str),
)


def _for_streams(keys: list[Key]) -> list[Key]:
    return only_for(STREAMING, "to streaming workloads", keys)


# fmt: off
CHAINING = _for_streams([
    Key("chain", values.flag, "Run light nodes on a neighbour's thread, not on their own."),
])

CHANNELS_AND_RATES = _for_streams([
    *waits.KEYS,
    Key("channel.queue", part_choice("queue"),
        "The queue inside each channel: the engine's, a library's, or a .cpp file.",
        waits.ON_CHANNELS, implied=with_trait("queue", "inlined")[0]),
    Key("batch", Count(1, 10**6), "Most tuples in a message."),
    Key("capacity", Count(1, 10**6),
        "Messages that a channel holds. The default grows where a win_farm needs more to keep all "
        "its replicas busy. Eight or more senders that each have several receivers share it.",
        waits.ON_CHANNELS),

    Key("rate", values.rate,
        "Tuples a second; max for as many as the graph takes; sustainable to search for the most "
        "at which no backlog grows; replay to follow the input's own times; or trace to follow a "
        "curve of rates, dropping what is not sent in time."),
    Key("speedup", Number(0.001, 10**12), "How many times faster than its own times the input is "
        "replayed.", _REPLAYED),
    Key("trace.path", values.text,
        "A table of times and rates, squeezed into duration; by default a built-in day.", _TRACED,
        for_engine=False, is_text=True),
    Key("trace.time", values.text, "The column of times; by default one named so, or the first.",
        _TRACE_FILE, for_engine=False, is_text=True),
    Key("trace.rate", values.text,
        "The column of rates; by default the one named rate, or else the first other one.",
        _TRACE_FILE, for_engine=False, is_text=True),
    *(Key(f"trace.{option.name}", values.text, f"As input.{option.name}, for the trace.",
          _TRACE_FILE, for_engine=False, is_text=True) for option in fields(ReadOptions)),
    Key("trace.peak", values.peak,
        "The trace's highest rate: tuples a second, or a multiple of a measured capacity.", _TRACED,
        for_engine=False),
    Key("trace.capacity_of", waits.POLICY,
        "The wait policy under which that capacity is measured.", _RELATIVE_PEAK,
        for_engine=False),
    Key("pacing", one_of(sleep="", spin=""), "What the source does when it is ahead.", _PACED),
    Key("arrivals", one_of(even="", poisson="", bursts=""),
        "How tuples are spaced, at the same mean rate: evenly, at random, or in bursts that come "
        "at random.", _AT_A_RATE, implied="even"),
    Key("burst.size", Count(1, 10**9), "Tuples of a source that are due at once.", _IN_BURSTS),
])
# fmt: on
