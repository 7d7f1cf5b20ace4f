"""Everything that a point of a user's program needs, worked out before the first trial."""

import functools
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from headrace._errors import InputError
from headrace._files import user_path
from headrace._io.inputs.fingerprints import fingerprint_file, fingerprint_files
from headrace._machine.facts import sysfs_root
from headrace._messages import did_you_mean, printable, warn
from headrace._run.trial.job import Job, warn_of_preload
from headrace._run.trial.malloc_proof import Binding, Prover, find_program
from headrace._run.trial.mallocs import Library, find_malloc
from headrace._run.trial.program_files import check_unchanged
from headrace._schema.allocators import MALLOCS, SYSTEM_MALLOC
from headrace._schema.keys.programs import OWN
from headrace._schema.programs import Invocation, invocation_of
from headrace._schema.settings import cpus_of
from headrace._schema.values import Point


@dataclass(frozen=True, kw_only=True)
class ProgramJob(Job):
    invocation: Invocation
    prover: Prover


def prepare_program_jobs(
    points: Sequence[Point], recorded: Mapping[str, str]
) -> tuple[list[ProgramJob], dict[str, str]]:
    """Return the jobs, and the hashes of their files. Runs no program. Raises InputError."""
    warn_of_preload()
    hashes = fingerprint_files(points, recorded)
    invocations = list(map(invocation_of, points))
    for each in invocations:
        if each.makes_files:  # It may make or change any of these.
            continue
        programs = {each.subject[0]: each.environment, each.command[0]: each.command_environment}
        for word, variables in programs.items():
            file = _require_program(word, variables)
            if word not in hashes and os.access(file, os.R_OK) and "PATH" not in variables:
                hashes[word] = fingerprint_file("program", word, recorded, Path(file))
        if each.input and each.input not in hashes and each.input != os.devnull:
            hashes[each.input] = fingerprint_file("input", each.input, recorded)
    others = {name: sha256 for name, sha256 in recorded.items() if name not in hashes}
    hashes |= check_unchanged(invocations, others)
    library_of, prover = functools.cache(_library), Prover()
    jobs = [
        _job(point, invocation, library_of(str(point["allocator"])), prover)
        for point, invocation in zip(points, invocations, strict=True)
    ]
    return jobs, hashes


def default_mallocs(points: Sequence[Point]) -> list[str]:
    """Return the installed mallocs that take effect, and `own` in place of a glibc that cannot."""
    prover, invocations = Prover(), list(map(invocation_of, points))
    names, left_out = [], {}
    for name in MALLOCS:
        if (library := _library(name)).missing:
            continue
        bindings = (bind_program(each, library, prover) for each in invocations)
        problems = [binding and binding.problem(library.preload) for binding in bindings]
        if all(problems):
            left_out[name] = problems[0]
        else:
            names.append(name)
        if name == SYSTEM_MALLOC and any(problems):
            names.append(OWN)
    if left_out:
        reason = printable(str(next(iter(left_out.values()))))
        warn(f"Leaving out {', '.join(left_out)}, which would not be in effect: {reason}.")
    return names


def bind_program(invocation: Invocation, library: Library, prover: Prover) -> Binding | None:
    """Return None if there is no such program, as before it is prepared."""
    file = find_program(invocation.subject[0], invocation.environment)
    return prover.prove(file, library.preload, invocation.environment) if file else None


def not_in_effect(point: Point, problem: str) -> str:
    return printable(
        f"allocator={point['allocator']} is not in effect: {problem}. To run the program as it "
        f"is, give allocator={OWN}."
    )


def input_file(invocation: Invocation) -> Path:
    return user_path(invocation.input or os.devnull)


def _library(name: str) -> Library:
    # Whether glibc serves depends on the program alone.
    return Library() if name in (OWN, SYSTEM_MALLOC) else find_malloc(name)


def _job(point: Point, invocation: Invocation, library: Library, prover: Prover) -> ProgramJob:
    obstacle = None
    if library.missing:
        obstacle = ("unavailable", f"{library.missing}. {library.remedy}")
    elif point["allocator"] != OWN:
        binding = bind_program(invocation, library, prover)
        if problem := binding and binding.problem(library.preload):
            obstacle = ("unsupported", not_in_effect(point, problem))
    return ProgramJob(
        point=point,
        settings={"cpus": cpus_of(point), "sysfs": sysfs_root()},
        threads=1,
        obstacle_to_manager="",
        library=library,
        input=None,
        columns={},
        tick_ns=None,
        replay_s=None,
        timeout_s=cast(float, point["timeout"]),
        obstacle=obstacle,
        environment=invocation.environment,
        invocation=invocation,
        prover=prover,
    )


def _require_program(word: str, variables: Mapping[str, str]) -> str:
    if file := find_program(word, variables):
        return file
    if os.path.isfile(word) and "/" not in word:  # noqa: PTH113 (never raises)
        problem = f"is not on PATH. For the file in this folder, write ./{word}."
    elif os.path.exists(word):  # noqa: PTH110
        problem = "is not an executable file. Give one, or name its interpreter before it."
    elif " " in word:
        problem = "was not found. Give each argument as its own word, or use sh -c for a shell."
    elif "/" in word:
        neighbours = (each.name for each in Path(word).parent.glob("*"))
        problem = f"was not found.{did_you_mean(Path(word).name, neighbours) or ' Check the path.'}"
    else:
        problem = "is not on PATH. Install it, or give its path."
    raise InputError(printable(f"The program {word!r} {problem}"))
