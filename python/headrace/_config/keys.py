"""The table of keys. Validation, `headrace list` and docs/reference.md all follow from it."""

from dataclasses import fields

from headrace import _core
from headrace._config import inputs, patterns, values
from headrace._config.allocators import read_allocator
from headrace._config.defaults import workloads
from headrace._config.key import Key, Scope
from headrace._config.values import Choice, Count, CountOrTime, ExactTime, Number, Seconds, one_of
from headrace._config.windows import by_time
from headrace._errors import InputError
from headrace._messages import did_you_mean
from headrace._tables import ReadOptions


def _in_workload(name: str) -> Scope:
    return Scope(f"to workload={name}", lambda point: point["workload"] == name)


_GENERATED_POINTS = Scope(
    "to workload=skyline, without input.path",
    lambda point: point["workload"] == "skyline" and not inputs.reads_file(point),
)
_BY_TIME = Scope("to time windows", by_time)
_REPLAYED = Scope("with rate=replay", lambda point: point["rate"] == "replay")
_PACED = Scope("unless rate=max", lambda point: point["rate"] != "max")
_ON_CHANNELS = Scope("where threads pass messages over a channel", needs_channel=True)
_SPINNING = Scope(
    "with wait=spin, where there is a channel",
    lambda point: point.get("wait") == "spin",
    needs_channel=True,
)

_OWNERSHIPS = one_of(wrapper="", copy="")
_EXTENT = CountOrTime(Count(1, 2**40), ExactTime("1ns", "365d"))
_WAIT_HELP = {
    "adaptive": "Spins while traffic is dense, and sleeps on a futex when it is not.",
    "spin": "Polls without sleeping.",
    "block": "Sleeps on a mutex and a condition variable.",
}
_WAITS = Choice(lambda: {name: _WAIT_HELP.get(name, "") for name in _core.wait_policies()})
_AGGREGATES = ("sum", "count", "mean", "min", "max", "var", "std", "first", "last", "median")

