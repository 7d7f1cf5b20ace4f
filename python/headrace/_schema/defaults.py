"""The defaults in configs/, which Hydra composes. Nothing that a user typed passes through it."""

import functools
from collections.abc import Iterator, Mapping
from typing import Any

from headrace._files import packaged
from headrace._schema.parts import selectable_parts

KERNEL_SUFFIXES = (".cpp", ".cc", ".cxx")


def is_kernel(workload: object) -> bool:
    return str(workload).lower().endswith(KERNEL_SUFFIXES)


def flatten(nested: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield the leaves of nested mappings under dotted names."""
    for name, value in nested.items():
        if isinstance(value, Mapping) and value:
            yield from flatten(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


@functools.cache
def workload_names() -> list[str]:
    return sorted(path.stem for path in (packaged("configs") / "workload").glob("[!_]*.yaml"))


@functools.cache
def _compose(workload: str | None) -> dict[str, Any]:
    from hydra import compose, initialize_config_dir
    from hydra.core.global_hydra import GlobalHydra
    from omegaconf import OmegaConf

    # The caller may be a Hydra application, and Hydra's contexts do not nest.
    callers_hydra = GlobalHydra.instance().hydra
    GlobalHydra.instance().clear()
    try:
        with initialize_config_dir(str(packaged("configs")), version_base="1.3"):
            overrides = [f"workload={workload}"] if workload else []
            config = compose("config", overrides, return_hydra_config=True)
    finally:
        GlobalHydra.instance().hydra = callers_hydra
    tree = OmegaConf.to_container(config)
    assert isinstance(tree, dict)
    chosen = tree.pop("hydra")["runtime"]["choices"]["workload"]
    traits = tree.pop("traits", {})
    declared = {name: value for part in selectable_parts() for name, value in part.defaults.items()}
    return {"workload": chosen, "traits": traits, **declared, **dict(flatten(tree))}


def _config_of(workload: str | None) -> dict[str, Any]:
    if is_kernel(workload):
        return _compose("_kernel") | {"workload": workload}
    default = _compose(None)
    return default if workload in (None, default["workload"]) else _compose(workload)


def workloads() -> dict[str, str]:
    """Return each workload's description by its name."""
    return {name: _config_of(name)["description"] for name in workload_names()}


def raw_defaults(workload: str | None = None) -> dict[str, Any]:
    """Return the defaults of `workload`, or of the default one, as configs/ spells them."""
    config = _config_of(workload)
    return {name: value for name, value in config.items() if name not in ("description", "traits")}


def raw_traits(workload: str) -> dict[str, Any]:
    return dict(_config_of(workload)["traits"])
