"""The private names that tests use, so that a move inside the package changes only this file.

A name belongs here only if `headrace.*`, the command and the stored files cannot reach the case at
a sane cost. Each is imported on first use, so a stale line fails only the tests that need it.
"""

import importlib

_NAMES = {
    # Machines unlike this one, and what only a fault of the harness could send to the engine.
    "_core": "core_kinds counter_names pinning_order probe_counter probe_energy run_trial "
    "sysfs_of_cpus usable_cores window_column window_table",
    "_machine.facts": "label_in_run machine_facts processor",
    "_machine.memory": "free_bytes",
    "_run.trial.prediction": "prediction_of",
    "_tools.tune.rules": "suitable_patterns",
    # Records that the profilers write only now and then.
    "_render.profiles.flame": "flame_boxes",
    "_render.profiles.pictures": "leaders",
    "_run.profilers.heaptrack_file": "HeapRecord _CHUNK_BYTES",
    "_run.profilers.perf_script": "CUT_OFF Sample parse_script",
    "_run.profilers.perf_tables": "allocator_table cores_table functions_table seconds_by_stack "
    "stacks_table",
    "_run.profilers.strace": "parse_calls",
    "_run.profilers.symbols": "Frame is_allocator short_name",
    # Readers and writers, of cells that no window would pass on as they are.
    "_io.tables.reader": "open_table",
    "_io.tables.table": "ColumnRequest",
    "_io.tables.writer": "write_csv",
    "_render.tables.latex": "to_longtable",
    "_render.tables.tabulars": "to_tabulars",
    "_render.tables.model": "Column Table",
    "_schema.read_options": "ReadOptions",
    # Thresholds, which are lowered so that a few rows take the path of millions.
    "_io.tables.text": "BLOCK_BYTES",
    "_io.tables.typed": "CHUNK_ROWS",
    "_windows.blocks": "BLOCK_ROWS",
    "_windows.distinct": "Distinct _FEWEST_ROWS_PER_KEY",
    "_windows.patterns": "_COLUMN_ROWS_PER_THREAD _WORK_FOR_THREADS",
    "_windows.size": "_BYTES_PER_CELL _ENGINE_BYTES_PER_WINDOW _TOO_LITTLE_TO_CHECK",
    # Steps that a test stalls, times, stops at or leaves out.
    "_api.profiles": "write_all",
    "_run.sweep.progress": "Progress monotonic",
    "_run.trial.calibration": "run_job",
    "_tools.tune.search": "_LEAST_PATIENCE_S",
    "_tools.tune.space": "fingerprint_files",
    "_tools.tune.tuner": "run_checked",
    # The flags of every command, and when two points do the same work.
    "_cli": "_app",
    "_schema.identity": "work_of",
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names.split()}


def _home_of(name):
    if name not in _HOMES:
        raise AttributeError(name)
    return importlib.import_module(f"headrace.{_HOMES[name]}")


def __getattr__(name):
    return getattr(_home_of(name), name)


def patch(monkeypatch, **replacements):
    for name, value in replacements.items():
        monkeypatch.setattr(_home_of(name), name, value)


def leave_sweeps_undrawn(monkeypatch):
    from headrace._api.results import show

    monkeypatch.setattr("headrace._cli.sweeps._present", show)


def leave_undrawn(monkeypatch):
    leave_sweeps_undrawn(monkeypatch)
    for module in ("tune.tuner", "explain.explanation"):
        monkeypatch.setattr(
            f"headrace._tools.{module}.save_in_all_formats",
            lambda _, folder, name: [folder / f"{name}.png"],
        )


def give_windows_cores(monkeypatch, count):
    monkeypatch.setattr("headrace._windows.patterns.usable_cores", lambda: count)


def give_turns_memory(monkeypatch, free_bytes):
    monkeypatch.setattr("headrace._run.trial.turns.free_bytes", lambda: free_bytes)


def give_windows_blocks_of(monkeypatch, rows):
    patch(monkeypatch, BLOCK_ROWS=rows)
    monkeypatch.setattr("headrace._windows.size.BLOCK_ROWS", rows)


def tuned_windows(columns, tuning, **query):
    """Return windows and warnings under settings of the engine that `headrace.windows` chooses."""
    from headrace._schema.read_options import ReadOptions
    from headrace._windows.compute import compute
    from headrace._windows.request import Request
    from headrace._windows.sources import table_of

    return compute(table_of(columns, ReadOptions()), Request(**query), tuning)


def capture_is_cut(path, scratch):
    """Parse a capture as a trial's input, without the cache and the trial."""
    from headrace._io.inputs.captures import write_capture
    from headrace._io.inputs.source import Source

    return write_capture(Source.of({"workload": "protocol", "input.path": path}), scratch)["is_cut"]


