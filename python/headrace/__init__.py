"""A benchmark and experiment harness for streaming on multicores."""

import importlib as _importlib
import typing as _typing

from headrace._errors import InputError

if _typing.TYPE_CHECKING:
    from headrace._api.catalog import doctor
    from headrace._api.catalog import list_topic as list
    from headrace._api.decisions import compare, explain, tune
    from headrace._api.profiles import profile
    from headrace._api.programs import exec_program as exec
    from headrace._api.reports import report
    from headrace._api.results import load, plot, show, timeline
    from headrace._api.sweeps import figures, resume, run, sweep
    from headrace._api.templates import new
    from headrace._stats.ranking import summarize
    from headrace._windows import windows
else:
    # Imported on first use, so that the command line does not wait for pandas.
    _HOMES = {
        "compare": ("_api.decisions", "compare"),
        "doctor": ("_api.catalog", "doctor"),
        "exec": ("_api.programs", "exec_program"),
        "explain": ("_api.decisions", "explain"),
        "figures": ("_api.sweeps", "figures"),
        "list": ("_api.catalog", "list_topic"),
        "load": ("_api.results", "load"),
        "new": ("_api.templates", "new"),
        "plot": ("_api.results", "plot"),
        "profile": ("_api.profiles", "profile"),
        "report": ("_api.reports", "report"),
        "resume": ("_api.sweeps", "resume"),
        "run": ("_api.sweeps", "run"),
        "show": ("_api.results", "show"),
        "summarize": ("_stats.ranking", "summarize"),
        "sweep": ("_api.sweeps", "sweep"),
        "timeline": ("_api.results", "timeline"),
        "tune": ("_api.decisions", "tune"),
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
    "new",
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
