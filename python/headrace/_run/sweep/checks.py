"""What is refused or warned about before the first trial, and after the last."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any, cast

from headrace import _core
from headrace._errors import InputError
from headrace._files import user_path
from headrace._machine.facts import build_facts, machine_facts
from headrace._messages import counted, printable, warn
from headrace._run.sweep.schedule import Run
from headrace._run.trial.conditions import Conditions
from headrace._run.trial.job import Job
from headrace._schema.allocators import MALLOCS, SYSTEM_MALLOC, split_allocator
from headrace._schema.inputs import WRITTEN
from headrace._schema.keys.retries import retries_of
from headrace._schema.malloc_settings import malloc_tuned_by
from headrace._schema.marks import DOUBTS, OVERSUBSCRIBED
from headrace._schema.programs import is_program
from headrace._schema.values import Point
from headrace._store.manifest import Manifest, read_manifest
from headrace._store.trials import engine_column

_LARGEST_SMALL_BATCH = 16
_LONGEST_QUIET_REPLAY_S = 60
_FEWEST_MANAGED_INTERVALS = 5
_SHORTEST_MANAGED_INTERVAL_S = 0.01


def check_output(points: Sequence[Point], trials: int) -> None:
    for point in points:
        for name in WRITTEN:
            if name in point and trials > 1:
                raise InputError(
                    f"{name}={point[name]} would be overwritten by each of {trials:,} trials. Use "
                    "`headrace run`, or sweep one point with repeats=1."
                )
        if "input.save_to" in point:
            from headrace._run.trial.output import check_folder

            check_folder(str(point["input.save_to"]))
        if "output.path" not in point:
            continue
        from headrace._io.tables.writer import check_destination

        path = str(point["output.path"])
        check_destination(path)
        source = point.get("input.path")
        if source and user_path(path).resolve() == user_path(str(source)).resolve():
            raise InputError(f"output.path={path} is the input itself. Choose another name.")


def check_jobs(jobs: Sequence[Job]) -> None:
    obstacles = Counter(job.obstacle for job in jobs if job.obstacle)
    runnable = [job for job in jobs if not job.obstacle]
    if not runnable:
        raise InputError(f"Nothing can run: {'; '.join(reason for _, reason in obstacles)}")
    for (status, reason), points in obstacles.items():
        warn(f"{counted(points, 'point')} will be {status}: {reason}")
    retries_of(runnable[0].point)
    _warn_of_unused_variables(runnable)
    _warn_of_oversubscription(runnable)
    _warn_of_large_batches(runnable)
    _warn_of_long_replays(runnable)
    _warn_of_idle_managers(runnable)


def _warn_of_unused_variables(jobs: Sequence[Job]) -> None:
    mallocs = {split_allocator(str(job.point["allocator"]))[1] for job in jobs}
    if is_program(jobs[0].point) or mallocs - MALLOCS.keys():  # Any malloc may be built in.
        return
    for name in dict.fromkeys(name for job in jobs for name in job.environment):
        # Some of glibc's variables tune more than its malloc.
        if (malloc := malloc_tuned_by(name)) not in (None, SYSTEM_MALLOC, *mallocs):
            warn(f"env.{name} tunes {malloc}, which no point uses. Give allocator={malloc}.")


def _warn_of_oversubscription(jobs: Sequence[Job]) -> None:
    loads = [(job.threads, _core.usable_cores(job.settings["cpus"])) for job in jobs]
    if crowded := [(threads, cores) for threads, cores in loads if threads > cores]:
        threads, cores = max(crowded)
        subject = "This point is" if len(jobs) == 1 else f"{len(crowded)} of {len(jobs)} points are"
        warn(
            f"{subject} oversubscribed, with up to {threads} threads on {counted(cores, 'core')}, "
            "so the scheduler is measured too."
        )


def _warn_of_large_batches(jobs: Sequence[Job]) -> None:
    # A plan without channels changes the allocator's name, which is not a comparison.
    allocators = {job.point["allocator"] for job in jobs if "wait" in job.point}
    allocators = allocators or {job.point["allocator"] for job in jobs}
    if len(allocators) > 1:
        _warn_if_batches_are_large("allocator", jobs)
    multicasting = [job for job in jobs if "ownership" in job.point]
    if len({job.point["ownership"] for job in multicasting}) > 1:
        _warn_if_batches_are_large("ownership", multicasting)


def _warn_if_batches_are_large(key: str, jobs: Sequence[Job]) -> None:
    if (batch := min(job.settings.get("batch", 1) for job in jobs)) > _LARGEST_SMALL_BATCH:
        warn(
            f"{key} is swept with batch={batch}, but it acts once per batch, so expect little "
            "difference. Set batch=1 to compare its values."
        )


def _warn_of_long_replays(jobs: Sequence[Job]) -> None:
    longest = max(jobs, key=lambda job: job.replay_s or 0)
    if longest.replay_s and longest.replay_s > _LONGEST_QUIET_REPLAY_S:
        subject = "The replay" if len(jobs) == 1 else "Each trial of the longest replay"
        length = timedelta(seconds=round(min(longest.replay_s, timedelta.max.days * 86_400)))
        warn(
            f"{subject} will take {length} at speedup={longest.point['speedup']:g}. To shorten it, "
            "raise speedup or set duration."
        )


def _warn_of_idle_managers(jobs: Sequence[Job]) -> None:
    if off := [job for job in jobs if job.obstacle_to_manager]:
        warn(
            f"wait={off[-1].point['wait']} turns its manager off at {counted(len(off), 'point')}, "
            f"whose channels stay blocking: {off[-1].obstacle_to_manager}."
        )


def _warn_of_few_intervals(trials: Sequence[tuple[Point, Mapping[str, Any]]]) -> None:
    for point, columns in trials:
        key = f"{point.get('wait')}.interval"
        interval = cast(float, point.get(key, _SHORTEST_MANAGED_INTERVAL_S))
        if columns["manager"] == "on" and columns["wall_s"] < _FEWEST_MANAGED_INTERVALS * interval:
            warn(
                f"A managed trial of {columns['wall_s']:.3g} s is shorter than "
                f"{_FEWEST_MANAGED_INTERVALS} intervals of {interval:g} s, so much of it shows "
                "blocking channels. Make it longer"
                f"{f', or leave {key} out' * (key in point)}."
            )
            return


def warn_of_results(trials: Sequence[tuple[Point, Mapping[str, Any]]]) -> None:
    """`trials` has the point and the columns of each trial that was just run."""
    for doubt in DOUBTS:
        count = sum(doubt.is_on(columns) for _, columns in trials)
        if count and doubt is not OVERSUBSCRIBED:  # That was said before the first trial.
            where = "this trial" if len(trials) == 1 else f"{count:,} of {len(trials):,} trials"
            warn(f"{doubt.word.capitalize()}. {doubt.explanation.format(f'in {where}')}")
    _warn_of_late_tuples(trials)
    _warn_of_unchecked_results([columns for _, columns in trials])
    _warn_of_few_intervals(trials)


def _warn_of_unchecked_results(trials: Sequence[Mapping[str, Any]]) -> None:
    unverified = {each["checked_against"] for each in trials if not each["verified"]}
    for checked in sorted(unverified - {None}):
        warn(
            f"Results were checked against {printable(checked)}. Give the application a reference."
        )
    if any(
        0 < (each["checked_tuples"] or 0) < (each["warmup_tuples"] or 0) + (each["tuples_in"] or 0)
        for each in trials
    ):
        warn("The check ran out of time after checked_tuples. To check more, raise check.budget.")


def _warn_of_late_tuples(trials: Sequence[tuple[Point, Mapping[str, Any]]]) -> None:
    if late := [columns["late_tuples"] for _, columns in trials if columns["late_tuples"]]:
        subject = "The trial" if len(trials) == 1 else counted(len(late), "trial")
        remedy = "Raise window.lateness, or leave it out to drop none."
        if any(columns["late_tuples"] and columns["checked_against"] for _, columns in trials):
            remedy = "Raise the lateness in the application's graph."
        warn(
            f"{subject} dropped {'up to ' * (len(set(late)) > 1)}"
            f"{counted(max(late), 'late tuple')}. {remedy}"
        )


def warn_of_changes(manifest: Manifest) -> None:
    clean = "exec it" if is_program(manifest.points[0]) else "sweep its experiment.yaml"
    for subject, then, now in (
        ("build", manifest.build, build_facts()),
        ("machine", manifest.machine, machine_facts()),
    ):
        if changed := _changed(then, now):
            warn(
                f"The {subject} has changed since this run began ({', '.join(changed)}), so new "
                "trials may not be comparable with the old. For a clean run, "
                f"{clean} into a new folder."
            )


def check_conditions(run: Run, *, is_answer: bool) -> None:
    """`is_answer`: the stored trials would stand for a measurement that was asked for just now."""
    conditions = Conditions(read_manifest(run.folder).machine)
    engine = build_facts()["engine_sha256"]
    current = [
        conditions.of(job.environment) | engine_column(engine, job.point) for job in run.jobs
    ]
    unlike = {
        name: (trial.columns[name], now)
        for slot, attempts in run.stored.items()
        for trial in attempts.values()
        for name, now in current[slot.point].items()
        if trial.columns.get(name, now) != now  # Older runs do not know their malloc settings.
    }
    for name, (then, now) in unlike.items():
        seen = printable(
            f"{run.folder} has trials whose {name} is {then or 'default'}, but now it is "
            f"{now or 'default'}"
        )
        if is_answer and name == "malloc_settings":
            raise InputError(f"{seen}. Choose another folder, or see the old trials with `show`.")
        warn(f"{seen}. Trials that differ in it are kept apart.")


def _changed(then: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
    return [name for name in then if then[name] not in (None, now.get(name, then[name]))]
