"""The keys that workloads declare, and the scopes that follow from their traits."""

from headrace._schema.defaults import KERNEL, workload_part
from headrace._schema.key import Key, Scope
from headrace._schema.keys import kernels
from headrace._schema.keys.parts import keys_of
from headrace._schema.parts import Part, parts_of
from headrace._schema.workloads import traits_of, workloads_with

WITHOUT_ROUNDS = Scope(
    f"unless the workload's rounds are set, or it is {workloads_with('fixed_work')}, whose work is "
    "fixed",
    lambda point: f"{point['workload']}.rounds" not in point and not traits_of(point).fixed_work,
)


def _scope_of(workload: Part) -> Scope:
    text = "to a kernel's .cpp file" if workload.name == KERNEL else f"to workload={workload.name}"
    return Scope(text, lambda point: workload_part(point["workload"]) is workload)


def _keys_of(workload: Part) -> list[Key]:
    of_compiler = kernels.KEYS if workload.name == KERNEL else []
    return of_compiler + keys_of(workload, _scope_of(workload))


KEYS = [key for workload in parts_of("workload").values() for key in _keys_of(workload)]
