"""The optional libraries whose peers are compiled on first use, and the keys that need them."""

import functools
import subprocess
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from headrace import _core
from headrace._machine.compiler import REMEDY, Compiler
from headrace._schema.values import Point

NATIVE_SOURCES = Path(_core.__file__).parent / "native"


@dataclass(frozen=True)
class OptionalLibrary:
    """An entry of peers/libraries.toml, which explains the fields."""

    name: str
    debian_package: str
    headers: Sequence[str]
    sources: Mapping[str, Mapping[str, str]]
    flags: str = ""
    libs: str = ""

    @property
    def remedy(self) -> str:
        return f"Install {self.debian_package} (Debian)."

    def missing(self, compiler: Compiler | None) -> tuple[str, str] | None:
        """Return what is wrong and what to do, or None if the compiler finds the library."""
        if compiler is None:
            return (
                f"{self.name} needs a C++ compiler, and none was found",
                f"{REMEDY} {self.remedy}",
            )
        absent = " && ".join(f"!__has_include(<{header}>)" for header in self.headers)
        probe = subprocess.run(
            [*compiler.command, "-E", "-xc++", "-"],
            input=f"#if {absent}\n#error\n#endif\n".encode(),
            capture_output=True,
        )
        return (f"{self.name} is not installed", self.remedy) if probe.returncode else None


@functools.cache
def optional_libraries() -> list[OptionalLibrary]:
    entries = tomllib.loads((NATIVE_SOURCES / "peers" / "libraries.toml").read_text())
    return [OptionalLibrary(name, **entry) for name, entry in entries.items()]


def needs_of(point: Point) -> list[tuple[OptionalLibrary, str, Path]]:
    """Return each library that `point` needs, with the key that asks for it and the source."""
    return [
        (library, key, NATIVE_SOURCES / "peers" / by_value[value])
        for library in optional_libraries()
        for key, by_value in library.sources.items()
        if (value := str(point.get(key))) in by_value
    ]
