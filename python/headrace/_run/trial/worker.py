"""The program of a trial's process: `worker.py NATIVE_MODULE REPLY_FD ACTION`.

It runs as a script and loads the native module by path, so that it starts in milliseconds and its
memory is the engine's. The request is on standard input. Request and reply are in marshal format,
which needs no import and is safe between two runs of one interpreter.
"""

import gc
import marshal
import sys
from importlib.machinery import ExtensionFileLoader, ModuleSpec

# Every import is paid for in every trial: typing, or importlib.util, would double the start-up.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any


def _load_engine(path: str) -> "ModuleType":
    loader = ExtensionFileLoader("headrace._core", path)
    spec = ModuleSpec(loader.name, loader, origin=path)
    engine = loader.create_module(spec)
    engine.__spec__ = spec
    loader.exec_module(engine)
    return engine


def _map_column(path: str) -> object:
    import mmap
    import os

    # Populated now, so that no trial is timed on reading the disk.
    flags = mmap.MAP_SHARED | mmap.MAP_POPULATE
    mapping = mmap.mmap(os.open(path, os.O_RDONLY), 0, flags, mmap.PROT_READ)
    return memoryview(mapping)


def _answer(engine: "ModuleType", action: str) -> dict[str, "Any"]:
    if action == "probe":
        return {"malloc_library": engine.malloc_library(), "aligns": engine.aligned_new_works()}
    request = marshal.loads(sys.stdin.buffer.read())
    if action == "costs":
        return dict(engine.measure_blocking_costs(request))
    if action == "kernel":
        return dict(engine.examine_kernel(request))
    if action == "declare":
        return dict(engine.load_part(*request))
    if action == "check":
        value, library, *rest = request
        return {"fault": engine.check_part(engine.load_part(value, library)["kind"], value, *rest)}
    if action == "describe":
        value, library, settings = request
        engine.load_part(value, library)
        return _unless_unsupported(engine, engine.describe_trial, settings)
    settings, paths, parts = request
    for value, library in parts.items():
        engine.load_part(value, library)
    columns = {name: _map_column(path) for name, path in paths.items()}
    return _unless_unsupported(engine, engine.run_trial, settings, columns)


def _unless_unsupported(engine: "ModuleType", call: "Any", *arguments: object) -> dict[str, "Any"]:
    try:
        return dict(call(*arguments))
    except engine.Unsupported as refusal:
        return {"unsupported": str(refusal)}


def main(native_module: str, reply_fd: str, action: str) -> None:
    try:
        reply = _answer(_load_engine(native_module), action)
    except MemoryError as error:
        reply = {
            "failure": f"ran out of memory ({str(error) or 'MemoryError'})",
            "lacked_memory": True,
        }
    except Exception as error:
        reply = {"failure": f"{type(error).__name__}: {error}"}
    with open(int(reply_fd), "wb") as file:  # noqa: PTH123
        file.write(marshal.dumps(reply))
    gc.freeze()  # Or the interpreter looks for garbage as it exits.
    if action == "check":
        import os

        os._exit(0)  # A thread may be stuck in the part, whose statics must then stay.


if __name__ == "__main__":
    main(*sys.argv[1:])
