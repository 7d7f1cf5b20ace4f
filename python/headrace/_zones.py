"""The result columns for each CPU package and DRAM zone, which differ from machine to machine."""

import re

from headrace._metrics import Metric

_ZONE_ENERGY = re.compile(r"((?:package|dram)\d\w*)_energy_j")


def zone_metric(name: str) -> Metric | None:
    """Describe a column such as package0_energy_j; return None for any other."""
    found = _ZONE_ENERGY.fullmatch(name)
    if found is None:
        return None
    return Metric(name, "energy", f"Energy of {found[1]}", "J", "number", "One zone's energy.")
