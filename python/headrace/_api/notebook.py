"""How results look in Jupyter. They stay plain pandas objects, and other frames look as before."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from headrace._jupyter import notebook_shell
from headrace._messages import counted
from headrace._render.tables.formats import tables_of
from headrace._render.tables.model import Table, round_for_reading
from headrace._schema.columns import CONDITIONS, TRIAL_FILE
from headrace._schema.extra_metrics import extra_metric
from headrace._schema.keys import KEYS
from headrace._schema.keys.programs import PROGRAM_KEYS
from headrace._schema.marks import DOUBTS
from headrace._schema.metrics import METRICS
from headrace._schema.printed_metrics import metric_declared_by
from headrace._stats.summary import ran_program

# A frame or a row that has all of these is made of trials or points.
_SIGNATURE = {"status", "verified", "throughput_per_s", "energy_source"}
_OUTCOME = ("repeat", "trials", "status", "error")
_COSTS = ("power_w", "energy_source", "peak_rss_bytes")
_OF_WORKLOADS = (
    *_OUTCOME,
    *("throughput_per_s", "throughput_per_s_low", "throughput_per_s_high", "latency_p99_us"),
    *_COSTS,
)
_OF_PROGRAMS = (
    *_OUTCOME,
    "wall_s",
    "wall_s_low",
    "wall_s_high",
    "rank",
    "time_ratio",
    *_COSTS,
    "service_cpu_s",
    "service_peak_rss_bytes",
)
# column: the value that says that there is nothing to tell
_WARNINGS = {
    "failed": 0,
    **{each.column: not each.raised_by for each in DOUBTS},
    "kept_up": True,
}
_PROFILE_ROWS = 20
_PROSE = "_prose"
_OF_PROFILE = "_of_profile"


def as_prose(frame: pd.DataFrame) -> pd.DataFrame:
    """Mark a frame of sentences, which Jupyter would cut short."""
    if notebook_shell():
        frame.attrs[_PROSE] = True
    return frame


def as_sections(tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Mark a profile's tables, whose dict Jupyter would show as one run of text."""
    if notebook_shell():
        for table in tables.values():
            table.attrs[_OF_PROFILE] = True
    return tables


def register_formatters() -> None:
    if shell := notebook_shell():
        formatter = shell.display_formatter.formatters["text/html"]
        _register(formatter, pd.DataFrame, _frame_html)
        _register(formatter, pd.Series, _trial_html)
        _register(formatter, dict, _profile_html)


def table_html(trials: pd.DataFrame, per_trial: bool, metrics: Sequence[str] | None) -> str:
    """Return the table that `show` prints."""
    return _html(tables=tables_of(trials, per_trial, metrics))


def _html(**content: object) -> str:
    from headrace._render.html import render

    return render("notebook.html", **content)


def _register(formatter: Any, kind: type, ours: Callable[[Any], str | None]) -> None:
    earlier = formatter.for_type(kind)

    def html(value: Any) -> Any:
        usual = earlier or getattr(type(value), "_repr_html_", lambda _: None)
        return ours(value) or usual(value)

    formatter.for_type(kind, html)


def _frame_html(frame: pd.DataFrame) -> str | None:
    if frame.attrs.get(_PROSE):
        rows = [(frame.index.name, *frame.columns), *frame.itertuples(name=None)]
        return _html(tables=[Table.of_rows(map(_text, row) for row in rows)])
    # Only where pandas would leave columns out anyway, and keep the first and the last.
    room = pd.get_option("display.max_columns")
    if not room or frame.shape[1] <= room or not _is_ours(frame.columns) or frame.empty:
        return None
    shown = frame[_telling_columns(frame)]
    table = _pandas_html(shown, pd.get_option("display.max_rows"), notebook=True)
    counts = f"{counted(len(frame), 'row')}; {shown.shape[1]} of {frame.shape[1]} columns are shown"
    return _html(frames={"": table}, note=f"{counts}. All are in .columns.")


def _telling_columns(frame: pd.DataFrame) -> list[Any]:
    """The keys that vary, the main results, the warnings and what the user has added."""
    others = [name for name in frame if not _is_result(str(name))]
    fixed = [
        name
        for name in others
        if (name in KEYS or name in PROGRAM_KEYS or metric_declared_by(str(name)))
        and name not in frame.attrs.get("axes", ())
        and (name in frame.attrs.get("variant_keys", ()) or len(set(map(str, frame[name]))) == 1)
    ]
    main = _OF_PROGRAMS if ran_program(frame) else _OF_WORKLOADS
    warned = [
        name
        for name, usual in _WARNINGS.items()
        if name in frame and (frame[name].dropna() != usual).any()
    ]
    return [
        *(name for name in others if name not in fixed),
        *(name for name in main if name in frame and frame[name].notna().any()),
        *(name for name in CONDITIONS if name in frame and frame[name].nunique(dropna=False) > 1),
        *warned,
    ]


def _is_result(name: str) -> bool:
    base = name.removesuffix("_low").removesuffix("_high")
    return bool({name, base} & {*METRICS, *_OF_PROGRAMS, *_WARNINGS, TRIAL_FILE}) or bool(
        extra_metric(base)
    )


def _trial_html(trial: "pd.Series[Any]") -> str | None:
    """All that a trial has, in columns, where pandas would show the first and last five."""
    if not _is_ours(trial.index) or len(trial) <= (pd.get_option("display.max_rows") or len(trial)):
        return None
    entries = {name: _text(value) for name, value in trial.dropna().items()}
    return _html(entries=entries, note="Null entries are not shown.")


def _profile_html(tables: dict[Any, Any]) -> str | None:
    if not all(isinstance(t, pd.DataFrame) and t.attrs.get(_OF_PROFILE) for t in tables.values()):
        return None
    frames = {
        name: _pandas_html(table, _PROFILE_ROWS, show_dimensions="truncate")
        for name, table in tables.items()
    }
    return _html(frames=frames) if frames else None


def _pandas_html(frame: pd.DataFrame, most_rows: int, **options: Any) -> str:
    return str(frame.to_html(max_rows=most_rows, float_format=round_for_reading, **options))


def _is_ours(names: "pd.Index[Any]") -> bool:
    return names.is_unique and set(names) >= _SIGNATURE


def _text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value))
    if pd.isna(value) is True:
        return ""
    return round_for_reading(value) if isinstance(value, float) else str(value)
