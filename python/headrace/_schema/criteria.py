"""Which results suit a point, and in which direction each is better."""

from headrace._schema.columns import THROUGHPUT, find_metric

TIME_UNITS = ("s", "us", "ns")
SUSTAINABLE = "sustainable_low_per_s"
_GAINS = ("tuples/s", "tuples/J", "tuples_in", "results_out")
_COSTS = (*TIME_UNITS, "B", "memory", "energy", "major_faults", "dropped_tuples", "late_tuples")

# By how a point's work is offered, with the main one first. At a set rate all points have one
# throughput; flat out, each has its latency at another rate.
CRITERIA = {
    "program": ("wall_s", "peak_rss_bytes"),
    "max": (THROUGHPUT, "tuples_per_j", "peak_rss_bytes"),
    "sustainable": (SUSTAINABLE, "peak_rss_bytes"),
    "paced": ("latency_p99_us", "power_w", "peak_rss_bytes"),
}


def higher_is_better(name: str) -> bool | None:
    """Return None for a result that is neither a gain nor a cost."""
    metric = find_metric(name)
    traits = {metric.name, metric.unit, metric.group} if metric else set()
    if traits.intersection(_GAINS):
        return True
    return False if traits.intersection(_COSTS) else None
