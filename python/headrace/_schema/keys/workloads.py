"""The keys that belong to one streaming workload."""

from headrace._schema import inputs
from headrace._schema.key import Key, Scope, in_workloads
from headrace._schema.patterns import WORKERS
from headrace._schema.values import Count, one_of

_GENERATED_POINTS = Scope(
    "to workload=skyline, without input.path",
    lambda point: point["workload"] == "skyline" and not inputs.reads_file(point),
)

# fmt: off
KEYS = [
    Key("algotrader.fit_points", Count(4, 10**6),
        "How many of a window's latest 1 ms points the fit takes; a few give a light kernel.",
        in_workloads("algotrader")),
    Key("skyline.distribution", one_of(independent="", correlated="", anticorrelated=""),
        "How the coordinates of a generated point depend on each other.", _GENERATED_POINTS),
    Key("skyline.dimensions", Count(1, 8), "Coordinates of a generated point.", _GENERATED_POINTS),
    Key("multicast.group", WORKERS, "How many workers get each token; by default all.",
        in_workloads("multicast")),
    Key("ring.cycles", Count(0, 10**8), "The work of a stage on a token, in processor cycles.",
        in_workloads("ring")),
]
# fmt: on
