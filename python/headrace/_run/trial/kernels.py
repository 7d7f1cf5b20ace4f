"""What a point with a user's kernel needs: the compiled file, and what it says of itself."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from headrace._errors import InputError
from headrace._machine.compiler import REMEDY, Compiler, find_compiler
from headrace._messages import counted, did_you_mean, spell
from headrace._run.trial.build import Built, build_library
from headrace._run.trial.parts import is_kernel
from headrace._run.trial.provision import Provider, Provision
from headrace._run.trial.worker_process import call_worker
from headrace._schema.keys import is_file_key
from headrace._schema.keys.kernels import PARAMS
from headrace._schema.parts import name_of
from headrace._schema.values import Point, column_names

_LONGEST_SET_UP_S = 60

Facts = dict[str, Any]


def kernel_provider(points: Sequence[Point]) -> Provider:
    compiler_of = functools.cache(find_compiler)
    build = functools.cache(build_library)
    examine = functools.cache(_examine)

    def built(point: Point, compiler: Compiler) -> tuple[Built, Facts]:
        options = (str(point.get(name, "")) for name in ("kernel.flags", "kernel.libs"))
        kernel = build(compiler, "workload", str(point["workload"]), *options, shelf="kernels")
        timeout_s = point.get("timeout", _LONGEST_SET_UP_S)
        return kernel, examine(str(kernel.library), _packed_params(point), timeout_s)

    @functools.cache
    def check_all(compiler: Compiler) -> None:
        _check_points(points, lambda point: built(point, compiler)[1])

    def provide(point: Point) -> Provision | None:
        if not is_kernel(point["workload"]):
            return None
        if (compiler := compiler_of()) is None:
            return Provision(missing=f"no C++ compiler was found. {REMEDY}")
        kernel, facts = built(point, compiler)
        check_all(compiler)
        settings = {
            "kernel.library": str(kernel.library),
            "kernel.params": _packed_params(point),
            "kernel.splits": facts.get("splits", True),
            "kernel.compiler": compiler.version,
        }
        sources = {("kernel", path): text for path, text in kernel.sources.items()}
        return Provision(settings, set_up_s=_LONGEST_SET_UP_S, sources=sources)

    return provide


def _params_of(point: Point) -> dict[str, str]:
    """A parameter stands under kernel.params, or under the stem of the kernel's file."""
    stem = name_of(str(point["workload"]))
    params: dict[str, str] = {}
    for name, value in point.items():
        if name.startswith(PARAMS) or (name.startswith(f"{stem}.") and is_file_key(name)):
            if (param := name.rpartition(".")[2]) in params:
                raise InputError(f"{PARAMS}{param} and {stem}.{param} are one key. Drop one.")
            params[param] = spell(value)
    return params


def _packed_params(point: Point) -> str:
    return "".join(f"{name}\0{value}\0" for name, value in _params_of(point).items())


def _examine(library: str, params: str, timeout_s: float) -> Facts:
    """A kernel that crashes or throws here has no facts. It will fail its own trials."""
    request = {"kernel.library": library, "kernel.params": params}
    facts = call_worker("kernel", request, preload="", timeout_s=timeout_s)
    return {} if "failure" in facts else facts


def _check(point: Point, facts: Facts) -> None:
    kernel = f"workload={point['workload']}"
    if facts.get("refusal"):
        raise InputError(f"{kernel}: {facts['refusal']}.")
    named = len(column_names(point.get("input.values")))
    if facts and named and named != facts["columns"]:
        raise InputError(
            f"input.values={spell(point['input.values'])} names {counted(named, 'column')}, but a "
            f"tuple of {kernel} has {counted(facts['columns'], 'number')}. Name one for each."
        )


def _check_points(points: Sequence[Point], facts_of: Callable[[Point], Facts]) -> None:
    given: set[str] = set()
    read: set[str] = set()
    for point in points:
        if is_kernel(point["workload"]):
            facts = facts_of(point)
            _check(point, facts)
            given.update(_params_of(point))
            read.update(facts.get("params", _params_of(point)))
    for name in sorted(given - read):  # A misspelt one would make a sweep of equal points.
        hint = did_you_mean(name, read) or " Read it there with params.get, or leave it out."
        raise InputError(f"{PARAMS}{name} is set, but make_kernel never asks for it.{hint}")
