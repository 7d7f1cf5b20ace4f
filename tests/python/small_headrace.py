"""headrace with short trials and few of them, for the manual's examples. Run, it is the command."""

import functools
import re
import sys

import internals
import pytest

import headrace
from headrace.__main__ import main

SMALL = {"duration": "20ms", "repeats": 1}
KEYS = {
    "run": {"duration": "20ms"},
    "profile": {"duration": "0.1s"},
    "exec": {"repeats": 2},
    **dict.fromkeys(["sweep", "explain", "tune", "figures"], SMALL),
}


def _keys_for(name, given):
    """A program, a file that is read once and fixed work have no duration to shorten."""
    text = " ".join(map(str, given))
    fixed = ("sort", "input.path", "shell_model", "tuples=")
    has_duration = not any(word in text for word in fixed)
    keys = KEYS.get(name, {}) if "--dry-run" not in given and "--list" not in given else {}
    if "rate=1M" in given:
        keys = keys | {"duration": "0.25s"}
        if "workload=ysb" in given:  # Its own windows are so long that a stall could leave none.
            keys["window.length"] = "100ms"
    return {
        key: value
        for key, value in keys.items()
        if f"{key}=" not in text and (has_duration or key != "duration")
    }


def _small_call(name, call, *arguments, **keys):
    return call(*arguments, **_keys_for(name, arguments) | keys)


def shrink_calls(monkeypatch):
    for name in KEYS:
        call = functools.partial(_small_call, name, getattr(headrace, name))
        monkeypatch.setitem(vars(headrace), name, call)


if __name__ == "__main__":
    name, words = sys.argv[1], sys.argv[2:]
    if "--service" in words:  # A server for each of so many trials would take half a minute.
        words = [word for word in words if not word.startswith("repeats=")]
    words = [re.sub(r"^budget=.*", "budget=2s", word) for word in words]
    end = words.index("--") if "--" in words else len(words)
    added = [f"{key}={value}" for key, value in _keys_for(name, words).items()]
    sys.argv[2:] = [*words[:end], *added, *["--budget", "3s"] * (name == "tune"), *words[end:]]
    internals.leave_sweeps_undrawn(pytest.MonkeyPatch())
    main()