def _experiment_of(arguments):
    from headrace._schema.experiment import Experiment
    from headrace._schema.overrides import parse_arguments

    return Experiment(axes=parse_arguments(arguments))


def job_of(*arguments):
    """What a trial would be given: its `settings`, `columns` and `timeout_s`."""
    from headrace._run.sweep.request import check_sweep

    return check_sweep(_experiment_of(arguments), None).jobs[0]


def on_each_trial(monkeypatch, changes):
    """Trials are real. `changes(point)` gives columns that replace theirs."""
    from headrace._run.trial.conditions import Conditions

    added_to = Conditions.added_to

    def changed(conditions, outcome, job):
        outcome = added_to(conditions, outcome, job)
        outcome.columns.update(changes(job.point))
        return outcome

    monkeypatch.setattr(Conditions, "added_to", changed)


def search_a_model(monkeypatch, speed_of, *arguments, trials, machine=lambda: 1):
    """Return the size of `tune`'s space and the best `speed_of(point, threads)` that it finds.

    `machine()` is a factor on all the speeds that are measured side by side.
    """
    import math
    import time

    from headrace._run.trial.outcome import columns_of
    from headrace._store.trials import Trial
    from headrace._tools.tune.aim import aim_for
    from headrace._tools.tune.search import Search
    from headrace._tools.tune.space import Space

    def modelled(job, repeat, factor):
        columns = {"throughput_per_s": factor * speed_of(job.point, job.threads), "wall_s": 0.2}
        return Trial("", "", job.point, columns_of(repeat, "ok", None, columns), {})

    def in_turns(wanted, *_, **__):
        factor = machine()
        return {name: modelled(*each, factor) for name, each in wanted.items()}

    search_module = "headrace._tools.tune.search"
    monkeypatch.setattr(f"{search_module}.take_turns", in_turns)
    monkeypatch.setattr(
        f"{search_module}.run_trial", lambda job, at, _: modelled(job, at, machine())
    )
    space, end = Space(_experiment_of(arguments)), time.monotonic() + 3600
    search = Search(space, aim_for(None, [], space.first_job.point), end)
    while sum(map(len, search.trials.values())) < trials and search.step(end):
        pass
    best = search.working[0].job
    return math.prod(map(len, space.dimensions.values())), speed_of(best.point, best.threads)


def interval_of_product(samples, powers):
    """As a claim takes it, of unpaired trials."""
    import numpy as np

    from headrace._stats.ratios import product_of
    from headrace._stats.samples import Sample

    samples = [Sample(each, [None] * len(each), np.zeros(len(each))) for each in samples]
    ratio = product_of(list(zip(samples, powers, strict=True)))
    return ratio.low, ratio.high


def planned_figure(name, scale, cores, with_jvm=False):
    """A figure that ships, as it would run on a machine of that many cores."""
    from headrace._schema.experiment_file import shipped_figures
    from headrace._store.figure_index import Request
    from headrace._tools.figures.figure import check_figure, read_figure

    request = Request(name, [], scale, with_jvm=with_jvm, cores=cores)
    return check_figure(read_figure(name, shipped_figures()[name], request), None)


def _chart_of(trials, entry):
    from headrace._render.plots.arrangement import build_chart
    from headrace._schema.plot_spec import read_spec

    return build_chart(trials, read_spec(entry))


def data_of(trials, **entry):
    """What the CSV file of a figure with this plot holds, without the second that drawing takes."""
    from headrace._render.plots.data import plotted_data

    return plotted_data([_chart_of(trials, entry)])


def figure_of(trials, *entries):
    """The Matplotlib figure of plots that only an experiment's file can ask for."""
    from headrace._render.plots.figure import draw_charts

    return draw_charts([_chart_of(trials, entry) for entry in entries], None)


def fit_in_memory(monkeypatch, most):
    """Let a group in turns hold only so many trials."""
    from headrace._run.trial.turns import TurnGroup

    add = TurnGroup.add
    monkeypatch.setattr(
        TurnGroup, "add", lambda group, *trial: len(group._members) < most and add(group, *trial)
    )


def model_trials(monkeypatch, results, clock):
    """No whole trial runs: `results(point, repeat)` gives its columns. Budgets go by `clock`."""
    from headrace._run.trial.calibration import CalibratedRunner
    from headrace._run.trial.outcome import Outcome, columns_of

    def modelled(_, job, repeat):
        return Outcome(columns_of(repeat, "ok", None, {}) | results(job.point, repeat))

    monkeypatch.setattr(CalibratedRunner, "run", modelled)
    monkeypatch.setattr("headrace._run.sweep.goal.monotonic", clock)
