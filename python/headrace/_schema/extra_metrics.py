"""The result columns that not every run has: CPU packages, DRAM zones and counted events."""

import re

from headrace._schema.metrics import Metric

_ZONE_ENERGY = re.compile(r"((?:package|dram)\d\w*)_energy_j")
# Only the shapes of perf's names, so that a column of the user's own is not taken for an event.
_EVENT = re.compile(
    r"perf_((?:(?:cpu|bus|ref)_)?cycles|stalled_cycles_(?:front|back)end|(?:branch_)?instructions"
    r"|branches|(?:cache|branch)_misses|cache_references|(?:[a-z]+_)?faults|context_switches|cs"
    r"|(?:cpu_)?migrations|r[0-9a-f]{1,16}"
    r"|\w+_(?:loads|stores|prefetches|(?:load|store|prefetch)_misses))"
)
_CLOCK = re.compile(r"perf_((?:cpu|task)_clock)_s")
_CAPITALS = {"l1": "L1", "llc": "LLC", "dtlb": "dTLB", "itlb": "iTLB"}


def extra_metric(name: str) -> Metric | None:
    """Describe a column such as package0_energy_j or perf_cycles; return None for any other."""
    if found := _ZONE_ENERGY.fullmatch(name):
        return Metric(name, "energy", f"Energy of {found[1]}", "J", "number", "One zone's energy.")
    if found := _EVENT.fullmatch(name):
        return Metric(name, "counters", _as_in_perf(found[1]), "", "count", "Events counted.")
    if found := _CLOCK.fullmatch(name):
        return Metric(name, "counters", _as_in_perf(found[1]), "s", "number", "CPU time counted.")
    return None


def _as_in_perf(event: str) -> str:
    return "-".join(_CAPITALS.get(word, word) for word in event.split("_"))
