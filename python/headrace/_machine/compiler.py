"""The C++ compiler for users' files and for peers."""

import os
import shlex
import subprocess
from dataclasses import dataclass

REMEDY = "Install a C++20 compiler (Debian: g++), or name one in CXX."


@dataclass(frozen=True)
class Compiler:
    command: tuple[str, ...]
    version: str


def find_compiler() -> Compiler | None:
    try:
        command = tuple(shlex.split(os.environ.get("CXX", "")) or ["c++"])
        answer = subprocess.run(
            [*command, "--version"], capture_output=True, check=True, text=True, errors="replace"
        )
    except (OSError, ValueError, subprocess.CalledProcessError):
        return None
    return Compiler(command, answer.stdout.partition("\n")[0])
