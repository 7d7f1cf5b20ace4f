"""Which results suit a point, and in which direction each is better."""

from collections.abc import Collection, Iterable

from headrace._schema.columns import THROUGHPUT, find_metric
from headrace._schema.keys.programs import SERVICE
from headrace._schema.printed_metrics import MAXIMIZE, MINIMIZE, printed_metrics

TIME_UNITS = ("s", "us", "ns")
SUSTAINABLE = "sustainable_low_per_s"
_GAINS = ("tuples/s", "tuples/J", "tuples_in", "results_out", MAXIMIZE)
_COSTS = (
    *(*TIME_UNITS, "B", "memory", "energy", "major_faults", "dropped_tuples", "late_tuples"),
    MINIMIZE,
)

# By how a point's work is offered, with the main one first. At a set rate all points have one
# throughput; flat out, each has its latency at another rate.
CRITERIA = {
    "program": ("wall_s", "peak_rss_bytes"),
    "max": (THROUGHPUT, "tuples_per_j", "peak_rss_bytes"),
    "sustainable": (SUSTAINABLE, "peak_rss_bytes"),
    "paced": ("latency_p99_us", "power_w", "peak_rss_bytes"),
}
# Where wait policies are compared at a set rate. Latency and power are mostly the source's there.
OF_WAITS = ("transit_p50_us", "graph_cpu_s")
# Where an experiment plots these, they are ranked in place of the peak memory.
OF_MEMORY = ("added_rss_bytes", "held_bytes")


def criteria_of(mode: str, columns: Collection[object]) -> tuple[str, ...]:
    """What a program prints goes before its time, and a service's memory before its client's."""
    if mode != "program":
        return CRITERIA[mode]
    time, memory = CRITERIA[mode]
    memory = "service_peak_rss_bytes" if SERVICE in columns else memory
    return (*(printed_metrics(columns) or [time]), memory)


def higher_is_better(name: str, columns: Iterable[object] = ()) -> bool | None:
    """Return None for what is neither a gain nor a cost. `columns` is as in `find_metric`."""
    metric = find_metric(name, columns)
    traits = {metric.name, metric.unit, metric.group} if metric else set()
    if traits.intersection(_GAINS):
        return True
    return False if traits.intersection(_COSTS) else None
