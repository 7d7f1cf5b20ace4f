"""Plain tables and single trials on standard output."""

import json
import math
import shutil
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from headrace._messages import spell
from headrace._render.tables.model import Table, round_for_reading
from headrace._render.tables.text import to_text
from headrace._schema.extra_metrics import extra_metric
from headrace._schema.metrics import METRICS


def print_rows(rows: Sequence[Mapping[str, str]]) -> None:
    """Print aligned columns under their names. The last wraps, and may hold line breaks."""
    names = list(rows[0])
    table = Table.of_rows([names, *(row.values() for row in rows)], prose=names[-1:])
    print(to_text(table, shutil.get_terminal_size((100, 0)).columns))


def print_trial_as_json(trial: Mapping[str, Any]) -> None:
    finite = {
        name: None if isinstance(value, float) and not math.isfinite(value) else value
        for name, value in trial.items()
    }
    print(json.dumps(finite, indent=2))


def print_trial(trial: Mapping[str, Any]) -> None:
    results = [*METRICS, *filter(extra_metric, trial)]
    keys = " ".join(f"{name}={spell(trial[name])}" for name in trial if name not in results)
    print(textwrap.fill(keys, 100, break_long_words=False, break_on_hyphens=False), end="\n\n")
    print_rows(
        [
            {"column": name, "value": _spell_result(name, trial)}
            for name in results
            if trial[name] is not None and name != "repeat"
        ]
    )


def _spell_result(name: str, trial: Mapping[str, Any]) -> str:
    metric, value = extra_metric(name) or METRICS[name], trial[name]
    if metric.kind in ("flag", "text"):
        return spell(value)
    number = round_for_reading(value)
    is_estimate = metric.group == "energy" and trial["energy_source"] == "estimated"
    return f"{number} (estimated)" if is_estimate else number
