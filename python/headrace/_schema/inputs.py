"""A point's input, generated or a file: which keys make a difference to it, and what it needs."""

from headrace._errors import InputError
from headrace._messages import counted, did_you_mean, spell
from headrace._schema.key import Scope
from headrace._schema.values import Point, column_names
from headrace._schema.windows import by_time
from headrace._schema.workloads import is_application, traits_of, workloads_with

# The keys that name what a trial writes.
WRITTEN = ("output.path", "input.save_to")


def reads_file(point: Point) -> bool:
    return "input.path" in point


def _reads_table(point: Point) -> bool:
    return reads_file(point) and not traits_of(point).reads_lines


def writes_stream(point: Point) -> bool:
    return is_application(point) and any(name in point for name in WRITTEN)


def sends_once(point: Point) -> bool:
    """Whether the trial has no warm-up, and ends its input."""
    is_one_pass = writes_stream(point) or (reads_file(point) and "tuples" not in point)
    return is_one_pass and "duration" not in point


def needs_times(point: Point) -> bool:
    return by_time(point) or point["rate"] == "replay" or traits_of(point).always_reads_times


def check_saving(point: Point) -> None:
    if "input.save_to" in point and not is_application(point):
        raise InputError(
            f"input.save_to is for applications, such as nexmark, and workload={point['workload']} "
            "is none. Leave it out."
        )


def check_input(point: Point) -> None:
    if not reads_file(point):
        return
    traits = traits_of(point)
    workload, path = f"workload={point['workload']}", f"input.path={point['input.path']}"
    if not traits.reads_files:
        raise InputError(
            f"{workload} generates its own events, so it cannot read {path}. Leave that out, or "
            "choose another workload."
        )
    if is_application(point):
        if not traits.reads_lines:
            _check_columns_of_application(point)
        return
    if (named := len(column_names(point.get("input.values")))) > traits.most_value_columns:
        most = "one" if traits.most_value_columns == 1 else f"up to {traits.most_value_columns}"
        raise InputError(
            f"input.values={spell(point['input.values'])} names {named} columns, but {workload} "
            f"reads {most}. Name fewer."
        )
    if "input.time" in point or traits.reads_captures:
        return
    if point["rate"] == "replay":
        raise InputError(
            f"rate=replay follows the input's own times, so {path} needs input.time, the column "
            "of times. Give that, or a rate in tuples a second."
        )
    if by_time(point) and not traits.spaces_rows_without_times:
        size = "window.gap" if "window.gap" in point else "window.length"
        raise InputError(
            f"{size}={point[size]} is a time, so {path} needs input.time, the column of times. "
            "Give that, or a count of tuples as window.length."
        )


def places_among_values(point: Point, key: str) -> list[int]:
    """Return where in input.values the columns stand that `key` names."""
    known, names = column_names(point.get("input.values")), column_names(point[key])
    for name in names:
        if name not in known:
            raise InputError(
                f"{key} names {name!r}, which is not in input.values={spell(known)}."
                f"{did_you_mean(name, known)} Name it in both, in the same way."
            )
    return sorted(set(map(known.index, names)))


def _check_columns_of_application(point: Point) -> None:
    traits = traits_of(point)
    wanted = {"input.values": traits.value_columns or 0, "input.texts": traits.text_columns}
    for name, count in (wanted | ({"input.time": 1} if traits.always_reads_times else {})).items():
        named = len(column_names(point.get(name)))
        # The file's reader asks for input.values, and lists the columns.
        if named != count and (named or name != "input.values"):
            raise InputError(
                f"workload={point['workload']} reads {counted(count, 'column')} of "
                f"{point['input.path']} from {name}, which names {named or 'none'}. Name {count}."
            )


def _has_time_column(point: Point) -> bool:
    return _reads_table(point) and "input.time" in point


def _uses_time_column(point: Point) -> bool:
    is_cut = "input.from" in point or "input.to" in point
    return _has_time_column(point) and (needs_times(point) or is_cut)


_TIMED = workloads_with("always_reads_times")
FROM_FILE = Scope("with a table in input.path", _reads_table)
FROM_ANY_TEXT = Scope("with a table or lines of text in input.path", reads_file)
GENERATED_KEYS = Scope(
    "without input.path, to workloads that have a key",
    lambda point: traits_of(point).keyed and not reads_file(point),
)
KEYS_FROM_FILE = Scope(
    "with input.path, to workloads that have a key",
    lambda point: traits_of(point).keyed and _reads_table(point),
)
GENERATED_TIMES = Scope(
    f"to time windows, rate=replay, {_TIMED} and applications that generate times, unless "
    "input.time gives them",
    lambda point: (
        not reads_file(point)
        if is_application(point)
        else needs_times(point) and not _has_time_column(point)
    ),
)
TIMES_FROM_FILE = Scope(
    f"with input.path, to time windows, rate=replay, {_TIMED}, applications that read times, "
    "input.from and input.to",
    _uses_time_column,
)
WITH_TIME_COLUMN = Scope("where input.time does", _uses_time_column)
