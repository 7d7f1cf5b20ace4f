"""The columns of a timeline, and what is known of any result column."""

from collections.abc import Iterable

from headrace._errors import InputError
from headrace._schema.extra_metrics import extra_metric
from headrace._schema.metrics import METRICS, Metric
from headrace._schema.printed_metrics import printed_metrics

TIME = "time_s"
HOURS_IN_DAY = 24
OFFERED = "offered_per_s"
THROUGHPUT = "throughput_per_s"
PREDICTED = "predicted_throughput_per_s"
CHANNEL_MODES = "nonblocking_channels"
# The column of a loaded run that leads from a row to its details, however the frame is reshaped.
TRIAL_FILE = "trial_file"
FAILURES = ("failed", "timeout")
NUMERIC_METRICS = [
    name
    for name, metric in METRICS.items()
    if metric.kind in ("number", "count") and name not in ("repeat", "group")
]
# Results that keep trials apart as keys do, each with what a null stands for.
CONDITIONS = {"machine": "unknown", "engine": "unknown", "malloc_settings": "default"}

# fmt: off
SAMPLED = {
    metric.name: metric
    for metric in (
        Metric(OFFERED, "pacing", "Offered rate", "tuples/s", "number",
               "Tuples that fell due, per second."),
        METRICS[THROUGHPUT],
        METRICS["power_w"],
        METRICS["tuples_per_j"],
        Metric("cpu_cores", "work", "CPU", "cores", "number", "CPU seconds per second."),
        Metric("rss_bytes", "memory", "Memory", "B", "count", "Resident set size."),
        Metric(CHANNEL_MODES, "machine", "Nonblocking channels", "", "count",
               "Channels whose ends spin instead of sleeping."),
    )
}
# fmt: on


def refuse_as_gate(name: str | None) -> None:
    if name in METRICS and METRICS[name].group == "prediction":
        raise InputError(
            f"{name} comes from a model, and a prediction decides no limit. Limit a measured "
            f"result, such as {THROUGHPUT}."
        )


def find_metric(name: str, columns: Iterable[object] = ()) -> Metric | None:
    """`columns` is the frame or point that has the result, and declares what a program prints."""
    known = METRICS.get(name) or SAMPLED.get(name) or extra_metric(name)
    return known or printed_metrics(columns).get(name)
