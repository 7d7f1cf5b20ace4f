"""The providers of a sweep. Each is made anew for it, and reads a file only once."""

import functools
from collections.abc import Sequence

from headrace._io.inputs.signatures import cached_signatures
from headrace._machine.hyperscan import missing_hyperscan
from headrace._run.trial.jvm import jvm_provider
from headrace._run.trial.kernels import kernel_provider
from headrace._run.trial.parts import part_provider
from headrace._run.trial.peers import peer_provider
from headrace._run.trial.provision import Provider, Provision
from headrace._schema.queues import has_queue
from headrace._schema.values import Point

_SLOWEST_COMPILED_SIGNATURES_PER_S = 1000
_SLOWEST_INSERTS_PER_S = 100_000


def new_providers(points: Sequence[Point]) -> list[Provider]:
    optional = [_table, _polling_queue, peer_provider(), jvm_provider()]
    return [_signatures(), _trace(), kernel_provider(points), part_provider(), *optional]


def _table(point: Point) -> Provision | None:
    entries = point.get("lookup.entries", 0)
    assert isinstance(entries, int)
    return Provision(set_up_s=entries / _SLOWEST_INSERTS_PER_S)


def _polling_queue(point: Point) -> Provision | None:
    """A run of format 1 may have no wait policy for a library's queue."""
    return Provision({"wait": "spin"}) if has_queue(point) and "wait" not in point else None


def _signatures() -> Provider:
    list_of = functools.cache(cached_signatures)

    def provide(point: Point) -> Provision | None:
        if point["workload"] != "signatures":
            return None
        count, files = point.get("signatures.count"), {}
        if "signatures.path" in point:
            listed = list_of(str(point["signatures.path"]))
            count, files = listed.count, {"signatures": str(listed.column)}
        assert isinstance(count, int)
        missing = missing_hyperscan() if point["signatures.matcher"] == "hyperscan" else None
        return Provision(
            settings={"signatures.count": count},
            files=files,
            set_up_s=count / _SLOWEST_COMPILED_SIGNATURES_PER_S,
            missing=". ".join(missing) if missing else None,
        )

    return provide


def _trace() -> Provider:
    traces: dict[frozenset[tuple[str, object]], Provision] = {}

    def provide(point: Point) -> Provision | None:
        if point.get("rate") != "trace":
            return None
        keys = frozenset(
            item for item in point.items() if item[0].startswith(("trace.", "duration"))
        )
        if keys not in traces:
            from headrace._io.inputs.traces import trace_of

            trace = trace_of(point)  # Its rates are scaled to the peak just before a trial.
            traces[keys] = Provision({"trace.ends": trace.ends, "trace.rates": trace.rates})
        return traces[keys]

    return provide
