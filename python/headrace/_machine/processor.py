"""What /proc/cpuinfo says of the processor, in each architecture's own fields."""

import re
from pathlib import Path

from headrace._files import text_if_readable

_ARM_CORES = {
    "0x41:0xd03": "Cortex-A53",
    "0x41:0xd05": "Cortex-A55",
    "0x41:0xd07": "Cortex-A57",
    "0x41:0xd08": "Cortex-A72",
    "0x41:0xd09": "Cortex-A73",
    "0x41:0xd0b": "Cortex-A76",
    "0x41:0xd0c": "Neoverse-N1",
    "0x41:0xd0d": "Cortex-A77",
    "0x41:0xd40": "Neoverse-V1",
    "0x41:0xd41": "Cortex-A78",
    "0x41:0xd44": "Cortex-X1",
    "0x41:0xd46": "Cortex-A510",
    "0x41:0xd47": "Cortex-A710",
    "0x41:0xd48": "Cortex-X2",
    "0x41:0xd49": "Neoverse-N2",
    "0x41:0xd4f": "Neoverse-V2",
    "0x43:0x0af": "ThunderX2",
    "0x46:0x001": "A64FX",
    "0x48:0xd01": "Kunpeng-920",
}


class Processor:
    def __init__(self, cpuinfo: Path) -> None:
        self._text = text_if_readable(cpuinfo)

    @property
    def name(self) -> str | None:
        """Such as Neoverse-N1, or Cortex-A55 + Cortex-A76 where there are several designs."""
        return _joined(
            self._values("model name")[:1]
            or self._arm_cores()
            or [name.partition(",")[0] for name in self._values("cpu")]  # POWER
            or self._values("cpu model")  # MIPS
            or self._values("uarch")  # RISC-V, as the device tree names it
            or self._pairs("mvendorid", "marchid", "RISC-V ")
            or self._values("isa")
            or [f"IBM Z {number}" for number in re.findall(r"machine = (\w+)", self._text)]
        )

    @property
    def model(self) -> str | None:
        """The numbers behind a `model name`, which a hypervisor may have made vague."""
        if not self._values("model name"):
            return None
        return _joined(self._arm_cores() or self._pairs("cpu family", "model", "model "))

    @property
    def features(self) -> list[str]:
        """The extensions of the instruction set, some of which a hypervisor may hide."""
        lists = self._values("flags|features|isa|facilities")
        return sorted({feature for each in set(lists) for feature in each.split()})

    def _values(self, field: str) -> list[str]:
        return re.findall(rf"(?im)^(?:{field})[ \t]*: *(\S.*)", self._text)

    def _pairs(self, first: str, second: str, prefix: str = "") -> list[str]:
        pairs = zip(self._values(first), self._values(second), strict=False)
        return [f"{prefix}{one}:{other}" for one, other in pairs]

    def _arm_cores(self) -> list[str]:
        designs = self._pairs("CPU implementer", "CPU part")
        return [_ARM_CORES.get(design, f"ARM {design}") for design in designs]


def _joined(names: list[str]) -> str | None:
    return " + ".join(sorted(set(names))) or None
