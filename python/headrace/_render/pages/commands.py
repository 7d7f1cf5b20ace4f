"""The commands that repeat a run or a folder of figures."""

import os
import shlex
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import pandas as pd

from headrace._messages import printable
from headrace._render.pages.stored import StoredRun
from headrace._schema.command_lines import without_copy_number
from headrace._schema.experiment_file import shipped_figures
from headrace._schema.keys.environment import ENV
from headrace._schema.keys.programs import COMMAND, LINE, SAME_OUTPUT
from headrace._schema.malloc_settings import variables_in
from headrace._schema.overrides import spell_axes
from headrace._schema.printed_metrics import MAXIMIZE, metric_declared_by
from headrace._stats.summary import numbers, texts
from headrace._store.figure_index import FigureIndex


def repeating_command(run: StoredRun) -> str:
    command = "headrace sweep experiment.yaml"
    if run.is_program:
        command = _exec_command(run.manifest.experiment)
    inherited = sorted(_inherited_variables(run.trials).items())
    return " ".join([*(f"{name}={_quoted(value)}" for name, value in inherited), command])


def _inherited_variables(trials: pd.DataFrame) -> dict[str, str]:
    """Return the malloc settings that came from the shell, as they were in the first round."""
    first = trials[numbers(trials, "repeat") == 0]
    inherited = {}
    for row, settings in enumerate(texts(first, "malloc_settings")):
        with suppress(ValueError):  # Someone else's run may hold any text.
            for name, value in variables_in(settings).items():
                if ENV + name not in first or pd.isna(first[ENV + name].iloc[row]):
                    inherited[name] = value
    return inherited


def _exec_command(experiment: Mapping[str, Any]) -> str:
    axes = experiment.get("sweep", {}) | {name: [each] for name, each in experiment["set"].items()}
    (program,) = axes.pop(COMMAND)
    lines = list(map(without_copy_number, axes.pop(LINE, [])))
    flags = ["--same-output"] * bool(axes.pop(SAME_OUTPUT, False))
    for name in [name for name in axes if name.startswith("program.")]:
        (value,) = axes.pop(name)
        if metric := metric_declared_by(name):
            flags += ["--metric", f"{metric.name}={value}"]
            flags += ["--higher-is-better", metric.name] * name.startswith(MAXIMIZE)
        else:
            flags += [f"--{name.removeprefix('program.')}", value]
    flags += [word for limit in experiment.get("require", []) for word in ("--require", limit)]
    for name, value in experiment.get("compare", {}).items():
        flags += [
            "--gate-metric" if name == "metric" else f"--{name.replace('_', '-')}",
            str(value),
        ]
    flags += [word for line in lines for word in ("--command", line)] or ["--", *program]
    return _joined(["headrace", "exec", *spell_axes(axes), *flags])


def figure_commands(index: FigureIndex) -> list[str]:
    """Return a command for each set of options."""
    sources: dict[tuple[str, ...], list[str]] = {}
    for figure in index.figures.values():
        source = figure.request.source
        as_argument = f"./{source}" if source.startswith("-") else source
        sources.setdefault(tuple(figure.request.options), []).append(as_argument)
    everything = set(shipped_figures())
    return [
        _joined(["headrace", "figures", *(() if set(names) == everything else names), *options])
        for options, names in sources.items()
    ]


def _joined(words: Iterable[str]) -> str:
    return " ".join(map(_quoted, words))


def _quoted(word: str) -> str:
    if printable(word) == word:
        return shlex.quote(word)
    # A page cannot hold a control character, or a byte that is not UTF-8, as it is.
    plain = set(range(0x20, 0x7F)) - set(b"'\\")
    escaped = (chr(byte) if byte in plain else f"\\{byte:03o}" for byte in os.fsencode(word))
    return f"$'{''.join(escaped)}'"
