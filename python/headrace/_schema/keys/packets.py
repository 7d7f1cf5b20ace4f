"""The keys of the workloads that read packets."""

from headrace._schema import inputs
from headrace._schema.key import Key, Scope
from headrace._schema.values import Count

_GENERATED_FLOWS = Scope(
    "to workload=protocol, without input.path",
    lambda point: point["workload"] == "protocol" and not inputs.reads_file(point),
)

# fmt: off
KEYS = [
    Key("protocol.flows", Count(1, 100_000),
        "Flows in a lap of generated traffic; an eighth of them are open at once.",
        _GENERATED_FLOWS),
]
# fmt: on
