"""The `runtime` key: this engine, or a peer that runs the same query."""

from collections.abc import Sequence
from dataclasses import dataclass

from headrace._schema.values import Point

NATIVE = "native"


@dataclass(frozen=True)
class Runtime:
    """A key among `ignored_keys` takes its group along: `spin` stands for `spin.yield` too."""

    help: str
    ignored_keys: Sequence[str] = ()

    def ignores(self, key: str) -> bool:
        return key in self.ignored_keys or key.partition(".")[0] in self.ignored_keys


# The keys of channels need no mention, since a plan on the JVM has none of ours.
_NOT_ON_JVM = ("batch", "chain", "evaluation", "fusion", "inner_fusion", "ordered", "pin")

RUNTIMES = {
    NATIVE: Runtime("This engine."),
    "tbb": Runtime("oneTBB's flow graph, for ysb.", ("chain", "evaluation")),
    "flink": Runtime("Apache Flink, for ysb, sum and skyline.", _NOT_ON_JVM),
    "storm": Runtime("Apache Storm, for ysb.", _NOT_ON_JVM),
}


def runtime_of(point: Point) -> Runtime:
    return RUNTIMES[str(point.get("runtime", NATIVE))]
