"""What a trial of runtime=flink or runtime=storm needs: a built peer, a JVM and a folder."""

import functools
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

from headrace._machine.java import find_java
from headrace._machine.memory import free_bytes
from headrace._run.trial.jvm_build import Build
from headrace._run.trial.provision import Provider, Provision, UnavailableError
from headrace._schema.runtimes import JVM_RUNTIMES
from headrace._schema.values import Point

# The JVM's start, and the longest warm-up of native/peers/jvm/jvm_driver.cpp.
_SET_UP_S = 100
_MEBIBYTE = 2**20
_YOUNG_MIB_PER_THREAD = 128
_LEAST_HEAP_MIB = 256


def jvm_provider() -> Provider:
    java_of = functools.cache(find_java)
    build_of = functools.cache(Build)
    failures: dict[str, UnavailableError] = {}

    @contextmanager
    def stage(runtime: str, threads: int) -> Iterator[dict[str, Any]]:
        build = build_of(runtime)
        if runtime in failures:
            raise failures[runtime]
        try:
            build.ensure(java_of().maven or "mvn")
        except UnavailableError as failure:
            failures[runtime] = failure
            raise
        # It is ours to remove, since a trial that is killed cleans nothing up.
        with tempfile.TemporaryDirectory(prefix="headrace-") as name:
            folder = Path(name).absolute()
            options = [*_tuning(threads), *_confinement(folder), *_class_path(folder, build)]
            command = [java_of().program, *options, f"headrace.{runtime}.Main"]
            yield {"jvm.command": "\0".join(command), "jvm.folder": str(folder)}

    def provide(point: Point) -> Provision | None:
        if (runtime := str(point.get("runtime"))) not in JVM_RUNTIMES:
            return None
        missing = java_of().missing(to_build=not build_of(runtime).is_done)
        stages = {"sources": 1, "workers": 0, "first_workers": 0}
        threads = sum(cast(int, point.get(name, usual)) for name, usual in stages.items())
        return Provision(
            settings={"jvm.reads_file": "input.path" in point},
            set_up_s=_SET_UP_S,
            missing=". ".join(missing) if missing else None,
            stage=functools.partial(stage, runtime, threads),
        )

    return provide


def _tuning(threads: int) -> list[str]:
    most = max(free_bytes() // _MEBIBYTE // 2, _LEAST_HEAP_MIB)
    young = min(_YOUNG_MIB_PER_THREAD * threads, most // 3)
    return [
        "-XX:+UseParallelGC",
        f"-Xmn{young}m",
        f"-Xms{min(young + 1024, most)}m",
        f"-Xmx{most}m",
        "-XX:+UseTransparentHugePages",
        "-XX:+ExitOnOutOfMemoryError",
        # The warm-up watches the compilers' threads, so they must stay.
        "-XX:-UseDynamicNumberOfCompilerThreads",
    ]


def _confinement(folder: Path) -> list[str]:
    """Keep the JVM's files in `folder`, and let it know no host but this one, as the loopback."""
    (folder / "hosts").write_text(f"127.0.0.1 localhost {socket.gethostname()}\n")
    return [
        f"-Djava.io.tmpdir={folder}",
        "-XX:-UsePerfData",
        "-Djdk.net.hosts.file=hosts",
        "-Djava.net.preferIPv4Stack=true",
    ]


def _class_path(folder: Path, build: Build) -> list[str]:
    # Through a link, since a class path cannot hold a name with a colon.
    (folder / "peer").symlink_to(build.folder)
    return ["-cp", "peer/classes:peer/dependency/*"]
