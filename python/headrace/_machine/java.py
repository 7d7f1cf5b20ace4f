"""Whether Java and Maven are here, for the peers that run on the JVM."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

OLDEST_JAVA = 17
_PATIENCE_S = 60
_REMEDY = (
    f"Install a JDK {OLDEST_JAVA} or later and Maven: default-jdk-headless and maven (Debian)."
)


@dataclass(frozen=True)
class Java:
    """`program` is empty, and `version` 0, if none was found."""

    program: str
    version: int
    maven: str | None

    def missing(self, *, to_build: bool) -> tuple[str, str] | None:
        """Return what is wrong and what to do, or None."""
        if not self.program:
            where = "under JAVA_HOME" if os.environ.get("JAVA_HOME") else "on the PATH"
            return f"Java is not {where}", _REMEDY
        if not self.version:
            return "Java does not start: `java -version` fails", _REMEDY
        if self.version < OLDEST_JAVA:
            return f"Java {self.version} is too old", _REMEDY
        if to_build and not Path(self.program).resolve().with_name("javac").exists():
            return f"Java {self.version} has no compiler", _REMEDY
        if to_build and not self.maven:
            return "Maven is not on the PATH", _REMEDY
        return None


def find_java() -> Java:
    """Find the Java that Maven would take."""
    home = os.environ.get("JAVA_HOME")
    found = shutil.which("java", path=Path(home, "bin") if home else None)
    program = str(Path(found).absolute()) if found else ""
    return Java(program, _version_of(program) if program else 0, shutil.which("mvn"))


def _version_of(program: str) -> int:
    try:
        answer = subprocess.run(
            [program, "-XX:-UsePerfData", "-version"], capture_output=True, timeout=_PATIENCE_S
        )
    except (OSError, subprocess.TimeoutExpired):
        return 0
    version = re.search(rb'version "(?:1\.)?(\d+)', answer.stderr)
    return int(version[1]) if version else 0
