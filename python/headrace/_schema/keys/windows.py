"""The keys of window queries and their patterns."""

from headrace import _core
from headrace._schema import inputs, patterns, values
from headrace._schema.key import Key, Scope, only_for
from headrace._schema.keys.parts import descriptions_of
from headrace._schema.runtimes import NATIVE
from headrace._schema.values import Count, CountOrTime, ExactTime, Number, one_of
from headrace._schema.windows import AGGREGATES, Aggregates, by_time
from headrace._schema.workloads import traits_of, workloads_with

_BY_TIME = Scope("to time windows", by_time)
_AGGREGATED = Scope(
    f"to workload={workloads_with('takes_aggregate')}",
    lambda point: traits_of(point).takes_aggregate,
)
_WITH_SESSIONS = Scope(
    "to sum and to a kernel's .cpp file", lambda point: traits_of(point).has_sessions
)
_WITHOUT_GAP = Scope(
    "to workloads with windows, unless those are sessions", lambda point: "window.gap" not in point
)
_EXTENT = CountOrTime(Count(1, 2**40), ExactTime("1ns", "365d"))


def for_windows(keys: list[Key]) -> list[Key]:
    return only_for(("windows",), "to workloads with windows", keys)


# fmt: off
PATTERN = for_windows([
    Key("runtime", one_of(**descriptions_of("runtime")),
        "What runs the query: this engine, or a peer.", implied=NATIVE),
    Key("pattern", one_of(**patterns.PATTERNS), "How the windows are spread over threads."),
])

STAGES = for_windows([
    Key("first_workers", patterns.WORKERS, "Replicas of the first stage: panes, or map.",
        patterns.TWO_STAGES),
    Key("second_workers", patterns.WORKERS, "Replicas of the second stage: windows, or reduce.",
        patterns.TWO_STAGES),
    Key("sources", patterns.SOURCES,
        "Replicas of the source, each with its own share of the input.",
        patterns.SEPARATE_SOURCES, implied=1),
    Key("fusion", Count(0, 2), "How far the nodes of the outermost pattern are merged.",
        patterns.FUSIBLE),
    Key("inner_fusion", Count(0, 2), "How far the nodes of the nested pattern are merged.",
        patterns.INNER_FUSIBLE),
    Key("ordered", values.flag, "Deliver each key's results in the order of their windows.",
        patterns.REORDERING),
])

QUERY = for_windows([
    Key("window.length", _EXTENT, "A window's extent, in tuples of one key or in event time.",
        excludes="window.gap"),
    Key("window.slide", _EXTENT,
        "From one window's start to the next. By default window.length, where the workload's own "
        "slide does not suit that.", excludes="window.gap"),
    Key("window.gap", _EXTENT.time,
        "Makes the windows sessions, each of which ends where its key's tuples pause for so long.",
        _WITH_SESSIONS, excludes="window.length"),
    Key("window.lateness", CountOrTime(Count(0, 2**40), ExactTime("0s", "365d")),
        "How far a tuple may lag behind the latest time without being dropped. For a file, its "
        "own worst lag by default.", _BY_TIME),
    Key("aggregate", Aggregates(lambda: dict.fromkeys(AGGREGATES, "")),
        "What is computed for each window. A list such as [min,max] is computed in one pass.",
        _AGGREGATED, takes_list=True),
    Key("evaluation", one_of(auto="", incremental="", whole=""),
        "auto shares work between windows; incremental updates each open window for each tuple; "
        "whole computes a window once it is complete.", _WITHOUT_GAP),
    Key("keys", Count(1, _core.MOST_KEYS),
        "Distinct keys of generated input: for ysb, its campaigns.",
        inputs.GENERATED_KEYS),
    Key("skew", Number(0, 10), "Zipf exponent of generated keys; 0 is uniform.",
        inputs.GENERATED_KEYS),
    Key("time_step", ExactTime("1ns", f"{_core.LONGEST_TIME_STEP_S}s"),
        "Event time from one tuple to the next, whatever the rate.", inputs.GENERATED_TIMES),
])
# fmt: on
