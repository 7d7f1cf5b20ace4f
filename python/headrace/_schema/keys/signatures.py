"""The keys of workload=signatures."""

from headrace._schema import values
from headrace._schema.key import Key, Scope, in_workloads
from headrace._schema.values import Count, one_of

MOST_SIGNATURES = 10**6

_GENERATED = Scope(
    "to workload=signatures, without signatures.path",
    lambda point: point["workload"] == "signatures" and "signatures.path" not in point,
)

# fmt: off
KEYS = [
    Key("signatures.count", Count(1, MOST_SIGNATURES), "How many signatures to generate.",
        _GENERATED, excludes="signatures.path"),
    Key("signatures.path", values.text,
        "A list to use in place of generated signatures: a line of hex digits for each.",
        in_workloads("signatures"), for_engine=False, is_text=True, excludes="signatures.count"),
    Key("signatures.matcher", one_of(aho_corasick="", hyperscan=""),
        "The search: built in, or by Hyperscan or Vectorscan where one is installed.",
        in_workloads("signatures")),
]
# fmt: on
