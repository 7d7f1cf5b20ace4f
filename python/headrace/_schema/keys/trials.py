"""The keys that every workload has."""

from headrace._schema import patterns, values
from headrace._schema.defaults import workload_names, workload_part
from headrace._schema.inputs import sends_once
from headrace._schema.key import Key, Scope
from headrace._schema.keys.parts import NameOrFile
from headrace._schema.keys.workloads import WITHOUT_ROUNDS
from headrace._schema.values import Count, Seconds, one_of

_UNLESS_READ_ONCE = Scope(
    "unless the input is sent once, which is timed whole; duration sends it in laps",
    lambda point: not sends_once(point),
)


# fmt: off
WORK = [
    Key("workload",
        NameOrFile(lambda: {name: workload_part(name).description for name in workload_names()}),
        "The work that is measured: one of these, or a .cpp file with an application or a kernel "
        "of your own."),
]

THREADS = [
    Key("workers", patterns.WORKERS,
        "Replicas of the outermost pattern; in a pane_farm or win_mapreduce that is not nested, "
        "those of its heavy stage (windows, or map). Under late_merge, threads that each have a "
        "source. Without windows, a benchmark's threads or stages.", patterns.REPLICATED),
]

PLACEMENT = [
    Key("pin", one_of(compact="", spread="", none=""), "How threads are placed on CPUs."),
    Key("cpus", values.cpu_set, "The CPUs to use, such as 0-11; by default all that are allowed.",
        takes_list=True),
]

LENGTH = [
    Key("duration", Seconds(),
        "How long a trial, or each step of rate=sustainable, is timed, in place of tuples.",
        WITHOUT_ROUNDS, excludes="tuples"),
    Key("tuples", Count(1, 10**15), "How many tuples a trial times, in place of duration.",
        WITHOUT_ROUNDS, excludes="duration"),
    Key("warmup", Seconds(may_be_zero=True),
        "More untimed running, at the trial's rate, after the warm-up that ends by itself.",
        _UNLESS_READ_ONCE, implied=0.0),
    Key("timeline.interval", Seconds(least="1ms"),  # Less would measure mostly the sampling itself.
        "How often a trial samples its rates, power, CPU and memory, for `timeline`. Unset, only "
        "rate=trace samples, every hundredth of duration."),
    Key("repeats", Count(1, 100_000),
        "Trials of each point of a sweep; 6 is the fewest that bound a median at 95%.",
        for_engine=False),
    Key("seed", Count(0, 2**63 - 1), "Seeds the input, the checked sample and the trials' order."),
    Key("timeout", Seconds(), "When a trial is killed; by default it follows from the work.",
        for_engine=False),
]
# fmt: on