# fmt: off
_TABLE = [
    Key("workload", Choice(workloads), "The work that is measured."),
    Key("pattern", one_of(**patterns.PATTERNS), "How the windows are spread over threads."),
    Key("workers", Count(1, 512),
        "Replicas of the outermost pattern; in a pane_farm or win_mapreduce that is not nested, "
        "those of its heavy stage (windows, or map).", patterns.REPLICATED),
    Key("first_workers", Count(1, 512), "Replicas of the first stage: panes, or map.",
        patterns.TWO_STAGES),
    Key("second_workers", Count(1, 512), "Replicas of the second stage: windows, or reduce.",
        patterns.TWO_STAGES),
    Key("sources", Count(1, 256), "Replicas of the source, each with its own share of the keys."),
    Key("fusion", Count(0, 2), "How far the nodes of the outermost pattern are merged.",
        patterns.FUSIBLE),
    Key("inner_fusion", Count(0, 2), "How far the nodes of the nested pattern are merged.",
        patterns.INNER_FUSIBLE),
    Key("ordered", values.flag, "Deliver each key's results in the order of their windows.",
        patterns.REORDERING),
    Key("chain", values.flag, "Run light nodes on a neighbour's thread, not on their own."),
    Key("pin", one_of(compact="", spread="", none=""), "How threads are placed on CPUs."),
    Key("cpus", values.cpu_set, "The CPUs to use, such as 0-11; by default all that are allowed.",
        takes_list=True),

    Key("window.length", _EXTENT, "A window's extent, in tuples of one key or in event time."),
    Key("window.slide", _EXTENT,
        "From one window's start to the next. By default window.length, where the workload's own "
        "slide does not suit that."),
    Key("window.lateness", CountOrTime(Count(0, 2**40), ExactTime("0s", "365d")),
        "How far a tuple may lag behind the latest time without being dropped. For a file, its "
        "own worst lag by default.", _BY_TIME),
    Key("aggregate", one_of(**dict.fromkeys(_AGGREGATES, "")), "What is computed for each window.",
        _in_workload("sum")),
    Key("evaluation", one_of(auto="", incremental="", whole=""),
        "auto shares work between windows; incremental updates each open window for each tuple; "
        "whole computes a window once it is complete."),
    Key("keys", Count(1, 10**7), "Distinct keys of generated input: for ysb, its campaigns.",
        inputs.GENERATED_KEYS),
    Key("skew", Number(0, 10), "Zipf exponent of generated keys; 0 is uniform.",
        inputs.GENERATED_KEYS),
    Key("time_step", ExactTime("1ns", "10s"),
        "Event time from one tuple to the next, whatever the rate.", inputs.GENERATED_TIMES),

    Key("algotrader.fit_points", Count(4, 10**6),
        "How many of a window's latest 1 ms points the fit takes; a few give a light kernel.",
        _in_workload("algotrader")),
    Key("skyline.distribution", one_of(independent="", correlated="", anticorrelated=""),
        "How the coordinates of a generated point depend on each other.", _GENERATED_POINTS),
    Key("skyline.dimensions", Count(1, 8), "Coordinates of a generated point.", _GENERATED_POINTS),

    Key("ownership", _OWNERSHIPS,
        "A message for several receivers is shared under one count (wrapper), or copied for each.",
        patterns.MULTICASTING),
    Key("allocator", read_allocator,
        "What serves messages (slab), every allocation (a malloc's name or a .so path), or one on "
        "top of the other (slab+jemalloc). Without a channel only the malloc applies.",
        is_text=True),
    Key("wait", _WAITS, "What a thread does at an empty or a full channel.", _ON_CHANNELS),
    Key("spin.yield", values.flag, "Let a spinner yield when threads outnumber cores.", _SPINNING),
    Key("batch", Count(1, 10**6), "Most tuples in a message."),
    Key("capacity", Count(1, 10**6), "Messages that a channel holds.", _ON_CHANNELS),

    Key("rate", values.rate,
        "Tuples a second; max for as many as the graph takes; sustainable to search for the most "
        "at which no backlog grows; or replay to follow the input's own times."),
    Key("speedup", Number(0.001, 10**12), "How many times faster than its own times the input is "
        "replayed.", _REPLAYED),
    Key("pacing", one_of(sleep="", spin=""), "What the source does when it is ahead.", _PACED),

    Key("input.path", values.text,
        "A file to read in place of generated input: once, or in laps if duration or tuples is "
        "given.", for_engine=False, is_text=True),
    Key("input.key", values.columns,
        "The column of keys, or a list such as [a,b]; without it all rows share one.",
        inputs.KEYS_FROM_FILE, for_engine=False, is_text=True, takes_list=True),
    Key("input.values", values.columns,
        "The column of values: for algotrader the price, and for skyline a list such as [a,b,c].",
        inputs.FROM_FILE, for_engine=False, is_text=True, takes_list=True),
    Key("input.time", values.text, "The column of event times: timestamps, or numbers.",
        inputs.TIMES_FROM_FILE, for_engine=False, is_text=True),
    Key("input.time_unit", one_of(s="", ms="", us="", ns=""),
        "The unit of a column of numbers, which count from 1970 and may have fractions.",
        inputs.WITH_TIME_COLUMN, for_engine=False),
    Key("input.from", values.place_in_file,
        "Where the part to read starts: a time with input.time, else a row number from 0.",
        inputs.FROM_FILE, for_engine=False, is_text=True),
    Key("input.to", values.place_in_file, "The first time, or row number, after that part.",
        inputs.FROM_FILE, for_engine=False, is_text=True),
    *(Key(f"input.{option.name}", values.text, option.metadata["help"],
          inputs.FROM_FILE, for_engine=False, is_text=True) for option in fields(ReadOptions)),
    Key("output.path", values.text,
        "A CSV or Parquet file for the windows' results, where only one trial runs.",
        for_engine=False, is_text=True),

    Key("duration", Seconds(),
        "How long a trial, or each step of rate=sustainable, is timed, in place of tuples.",
        excludes="tuples"),
    Key("tuples", Count(1, 10**15), "How many tuples a trial times, in place of duration.",
        excludes="duration"),
    Key("warmup", Seconds(may_be_zero=True), "Untimed running after the windows have filled."),
    Key("repeats", Count(1, 100_000),
        "Trials of each point of a sweep; 6 is the fewest that bound a median at 95%.",
        for_engine=False),
    Key("seed", Count(0, 2**63 - 1), "Seeds the input, the checked sample and the trials' order."),
    Key("timeout", Seconds(), "When a trial is killed; by default it follows from the work.",
        for_engine=False),
]
# fmt: on

KEYS = {key.name: key for key in _TABLE}


def find_key(name: str) -> Key:
    if name in KEYS:
        return KEYS[name]
    if members := [key for key in KEYS if key.startswith(f"{name}.")]:
        raise InputError(f"{name!r} is a group of keys. Set one of {', '.join(members)}.")
    raise InputError(
        f"{name!r} is not a key.{did_you_mean(name, KEYS)} `headrace list keys` names them all."
    )
