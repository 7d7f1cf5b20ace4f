"""From a setting to its explanation."""

import shlex
import statistics
import textwrap
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import pandas as pd

from headrace._errors import InputError
from headrace._messages import counted, printable
from headrace._render.plots.files import save_in_all_formats
from headrace._render.tables.export import write_csv
from headrace._render.tables.model import Table
from headrace._render.tables.text import to_text
from headrace._run.sweep.request import check_sweep
from headrace._run.sweep.runs import run_checked
from headrace._run.trial.parts import declarations_for
from headrace._schema.experiment import Experiment
from headrace._schema.grid import VARIANT, given_keys
from headrace._schema.keys.prediction import CORES, MOST_CORES
from headrace._schema.metrics import METRICS
from headrace._schema.overrides import spell_axes
from headrace._schema.point import resolve
from headrace._schema.runtimes import NATIVE
from headrace._schema.settings import engine_settings, shape_of
from headrace._schema.values import Point
from headrace._schema.workloads import traits_of
from headrace._stats.units import show_quantity
from headrace._store.trials import Trial, latest_trials
from headrace._tools.explain.advice import advice_for
from headrace._tools.explain.outlook import middle_trial, outlook, serial_limit
from headrace._tools.explain.picture import draw_graph
from headrace._tools.explain.threads import Thread, costliest, in_boxes, label_of, measured_threads

_REPEATS = 3
_WIDTH = 100
_SATURATED = 0.8
_SHARES = ("busy", "working", "waiting", "blocked")


@dataclass(frozen=True)
class Explanation:
    threads: pd.DataFrame
    text: str
    failures: int


def explain_setting(asked: Experiment, out: Path | None) -> Explanation:
    experiment = replace(asked, axes={"repeats": [_REPEATS], **asked.axes}, plots=[], require=[])
    if swept := experiment.swept_keys + [VARIANT] * (len(experiment.variants) > 1):
        raise InputError(f"{swept[0]} has several values, but `explain` takes one setting.")
    declared = declarations_for(experiment)
    ((_, given),) = given_keys(experiment, declared)
    point = resolve(given, declared)
    _check_has_graph(point)
    if CORES not in point:
        own_cores = min(max(shape_of(engine_settings(point)).threads, 1), MOST_CORES)
        experiment = replace(experiment, axes=experiment.axes | {CORES: [own_cores]})
    sweep = check_sweep(experiment, out)
    (job,), completion = sweep.jobs, run_checked(sweep, out)
    stored = list(latest_trials(completion.folder).values())
    trials = [trial for trial in stored if trial.columns["status"] == "ok"]
    if not trials:
        text = printable(f"No trial was ok, so nothing is explained: {stored[0].columns['error']}")
        return Explanation(pd.DataFrame(), text, len(stored))

    threads = measured_threads(job, trials)
    typical = middle_trial(trials)
    limit = serial_limit(job, threads, typical)
    findings = [
        _bottleneck(threads, trials),
        *_other_limits(threads, trials),
        outlook(job, typical, limit),
    ]
    axes = {name: [given[name]] for name in asked.named_keys if name in given}
    title = printable(shlex.join(spell_axes(axes)) or "The default setting")
    picture = draw_graph(threads, title, findings)
    png, *_ = save_in_all_formats(picture, completion.folder, "graph")
    frame = pd.DataFrame(map(asdict, threads))
    frame["bottleneck"] = frame["thread"] == costliest(threads).thread
    write_csv(frame, completion.folder / "graph.csv")
    frame.attrs = {
        **{name: typical.columns[name] for name in METRICS if METRICS[name].group == "prediction"},
        "ceiling_per_s": limit and limit.per_s,
        "workers_at_ceiling": limit and limit.workers,
        "picture": str(png),
    }
    advice = "".join(f"\n  Try {idea}." for idea in advice_for(given, job, threads))
    first, *others = (textwrap.fill(finding, _WIDTH) for finding in findings)
    parts = [_table(threads), first + advice, *others, f"The picture is {png}."]
    return Explanation(frame, "\n\n".join(parts), completion.failures)


def _check_has_graph(point: Point) -> None:
    if traits_of(point).kind == "heap":
        raise InputError(
            f"The threads of workload={point['workload']} have no channels, so there is no graph "
            "to explain. Use `headrace profile --with perf` to see where their time goes."
        )
    if (runtime := point.get("runtime", NATIVE)) != NATIVE:
        raise InputError(f"runtime={runtime} has threads that we cannot read. Leave it out.")


def _median(trials: Sequence[Trial], name: str) -> float:
    return float(statistics.median(trial.columns[name] for trial in trials))


def _spans(numbers: Sequence[int]) -> str:
    ordered = sorted(set(numbers))
    is_run = len(ordered) > 2 and ordered[-1] - ordered[0] == len(ordered) - 1
    if len(ordered) > 8 and not is_run:
        return f"{ordered[0]}, {ordered[1]} ... {ordered[-1]}"
    return f"{ordered[0]}-{ordered[-1]}" if is_run else ", ".join(map(str, ordered))


def _table(threads: Sequence[Thread]) -> str:
    rows = [["thread", "nodes", "sends to", "per tuple", *_SHARES, ""]]
    for box in in_boxes(threads):
        thread = costliest(box)
        receivers = _spans([to for each in box for to in each.sends_to])
        rows.append(
            [
                _spans([each.thread for each in box]),
                label_of(box),
                receivers and f"-> {receivers}",
                show_quantity(thread.cost_ns, "ns"),
                *(f"{getattr(thread, share):.0%}" for share in _SHARES),
                "<- bottleneck" * (thread == costliest(threads)),
            ]
        )
    return to_text(Table.of_rows(rows))


def _bottleneck(threads: Sequence[Thread], trials: Sequence[Trial]) -> str:
    slowest = costliest(threads)
    speed = show_quantity(_median(trials, "throughput_per_s"), "tuples/s")
    return (
        f"Bottleneck: {slowest.nodes} (thread {slowest.thread}), at "
        f"{show_quantity(slowest.cost_ns, 'ns')} for each tuple of the input. Measured throughput: "
        f"{speed}, the median of {counted(len(trials), 'trial')}."
    )


def _other_limits(threads: Sequence[Thread], trials: Sequence[Trial]) -> list[str]:
    if all(trial.columns["kept_up"] for trial in trials):
        return ["The setting keeps up with its rate, so the bottleneck does not limit it yet."]
    columns = trials[0].columns
    are_full = sum(thread.working for thread in threads) > _SATURATED * columns["cores"]
    if columns["oversubscribed"] and are_full and costliest(threads).working < _SATURATED:
        return ["Here the cores are the limit."]
    return []
