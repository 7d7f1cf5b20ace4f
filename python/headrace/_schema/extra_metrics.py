"""The result columns that not every run has: CPU packages, DRAM zones, and what is counted."""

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
# The name says what it is, since a run is shown without the file that declares it.
_OF_PART = re.compile(r"(\w+)\.counter\.(\w+)(?<!_low)(?<!_high)", re.ASCII)
_CAPITALS = {"l1": "L1", "llc": "LLC", "dtlb": "dTLB", "itlb": "iTLB"}


def extra_metric(name: str) -> Metric | None:
    """Describe a column such as package0_energy_j or perf_cycles; return None for any other."""
    if found := _ZONE_ENERGY.fullmatch(name):
        return Metric(name, "energy", f"Energy of {found[1]}", "J", "number", "One zone's energy.")
    if found := _EVENT.fullmatch(name):
        return Metric(name, "counters", _as_in_perf(found[1]), "", "count", "Events counted.")
    if found := _CLOCK.fullmatch(name):
        return Metric(name, "counters", _as_in_perf(found[1]), "s", "number", "CPU time counted.")
    if found := _OF_PART.fullmatch(name):
        return Metric(name, "counters", " ".join(found.groups()), "", "count", "A part's count.")
    return None


def _as_in_perf(event: str) -> str:
    return "-".join(_CAPITALS.get(word, word) for word in event.split("_"))
