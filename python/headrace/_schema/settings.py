"""From a point to the settings that the engine takes, and what the engine makes of them."""

from dataclasses import dataclass
from typing import Any

from headrace import _core
from headrace._errors import InputError
from headrace._schema.allocators import split_allocator
from headrace._schema.defaults import workload_part
from headrace._schema.inputs import places_among_values
from headrace._schema.keys import KEYS
from headrace._schema.parts import APPLICATION_FILES, is_key_of, selected
from headrace._schema.values import Point, column_names, columns, cpu_numbers, cpu_set, word
from headrace._schema.windows import MEASURES, by_time, magnitude
from headrace._schema.workloads import is_application, traits_of


@dataclass(frozen=True)
class Shape:
    """The thread graph of a point, or why the point can have none."""

    threads: int = 0
    channels: int = 0
    plan: str = ""
    sends_words: bool = False  # A queue then holds the tuples themselves.
    obstacle_to_manager: str = ""
    unsupported: str | None = None
    # What the workload's own keys ask for: a bound on its tuples, and its slowest set-up.
    fixed_tuples: float = 0
    set_up_s: float = 0


def engine_settings(point: Point) -> dict[str, Any]:
    """Event time is in nanoseconds here, as generated input has it."""
    settings: dict[str, Any] = {
        name: value
        for name, value in point.items()
        if value is not None
        and name in KEYS
        and KEYS[name].for_engine
        and not _is_idle(name, point)
    }
    if file := APPLICATION_FILES.get(str(point["workload"])):
        own = (key for key in file.part.keys if key.name in point)
        settings |= {key.name: key.read(word(point[key.name])) for key in own}
    else:
        settings["workload"] = workload_part(point["workload"]).name
    if is_application(point):
        settings["application.reads_file"] = "input.path" in point
        settings["application.saves"] = "input.save_to" in point
    if "window.length" in point:
        settings["window.by_time"] = by_time(point)
    for name in settings.keys() & {*MEASURES, "time_step"}:
        settings[name] = magnitude(settings[name])
    if isinstance(settings.get("aggregate"), tuple):
        settings["aggregate"] = ",".join(settings["aggregate"])
    for name in settings:
        if KEYS.get(name) and KEYS[name].read is columns:
            settings[name] = places_among_values(point, name)
    settings["allocator"] = split_allocator(settings["allocator"])[0]
    settings["cpus"] = cpus_of(point)
    rate = settings.pop("rate", "max")
    if rate == "sustainable":
        settings["sustainable"] = True
    elif rate == "trace":
        # Any trace gives the same threads. A job has the real one.
        settings |= {"trace.ends": [1.0], "trace.rates": [1.0]}
    elif not isinstance(rate, str):
        settings["rate"] = float(rate)
    if (setting := traits_of(point).value_columns_setting) and "input.values" in point:
        settings[setting] = len(column_names(point["input.values"]))
    return settings


def _is_idle(name: str, point: Point) -> bool:
    """A point keeps the keys of an external_allocator that turned out not to apply to it."""
    allocator = name.partition(".")[0]
    return is_key_of(name, "allocator", point) and allocator not in selected(point).values()


def shape_of(settings: dict[str, Any]) -> Shape:
    file = APPLICATION_FILES.get(settings["workload"])
    try:
        described = file.describe(settings) if file else _core.describe_trial(settings)
    except _core.Unsupported as error:
        return Shape(unsupported=str(error))
    except ValueError as error:
        raise InputError(str(error)) from None
    return Shape(**described)


def cpus_of(point: Point) -> list[int]:
    allowed = _core.allowed_cpus()
    if point.get("cpus") is None:
        return allowed
    cpus = cpu_numbers(point["cpus"])
    if forbidden := sorted(set(cpus) - set(allowed)):
        raise InputError(
            f"cpus={point['cpus']} includes {cpu_set(forbidden)}, which this process may not use. "
            f"Choose from {cpu_set(allowed)}."
        )
    return cpus
