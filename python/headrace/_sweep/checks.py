"""What is refused or warned about before the first trial, and after the last."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any, cast

from headrace import _core
from headrace._config.programs import is_program
from headrace._config.values import Point
from headrace._errors import InputError
from headrace._files import user_path
from headrace._machine.facts import build_facts, machine_facts
from headrace._messages import counted, warn
from headrace._results.manifest import Manifest
from headrace._trial.job import Job

_LARGEST_SMALL_BATCH = 16
_LONGEST_QUIET_REPLAY_S = 60
_FEWEST_MANAGED_INTERVALS = 20


def check_output(points: Sequence[Point], trials: int) -> None:
    for point in points:
        if "output.path" not in point:
            continue
        from headrace._tables import check_destination

        path = str(point["output.path"])
        if trials > 1:
            raise InputError(
                f"output.path={path} would be overwritten by each of {trials:,} trials. Use "
                "`headrace run`, or sweep one point with repeats=1."
            )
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
    _warn_of_oversubscription(runnable)
    _warn_of_large_batches(runnable)
    _warn_of_long_replays(runnable)
    _warn_of_idle_managers([job for job in runnable if job.point.get("wait") == "managed"])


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
            f"wait=managed turns its manager off at {counted(len(off), 'point')}, whose channels "
            f"stay blocking: {off[-1].obstacle_to_manager}."
        )
    timed = [job for job in jobs if not job.obstacle_to_manager and "duration" in job.point]
    _warn_of_few_intervals([(job.settings["duration"], job.point) for job in timed])


def _warn_of_few_intervals(trials: Sequence[tuple[float, Point]]) -> None:
    """`trials` are managed, and each has its length in seconds."""
    for seconds, point in sorted(trials, key=lambda trial: trial[0]):
        interval = cast(float, point["managed.interval"])
        if seconds < _FEWEST_MANAGED_INTERVALS * interval * (1 - 1e-9):
            warn(
                f"A managed trial of {seconds:.3g} s is shorter than {_FEWEST_MANAGED_INTERVALS} "
                f"of its intervals of {interval:g} s, so it mostly shows blocking channels. Make "
                "it longer, or lower managed.interval."
            )
            return


def warn_of_results(trials: Sequence[tuple[Point, Mapping[str, Any]]]) -> None:
    """`trials` has the point and the columns of each trial that was just run."""
    _warn_of_late_tuples([columns["late_tuples"] for _, columns in trials])
    _warn_of_few_intervals(
        [
            (columns["wall_s"], point)
            for point, columns in trials
            if columns["manager"] == "on" and "duration" not in point
        ]
    )


def _warn_of_late_tuples(counts: Sequence[int | None]) -> None:
    if late := [count for count in counts if count]:
        subject = "The trial" if len(counts) == 1 else counted(len(late), "trial")
        warn(
            f"{subject} dropped {'up to ' * (len(set(late)) > 1)}"
            f"{counted(max(late), 'late tuple')}. Raise window.lateness, or leave it out to drop "
            "none."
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


def _changed(then: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
    return [name for name in then if now.get(name, then[name]) != then[name]]
