"""The providers of a sweep. Each is made anew for it, and reads a file only once."""

import functools
from collections.abc import Sequence
from dataclasses import replace

from headrace._io.inputs.signatures import cached_signatures
from headrace._machine.hyperscan import missing_hyperscan
from headrace._run.trial.jvm import jvm_provider
from headrace._run.trial.kernels import kernel_provider
from headrace._run.trial.parts import part_provider
from headrace._run.trial.peers import peer_provider
from headrace._run.trial.provision import Provider, Provision
from headrace._schema.queues import POLLING, has_queue
from headrace._schema.values import Point


def new_providers(points: Sequence[Point]) -> list[Provider]:
    optional = [_polling_queue, peer_provider(), jvm_provider()]
    return [_signatures(), _trace(), kernel_provider(points), part_provider(), *optional]


def _polling_queue(point: Point) -> Provision | None:
    """A run of format 1 may have no wait policy for a library's queue."""
    lacks_policy = has_queue(point) and "wait" not in point
    return Provision({"wait": POLLING["wait"]}) if lacks_policy else None


def _signatures() -> Provider:
    list_of = functools.cache(cached_signatures)

    def provide(point: Point) -> Provision | None:
        found = Provision()
        if "signatures.path" in point:
            listed = list_of(str(point["signatures.path"]))
            found = Provision(
                {"signatures.count": listed.count}, {"signatures": str(listed.column)}
            )
        missing = point.get("signatures.matcher") == "hyperscan" and missing_hyperscan()
        return replace(found, missing=". ".join(missing)) if missing else found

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
