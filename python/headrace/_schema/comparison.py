"""What a comparison is asked, by flags or by an experiment's `compare:`."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

from headrace._errors import InputError
from headrace._messages import suggest
from headrace._schema.columns import refuse_as_gate


@dataclass(frozen=True)
class Question:
    by: str | None = None
    baseline: object = None
    metric: str | None = None
    fail_beyond: float | None = None

    @property
    def section(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}


def read_question(fields: Mapping[str, Any]) -> Question:
    known = asdict(Question())
    for name, value in fields.items():
        if name not in known:
            raise InputError(f"A comparison has no field {name!r}. {suggest(name, known)}")
        if name in ("by", "metric") and not isinstance(value, str | None):
            raise InputError(f"A comparison's {name} is {value!r}. Give one name.")
    if fields.get("fail_beyond") is not None:
        refuse_as_gate(fields.get("metric"))
    return Question(**{**fields, "fail_beyond": _percentage(fields.get("fail_beyond"))})


def _percentage(given: object) -> float | None:
    if given is None:
        return None
    with suppress(ValueError):
        if 0 <= (percent := float(str(given).removesuffix("%"))) < 100:
            return percent
    raise InputError(f"{given!r} is no limit to fail beyond. Give a percentage below 100.")
