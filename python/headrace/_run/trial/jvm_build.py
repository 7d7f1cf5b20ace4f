"""Building a peer that runs on the JVM, once, into the user's cache."""

import hashlib
import re
import shutil
from pathlib import Path

from headrace._files import cache_folder, locked, packaged
from headrace._messages import note, warn
from headrace._run.trial.launch import launch
from headrace._run.trial.provision import UnavailableError
from headrace._run.trial.seals import is_intact, seal

_LONGEST_BUILD_S = 1800


class Build:
    """One runtime's classes, with copies of the libraries that they need."""

    def __init__(self, runtime: str) -> None:
        self._runtime = runtime
        root = packaged("java") / "common"
        self._sources = {
            f"{folder}/{path.name}": path.read_bytes()
            for folder in ("common", runtime)
            for path in sorted(root.with_name(folder).iterdir())
            if path.suffix in (".java", ".xml")
        }
        digest = hashlib.sha256(repr(self._sources).encode()).hexdigest()
        self.folder = cache_folder() / "jvm" / f"{runtime}-{digest[:16]}"
        self._is_done = False

    @property
    def is_done(self) -> bool:
        self._is_done = self._is_done or is_intact(self.folder)  # Its libraries are read once.
        return self._is_done

    def ensure(self, maven: str) -> None:
        """Raises UnavailableError."""
        if self.is_done:
            return
        name = f"runtime={self._runtime}"
        try:
            self.folder.parent.mkdir(parents=True, exist_ok=True)
            with locked(
                self.folder.with_name(f"{self._runtime}.lock"),
                lambda: note(f"Waiting for another headrace to build {name}."),
            ):
                if not self.is_done:
                    note(f"Building {name} with Maven, which may download its libraries.")
                    self._build(maven)
        except OSError as error:
            raise UnavailableError(
                f"{name} cannot be built in the cache: {error.strerror}. Set XDG_CACHE_HOME to a "
                "folder that can be written to."
            ) from None

    def _build(self, maven: str) -> None:
        # The lock makes this folder ours, with whatever a killed build has left in it.
        work = self.folder.with_name(f"{self._runtime}.partial")
        shutil.rmtree(work, ignore_errors=True)
        try:
            for name, text in self._sources.items():
                (work / name).parent.mkdir(parents=True, exist_ok=True)
                (work / name).write_bytes(text)
            self._run_maven(maven, work / self._runtime)
            shutil.rmtree(self.folder, ignore_errors=True)
            (work / self._runtime / "target").rename(self.folder)
            seal(self.folder)
        finally:
            shutil.rmtree(work, ignore_errors=True)

    def _run_maven(self, maven: str, project: Path) -> None:
        log = project / "maven.log"
        log.touch()
        # Without --update-snapshots, Maven remembers a failed download for a day.
        options = ["--batch-mode", "--quiet", "--update-snapshots", "--log-file", str(log)]
        ending = launch([maven, *options, "--file", str(project)], timeout_s=_LONGEST_BUILD_S)
        if ending.timed_out:
            reason = f"it did not end within {_LONGEST_BUILD_S // 60} minutes"
        elif ending.exit_code != 0:
            reason = _reason_in(log.read_text(errors="replace"), ending.last_output)
        else:
            return
        # It names paths and servers, which a stored result must not.
        warn(f"Maven failed: {reason or f'it exited with status {ending.exit_code}'}")
        raise UnavailableError(
            f"Maven could not build runtime={self._runtime}. Mend what it reported, and try again."
        )


def _reason_in(log: str, output: str) -> str:
    """Return Maven's errors without the advice that follows, or else its script's last words."""
    errors = re.findall(r"(?m)^\[ERROR\] *(.*)", log.partition("-> [Help")[0])
    lines = errors[:4] or re.sub(r"\x1b\[\d*m", "", output).strip().splitlines()[-2:]
    return " ".join(" ".join(lines).split())
