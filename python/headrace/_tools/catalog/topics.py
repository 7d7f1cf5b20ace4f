"""The tables behind `headrace list`."""

from collections.abc import Callable, Mapping

from headrace._errors import InputError
from headrace._messages import did_you_mean, spell
from headrace._schema.allocators import MALLOCS, message_carriers
from headrace._schema.defaults import raw_defaults, workload_names
from headrace._schema.experiment_file import load_experiment, shipped_experiments
from headrace._schema.key import Key
from headrace._schema.keys import KEYS, find_key, key_names
from headrace._schema.keys.kernels import PARAMS
from headrace._schema.keys.programs import PROGRAM_GROUPS
from headrace._schema.keys.slurm import PREFIX, SLURM_KEYS
from headrace._schema.metrics import METRICS
from headrace._schema.parts import parts_of
from headrace._schema.values import Choice, Count, CountOrTime, ExactTime, Number, Seconds, flag

Rows = list[dict[str, str]]


def _described(descriptions: Mapping[str, str]) -> Rows:
    return [{"name": name, "description": text} for name, text in descriptions.items()]


def _choices(name: str) -> Rows:
    choice = KEYS[name].read
    assert isinstance(choice, Choice)
    return _described(choice.options())


def _allocators() -> Rows:
    tops = {name: parts_of("allocator")[name].description for name in message_carriers()}
    return _described(tops | {name: malloc.help for name, malloc in MALLOCS.items()})


def _accepted(key: Key) -> str:
    match key.read:
        case Choice(options):
            return ", ".join(options())
        case Count(least, most) | Number(least, most):
            return f"{least:,} to {most:,}"
        case Seconds():
            return "a time"
        case ExactTime(least_time, most_time):
            return f"{least_time} to {most_time}"
        case CountOrTime():
            return "a count or a time"
    return "true, false" if key.read is flag else ""


def _spelt_defaults(workload: str | None) -> dict[str, str]:
    return {name: spell(value) for name, value in raw_defaults(workload).items()}


def _workloads() -> Rows:
    usual = _spelt_defaults(None).items()
    rows = _choices("workload")
    for row in rows:
        own = _spelt_defaults(row["name"])
        changed = [name for name in KEYS if name in own and (name, own[name]) not in usual]
        row["defaults"] = " ".join(f"{name}={own[name]}" for name in changed if name != "workload")
    return rows


def _keys() -> Rows:
    defaults: dict[str, str] = {}
    for workload in (*workload_names(), "own.cpp", None):  # The default workload has the last word.
        defaults |= _spelt_defaults(workload)
    rows = [
        {
            "name": name,
            "default": defaults.get(name, ""),
            "values": _accepted(key),
            "applies": key.applies.text,
            "description": key.help,
        }
        for name, key in (
            (name, find_key(name)) for name in key_names([f"{PARAMS}NAME", "env.NAME"])
        )
    ]
    others = [
        (f"{group}.NAME", "to exec and profile", text) for group, text in PROGRAM_GROUPS.items()
    ]
    others += [(PREFIX + name, "with --slurm", text) for name, text in SLURM_KEYS.items()]
    return rows + [
        {"name": name, "default": "", "values": "", "applies": applies, "description": text}
        for name, applies, text in others
    ]


def _metrics() -> Rows:
    return [
        {"name": name, "unit": metric.unit, "description": metric.help}
        for name, metric in METRICS.items()
    ]


def _experiments() -> Rows:
    return _described({name: load_experiment(name).description for name in shipped_experiments()})


_TOPICS: dict[str, Callable[[], Rows]] = {
    "workloads": _workloads,
    "patterns": lambda: _choices("pattern"),
    "allocators": _allocators,
    "waits": lambda: _choices("wait"),
    "queues": lambda: _choices("channel.queue"),
    "keys": _keys,
    "metrics": _metrics,
    "experiments": _experiments,
}


def rows_of(topic: str | None) -> Rows:
    if topic is None:
        return [
            {"topic": name, "names": ", ".join(row["name"] for row in rows())}
            for name, rows in _TOPICS.items()
        ]
    if topic not in _TOPICS:
        raise InputError(
            f"There is no list of {topic!r}.{did_you_mean(str(topic), _TOPICS)} Choose from "
            f"{', '.join(_TOPICS)}."
        )
    return _TOPICS[topic]()
