"""Processors laid out as the kernel describes them, and hwloc's reading of such a tree."""

import os
import subprocess
from dataclasses import dataclass
from itertools import groupby
from xml.etree import ElementTree


@dataclass
class Cpu:
    core: int
    cache: int = 0
    node: int = 0
    socket: int = 0
    capacity: int | None = None
    mhz: int | None = None
    midr: int | None = None
    unit: str | None = None  # the counting unit of its kind of core
    online: bool = True


def regular(sockets=1, nodes=1, caches=1, cores=2, threads=1, *, adjacent=False):
    """Each count is within the one before. Siblings are `adjacent`, or a whole machine apart."""
    count = sockets * nodes * caches * cores
    numbers = [each // threads if adjacent else each % count for each in range(count * threads)]
    return [
        Cpu(core, core // cores, core // (cores * caches), core // (cores * caches * nodes))
        for core in numbers
    ]


def write(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{value}\n")


def _cpu_list(cpus):
    """Spell them as the kernel does: 0-3,8."""
    groups = groupby(enumerate(sorted(cpus)), lambda pair: pair[1] - pair[0])
    runs = ([cpu for _, cpu in group] for _, group in groups)
    return ",".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)


def _write_set(folder, mask_name, list_name, cpus):
    mask = sum(1 << cpu for cpu in cpus).to_bytes(32, "big")
    write(folder / mask_name, mask.hex(",", 4))
    write(folder / list_name, _cpu_list(cpus))


def lay_out(root, cpus, *, bare_nodes=(), cpuinfo=""):
    """Write `root`/sys and `root`/proc, and return the former. `bare_nodes` have only memory."""
    system = root / "sys/devices/system"
    online = {number: cpu for number, cpu in enumerate(cpus) if cpu.online}

    def having(part, value):
        return [number for number, cpu in online.items() if getattr(cpu, part) == value]

    write(root / "proc/cpuinfo", cpuinfo)
    write(system / "cpu/present", _cpu_list(range(len(cpus))))
    write(system / "cpu/online", _cpu_list(list(online)))
    for number, cpu in enumerate(cpus):
        folder = system / f"cpu/cpu{number}"
        write(folder / "online", int(cpu.online))
        if cpu.online:
            _describe(folder, cpu, having)
    for node in {cpu.node for cpu in cpus} | set(bare_nodes):
        _write_set(system / f"node/node{node}", "cpumap", "cpulist", having("node", node))
        write(system / f"node/node{node}/meminfo", f"Node {node} MemTotal: 1048576 kB")
    for unit in {cpu.unit for cpu in cpus} - {None}:
        write(root / f"sys/devices/{unit}/cpus", _cpu_list(having("unit", unit)))
    return root / "sys"


def _describe(folder, cpu, having):
    topology, siblings = folder / "topology", having("core", cpu.core)
    write(topology / "physical_package_id", cpu.socket)
    write(topology / "core_id", cpu.core)
    _write_set(topology, "thread_siblings", "thread_siblings_list", siblings)
    _write_set(topology, "core_siblings", "core_siblings_list", having("socket", cpu.socket))
    caches = [(1, "Data", siblings), (1, "Instruction", siblings), (2, "Unified", siblings)]
    for index, (level, kind, sharers) in enumerate(
        [*caches, (3, "Unified", having("cache", cpu.cache))]
    ):
        cache = folder / f"cache/index{index}"
        for name, value in {"level": level, "type": kind, "size": "512K"}.items():
            write(cache / name, value)
        _write_set(cache, "shared_cpu_map", "shared_cpu_list", sharers)
    if cpu.capacity:
        write(folder / "cpu_capacity", cpu.capacity)
    if cpu.mhz:
        write(folder / "cpufreq/cpuinfo_max_freq", cpu.mhz * 1000)
    if cpu.midr:
        write(folder / "regs/identification/midr_el1", f"{cpu.midr:#018x}")


def read_with_hwloc(root):
    """Return the sets of CPUs of each type of object, such as Core; kinds come fastest first."""
    environment = os.environ | {"HWLOC_FSROOT": str(root), "HWLOC_COMPONENTS": "linux,stop"}
    command = ["lstopo-no-graphics", "--no-io", "--of", "xml"]
    xml = subprocess.run(command, env=environment, check=True, capture_output=True).stdout
    found = {}
    for element in ElementTree.fromstring(xml).iter():
        if element.tag in ("object", "cpukind"):
            words = reversed(element.get("cpuset", "0").split(","))
            mask = sum(int(word or "0", 16) << 32 * place for place, word in enumerate(words))
            cpus = {cpu for cpu in range(mask.bit_length()) if mask >> cpu & 1}
            found.setdefault(element.get("type", "kind"), []).insert(0, cpus)
    return found
