"""A benchmark and experiment harness for streaming on multicores."""

import importlib as _importlib
import typing as _typing

from headrace._errors import InputError

if _typing.TYPE_CHECKING:
    from headrace._analysis import summarize
    from headrace._api.deciding import compare, explain, tune
    from headrace._api.inspecting import doctor
    from headrace._api.inspecting import list_topic as list
    from headrace._api.measuring import exec_program as exec
    from headrace._api.measuring import figures, resume, run, sweep
    from headrace._api.profiling import profile
    from headrace._api.reading import load, plot, show, timeline
    from headrace._api.reporting import report
    from headrace._windows import windows
else:
    # Imported on first use, so that the command line does not wait for pandas.
    _HOMES = {
        "compare": ("_api.deciding", "compare"),
        "doctor": ("_api.inspecting", "doctor"),
        "exec": ("_api.measuring", "exec_program"),
        "explain": ("_api.deciding", "explain"),
        "figures": ("_api.measuring", "figures"),
        "list": ("_api.inspecting", "list_topic"),
        "load": ("_api.reading", "load"),
        "plot": ("_api.reading", "plot"),
        "profile": ("_api.profiling", "profile"),
        "report": ("_api.reporting", "report"),
        "resume": ("_api.measuring", "resume"),
        "run": ("_api.measuring", "run"),
        "show": ("_api.reading", "show"),
        "summarize": ("_analysis", "summarize"),
        "sweep": ("_api.measuring", "sweep"),
        "timeline": ("_api.reading", "timeline"),
        "tune": ("_api.deciding", "tune"),
        "windows": ("_windows", "windows"),
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'headrace' has no attribute {name!r}")
        module, attribute = _HOMES[name]
        return getattr(_importlib.import_module(f"headrace.{module}"), attribute)

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "InputError",
    "compare",
    "doctor",
    "exec",
    "explain",
    "figures",
    "list",
    "load",
    "plot",
    "profile",
    "report",
    "resume",
    "run",
    "show",
    "summarize",
    "sweep",
    "timeline",
    "tune",
    "windows",
]
