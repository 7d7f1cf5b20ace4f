"""What must be measured before a job can run: the costs of blocking, and a trace's capacity."""

import hashlib
import json
import statistics
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from headrace._files import cache_folder, write_atomically
from headrace._machine.facts import build_facts, machine_facts
from headrace._run.trial.conditions import Conditions
from headrace._run.trial.job import Job
from headrace._run.trial.outcome import Outcome, alone, failed, run_job, say_waiting
from headrace._run.trial.seals import is_intact, seal
from headrace._run.trial.turns import TurnGroup, takes_turns
from headrace._run.trial.watcher import UNWATCHED
from headrace._run.trial.worker_process import call_worker
from headrace._schema.identity import Identity
from headrace._schema.keys.environment import variables_of
from headrace._schema.keys.turns import TURN
from headrace._schema.malloc_settings import malloc_settings
from headrace._schema.parts import is_key_of, with_trait
from headrace._schema.queues import POLLING
from headrace._schema.values import Point

_COSTS_TIMEOUT_S = 120
_CAPACITY_TRIALS = 3
_CAPACITY_TRIAL_S = 0.3
_CAPACITY_SEARCHES = 2
_CAPACITY_SEARCH = {"sustainable": True, "duration": 0.1}
_PEAK = "trace_peak_per_s"
# Points that differ only in these, and in the keys of wait policies, are offered the same rates.
_SERIES_KEYS = ("variant", "wait", "timeline", "timeout")


class _CalibrationError(Exception):
    pass


class CalibratedRunner:
    """Runs the jobs of one sweep, each capacity being measured once for all of them."""

    def __init__(
        self, when_busy: Callable[[], None] = say_waiting, conditions: Conditions | None = None
    ) -> None:
        self._when_busy = when_busy
        self._conditions = conditions or Conditions()
        self._peaks: dict[object, float] = {}
        self._peak_bytes: dict[Identity, int] = {}

    def recall(self, point: Point, columns: Mapping[str, Any]) -> None:
        """Take the peak of a stored trial, so that a resumed sweep offers the same rates."""
        if columns.get(_PEAK) and not self._conditions.unlike(columns, variables_of(point)):
            self._peaks.setdefault(_without_series(point), columns[_PEAK])

    def run(self, job: Job, repeat: int) -> Outcome:
        if isinstance(job.point.get(TURN.name), float) and takes_turns(job):
            with self.turn_group(seed=0) as group:
                group.add(job, repeat)
                return group.finish()[0]
        return self._conditions.added_to(self._run(job, repeat), job)

    def turn_group(self, seed: int) -> TurnGroup:
        return TurnGroup(seed, self._conditions, self._peak_bytes, self._when_busy)

    def _run(self, job: Job, repeat: int) -> Outcome:
        if job.obstacle:
            return run_job(job, repeat)
        settings, peak = dict(job.settings), None
        try:
            if (
                settings.get("wait") in with_trait("wait", "managed")
                and not job.obstacle_to_manager
            ):
                settings |= self._blocking_costs(job)
            if "trace.rates" in settings:
                peak = self._peak(job)
                settings["trace.rates"] = [peak * rate for rate in settings["trace.rates"]]
        except _CalibrationError as error:
            return failed(repeat, str(error))
        outcome = run_job(replace(job, settings=settings), repeat, self._when_busy)
        return replace(outcome, columns=outcome.columns | {_PEAK: peak})

    def _peak(self, job: Job) -> float:
        peak = job.point["trace.peak"]
        if isinstance(peak, int | float):
            return float(peak)
        group = _without_series(job.point)
        if group not in self._peaks:
            self._peaks[group] = float(str(peak).removesuffix("x")) * self._capacity(job)
        return self._peaks[group]

    def _capacity(self, job: Job) -> float:
        policy = (POLLING | job.point)["trace.capacity_of"]
        settings = {
            name: value
            for name, value in job.settings.items()
            if not (name.startswith(("trace.", "keep_results")) or _is_of_series(name, job.point))
        } | {"wait": policy, "duration": _CAPACITY_TRIAL_S}
        point = {name: value for name, value in job.point.items() if name != "output.path"}
        flat_out = replace(job, point=point, settings=settings, watcher=UNWATCHED)
        rates = []
        for repeat in range(_CAPACITY_TRIALS):
            columns = run_job(flat_out, repeat, self._when_busy).columns
            if columns["status"] != "ok":
                raise _CalibrationError(
                    f"the capacity under wait={policy} could not be measured, so give trace.peak "
                    f"as a rate: {columns['error']}"
                )
            rates.append(columns["throughput_per_s"])
        # A policy that is slower on full channels, as `block` is, sustains more than it takes flat
        # out. A stall can only spoil a search, so the best counts.
        search = replace(flat_out, settings=settings | _CAPACITY_SEARCH)
        sustained = (
            run_job(search, repeat, self._when_busy).columns["sustainable_low_per_s"] or 0
            for repeat in range(_CAPACITY_SEARCHES)
        )
        return float(max(statistics.median(rates), *sustained))

    def _blocking_costs(self, job: Job) -> dict[str, int]:
        request = {name: job.settings[name] for name in ("cpus", "pin")}
        setting = [
            machine_facts(),
            build_facts()["engine_sha256"],
            malloc_settings(job.environment),
        ]
        identity = json.dumps([*setting, request])
        path = cache_folder() / "costs" / f"{hashlib.sha256(identity.encode()).hexdigest()}.json"
        if is_intact(path):
            stored: dict[str, int] = json.loads(path.read_text())
            return stored
        with alone(self._when_busy):
            reply = call_worker(
                "costs",
                request,
                preload="",
                timeout_s=_COSTS_TIMEOUT_S,
                environment=job.environment,
            )
        if "failure" in reply:
            raise _CalibrationError(f"the costs of blocking were not measured: {reply['failure']}")
        with suppress(OSError):  # Without a cache they are measured for each trial.
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, json.dumps(reply))
            seal(path)
        return reply


def _without_series(point: Point) -> frozenset[tuple[str, object]]:
    return frozenset(
        item
        for item in point.items()
        if item[0] not in ("repeats", "retries") and not _is_of_series(item[0], point)
    )


def _is_of_series(name: str, point: Point) -> bool:
    return name.partition(".")[0] in _SERIES_KEYS or is_key_of(name, "wait", point)
