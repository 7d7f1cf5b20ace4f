"""What a key is when nothing sets it: the harness's default, under those that parts declare."""

import functools
from collections.abc import Iterator, Mapping
from typing import Any

import yaml

from headrace._files import packaged
from headrace._schema.parts import APPLICATION_FILES, Part, is_source, parts_of, selectable_parts

# The workload that runs a user's kernel. No one selects it by this name.
KERNEL = "kernel"


def flatten(nested: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield the leaves of nested mappings under dotted names."""
    for name, value in nested.items():
        if isinstance(value, Mapping) and value:
            yield from flatten(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def workload_names() -> list[str]:
    return sorted(parts_of("workload").keys() - {KERNEL})


def workload_part(workload: object) -> Part:
    if file := APPLICATION_FILES.get(str(workload)):
        return file.part
    return parts_of("workload")[KERNEL if is_source(workload) else str(workload)]


@functools.cache
def _common_defaults() -> dict[str, Any]:
    declared = {name: value for part in selectable_parts() for name, value in part.defaults.items()}
    config = yaml.safe_load((packaged("configs") / "config.yaml").read_bytes())
    return declared | dict(flatten(config))


def raw_defaults(workload: str | None) -> dict[str, Any]:
    """Return the defaults of `workload`, or of the default one, as a user would type them."""
    chosen = workload or _common_defaults()["workload"]
    own = {
        name: None if value == "null" else value
        for name, value in workload_part(chosen).defaults.items()
    }
    return _common_defaults() | own | {"workload": chosen}
