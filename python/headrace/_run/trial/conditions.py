"""What a trial runs under, beyond its keys. Trials that differ in it are never pooled."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from headrace._machine.facts import label_in_run, machine_facts, machine_label
from headrace._run.trial.job import Job
from headrace._run.trial.outcome import Outcome
from headrace._schema.malloc_settings import malloc_settings
from headrace._store.manifest import DAMAGE


class Conditions:
    """Those of this machine and this shell. `began_on` has the facts that a run stored."""

    def __init__(self, began_on: Mapping[str, Any] | None = None) -> None:
        now = machine_facts()
        try:
            self._machine = label_in_run(began_on or now, now)
        except DAMAGE:
            self._machine = machine_label(now)

    def of(self, variables: Mapping[str, str]) -> dict[str, Any]:
        """Return the result columns of a trial that sets these variables of its own."""
        return {"machine": self._machine, "malloc_settings": malloc_settings(variables)}

    def unlike(self, columns: Mapping[str, Any], variables: Mapping[str, str]) -> list[str]:
        """Name those in which a stored trial differs from one that would run now."""
        return [name for name, now in self.of(variables).items() if columns.get(name) != now]

    def added_to(self, outcome: Outcome, job: Job) -> Outcome:
        return replace(outcome, columns=outcome.columns | self.of(job.environment))
