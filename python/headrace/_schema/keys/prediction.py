"""The key that asks for a prediction, and where the model has none."""

from headrace._schema.key import Key
from headrace._schema.runtimes import NATIVE
from headrace._schema.values import Count, Point
from headrace._schema.workloads import traits_of

CORES = "predict.cores"
MOST_CORES = 4096

KEY = Key(
    CORES,
    Count(1, MOST_CORES),
    "The cores of a machine to predict for. The trial still runs here, and gets the columns "
    "predicted_throughput_per_s and predicted_bottleneck beside the measured ones.",
    for_engine=False,
)


def has_own_graph(point: Point) -> bool:
    return traits_of(point).kind != "heap" and point.get("runtime", NATIVE) == NATIVE


def obstacle_to_prediction(point: Point) -> str | None:
    """Return why the model cannot predict this point, without a full stop."""
    if traits_of(point).kind == "heap":
        return (
            f"workload={point['workload']} is about threads that contend for locks and memory, "
            "which the model does not see"
        )
    if not has_own_graph(point):
        return (
            f"runtime={point['runtime']} has threads of its own, whose waits the model cannot see"
        )
    if point["rate"] in ("trace", "replay"):
        return f"rate={point['rate']} varies, and the model needs one rate, or rate=max"
    return None
