"""The throughput that the serial threads allow."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

from headrace._config.values import Point
from headrace._explain.threads import Thread, costliest


@dataclass(frozen=True)
class Ceiling:
    """`workers` is None where no thread's work is divided among workers."""

    per_s: float
    set_by: Thread
    workers: int | None


def ceiling_of(point: Point, threads: Sequence[Thread]) -> Ceiling:
    serial = costliest([thread for thread in threads if thread.serial])
    workers = None
    if replicas := [thread for thread in threads if not thread.serial]:
        divided_ns = cast(int, point["workers"]) * costliest(replicas).cost_ns
        workers = math.ceil(divided_ns / serial.cost_ns)
    return Ceiling(1e9 / serial.cost_ns, serial, workers)
