"""What a point with a user's part needs: the compiled file, its declaration, and its check."""

import functools
import hashlib
import os
import re
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from headrace import _core
from headrace._errors import InputError
from headrace._files import text_if_readable, user_path
from headrace._io.inputs.fingerprints import fingerprint_file
from headrace._machine.compiler import REMEDY, Compiler, find_compiler
from headrace._messages import printable, spell
from headrace._run.trial.build import Built, build_library
from headrace._run.trial.provision import Provider, Provision
from headrace._run.trial.worker_process import call_worker
from headrace._schema.experiment import Experiment
from headrace._schema.experiment_file import inside
from headrace._schema.keys import find_key, is_file_key
from headrace._schema.part_files import (
    Declarations,
    check_declaration,
    check_file_key,
    check_stems,
    with_file_keys,
)
from headrace._schema.parts import (
    APPLICATION_FILES,
    SELECTORS,
    ApplicationFile,
    Part,
    is_source,
    read_part,
    selected,
)
from headrace._schema.values import Point

_LONGEST_CHECK_S = 60


@dataclass(frozen=True)
class _Compiled:
    built: Built
    part: Part


def is_kernel(workload: object) -> bool:
    """Told from its text, since a kernel may not compile without its own kernel.flags."""
    if not is_source(workload):
        return False
    file = user_path(str(workload))
    text = text_if_readable(file) if os.path.isfile(file) else ""  # noqa: PTH113 (never raises)
    return not re.search(r"(?m)^[ \t]*HEADRACE_WORKLOAD\b", text)


def declarations_for(experiment: Experiment) -> Declarations:
    """Compile the files of parts that `experiment` names, and check that its keys are theirs."""
    settings = [{name: value} for name, values in experiment.axes.items() for value in values]
    settings += experiment.variants.values()
    files = _files_in(settings)
    check_stems(file for _, file in files)
    compiler = find_compiler() if files else None
    declared = {file: _compile(compiler, key, file).part for key, file in files if compiler}
    kernels = [str(each["workload"]) for each in settings if is_kernel(each.get("workload"))]
    for file in kernels:
        APPLICATION_FILES.pop(file, None)
    for name in filter(is_file_key, experiment.named_keys):
        with inside(experiment.origins.get(name)):
            check_file_key(name, [*kernels, *(file for _, file in files)], declared)
    return declared


def part_provider() -> Provider:
    compiler_of = functools.cache(find_compiler)
    compiled = functools.cache(_compile)
    check = functools.cache(_check)

    def provide(point: Point) -> Provision | None:
        if not (files := _files_in([point])):
            return None
        if (compiler := compiler_of()) is None:
            return Provision(missing=f"no C++ compiler was found. {REMEDY}")
        parts = {file: compiled(compiler, key, file) for key, file in files}
        complete = with_file_keys(point, point, {file: each.part for file, each in parts.items()})
        settings: dict[str, Any] = {"part_compiler": compiler.version}
        for key, file in files:
            keys = [each for each in parts[file].part.keys if each.name in complete]
            own = {each.name: each.read(complete[each.name]) for each in keys}
            typed = "".join(f" {name}={spell(complete[name])}" for name in own)
            library = str(parts[file].built.library)
            if key in SELECTORS:  # Each trial of an application is its check.
                check(f"{key}={file}{typed}", file, library, tuple(own.items()))
            if find_key(key).for_engine:  # Else it serves another trial, with its defaults.
                settings |= own
        return Provision(
            settings,
            parts={file: str(each.built.library) for file, each in parts.items()},
            sources={
                ("parts", path): text
                for each in parts.values()
                for path, text in each.built.sources.items()
            },
        )

    return provide


def _files_in(settings: Iterable[Point]) -> list[tuple[str, str]]:
    """Return each file with the key that names it."""
    chosen = dict.fromkeys(
        item
        for each in settings
        for item in (("workload", str(each.get("workload"))), *selected(each).items())
    )
    return [
        (key, value)
        for key, value in chosen
        if is_source(value) and (key in SELECTORS or not is_kernel(value))
    ]


def _compile(compiler: Compiler, key: str, file: str) -> _Compiled:
    fingerprint_file(key, file, {})  # Says so if there is no such file.
    built = build_library(compiler, key, file, part=True)
    request = (file, str(built.library))
    reply = call_worker("declare", request, preload="", timeout_s=_LONGEST_CHECK_S)
    kind = SELECTORS.get(key, key)
    try:
        if "failure" in reply:
            raise ValueError(reply["failure"].removeprefix("ValueError: "))
        if reply["kind"] != kind:
            raise ValueError(
                f"it has a HEADRACE_{reply['kind'].upper()}, not a HEADRACE_{kind.upper()}"
            )
        part = read_part(reply)
        check_declaration(part)
    except ValueError as error:
        raise InputError(
            f"{key}={file} cannot be used: {printable(str(error))}. `headrace new {kind} NAME` "
            "writes a file that works."
        ) from None
    if kind == "workload":
        describe = functools.partial(_describe, file, str(built.library), {})
        APPLICATION_FILES[file] = ApplicationFile(part, describe)
    return _Compiled(built, part)


def _describe(
    file: str, library: str, known: dict[str, Any], settings: Mapping[str, Any]
) -> dict[str, Any]:
    if (asked := repr(settings)) not in known:
        request = (file, library, settings)
        known[asked] = call_worker("describe", request, preload="", timeout_s=_LONGEST_CHECK_S)
    reply: dict[str, Any] = known[asked]
    if "unsupported" in reply:
        raise _core.Unsupported(reply["unsupported"])
    if "failure" in reply:
        reason = printable(reply["failure"].removeprefix("ValueError: "))
        raise InputError(f"workload={file} cannot run: {reason}.")
    return reply


def _check(setting: str, file: str, library: str, keys: tuple[tuple[str, Any], ...]) -> None:
    """Once for each build and each choice of its keys, since those may decide what it does."""
    passed = Path(library).with_suffix(f".{hashlib.sha256(ascii(keys).encode()).hexdigest()[:32]}")
    if passed.exists():
        return
    with tempfile.NamedTemporaryFile("r") as log:
        request = (file, library, dict(keys), log.name)
        reply = call_worker("check", request, preload="", timeout_s=_LONGEST_CHECK_S)
        *_, last = "can be loaded", *log.read().splitlines()
    if reply.get("timed_out"):
        reply["failure"] = f"a call did not return within {_LONGEST_CHECK_S} s"
    if fault := reply.get("fault", f"in the test that it {last}: {reply.get('failure')}"):
        raise InputError(
            f"{setting} fails its conformance check, so it is not measured: {printable(fault)}."
        )
    with suppress(OSError):  # It is then checked for each sweep.
        passed.touch()
