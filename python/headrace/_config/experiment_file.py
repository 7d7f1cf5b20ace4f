"""Reading experiments from YAML files."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from headrace._config.defaults import flatten
from headrace._config.experiment import Experiment
from headrace._config.keys import find_key
from headrace._config.overrides import Axes, add_axis, parse_keywords, parse_values
from headrace._config.values import Point
from headrace._errors import InputError
from headrace._files import packaged, user_path
from headrace._messages import did_you_mean

_SECTIONS: dict[str, type] = {
    "extends": str,
    "description": str,
    "set": dict,
    "sweep": dict,
    "variants": dict,
    "plots": list,
}
_SHAPES: dict[type, str] = {str: "text", dict: "a mapping such as {workers: 2}", list: "a list"}


class _TextLoader(yaml.BaseLoader):
    """Leaves every scalar but a bare null as text, so that a column named `007` stays one."""

    def construct_scalar(self, node: Any) -> Any:
        text = super().construct_scalar(node)
        return None if text == "null" and node.style is None else text

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        names = [name.value for name, _ in node.value]
        if len(mapping) < len(names):
            repeated = next(name for name in names if names.count(name) > 1)
            raise yaml.MarkedYAMLError(None, None, f"{repeated} is given twice", node.start_mark)
        return {"null" if name is None else name: value for name, value in mapping.items()}


def shipped_experiments() -> dict[str, Path]:
    return {path.stem: path for path in sorted(packaged("experiments").glob("*.yaml"))}


def load_experiment(name: str | os.PathLike[str]) -> Experiment:
    """Load a shipped experiment by its name, or any other by its path."""
    return _load(_locate(os.fspath(name), Path()), ())


def _locate(name: str, base: Path) -> Path:
    shipped = shipped_experiments()
    if name in shipped:
        return shipped[name]
    path = base / user_path(name)
    if path.is_dir():
        raise InputError(
            f"{name} is a folder, not an experiment. Name a YAML file, or use `headrace resume` "
            "to complete a run."
        )
    if not path.exists():
        raise InputError(
            f"{name!r} is neither a file nor an experiment that ships with headrace."
            f"{did_you_mean(name, shipped)} `headrace list experiments` names those; a key is set "
            "with KEY=VALUE."
        )
    return path


def _load(path: Path, descendants: tuple[Path, ...]) -> Experiment:
    if path.resolve() in descendants:
        raise InputError(f"{path} extends itself. Remove one `extends:` of the cycle.")
    try:
        document = _read_document(path)
        own = Experiment(
            description=document.get("description", ""),
            axes=_read_axes(document.get("set", {}), document.get("sweep", {})),
            variants=_read_variants(document.get("variants", {})),
            plots=_read_plots(document.get("plots", [])),
        )
        if "extends" not in document:
            return own
        parent = _locate(document["extends"], path.parent)
        return _load(parent, (*descendants, path.resolve())).extended(own)
    except InputError as error:
        raise InputError(f"In {path}: {error}") from None


def _read_document(path: Path) -> dict[str, Any]:
    try:
        document = yaml.load(path.read_bytes(), _TextLoader)
    except OSError as error:
        raise InputError(f"the file cannot be read ({error.strerror}).") from None
    except yaml.MarkedYAMLError as error:
        line = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"the YAML is not valid{line}: {error.problem}.") from None
    except (yaml.YAMLError, RecursionError):
        raise InputError("the file is not YAML text. Give an experiment's YAML file.") from None
    if not isinstance(document, dict):
        raise InputError(f"there are no sections. An experiment has {', '.join(_SECTIONS)}.")

    for name, section in document.items():
        if name not in _SECTIONS:
            raise InputError(
                f"{name!r} is not a section.{did_you_mean(name, _SECTIONS)} An experiment has "
                f"{', '.join(_SECTIONS)}; keys go under set or sweep."
            )
        if section and not isinstance(section, _SECTIONS[name]):
            raise InputError(f"`{name}:` must hold {_SHAPES[_SECTIONS[name]]}.")
    return {name: section for name, section in document.items() if section}


def _read_axes(fixed: Mapping[str, Any], swept: Mapping[str, Any]) -> Axes:
    axes = parse_keywords(fixed, lists_sweep=False)
    for name, given in flatten(swept):
        key = find_key(name)
        add_axis(axes, key, given if isinstance(given, list) else parse_values(key, given))
    return axes


def _read_variants(section: Mapping[str, Any]) -> dict[str, Point]:
    variants = {}
    for name, keys in section.items():
        if not isinstance(keys, dict):
            raise InputError(f"the variant {name!r} must hold {_SHAPES[dict]}.")
        axes = parse_keywords(keys, lists_sweep=False)
        variants[name] = {key: values[0] for key, values in axes.items()}
    return variants


def _read_plots(section: list[Any]) -> list[dict[str, Any]]:
    for entry in section:
        if not isinstance(entry, dict):
            raise InputError(
                f"the plot {entry!r} must be a mapping such as {{x: workers, y: power_w}}."
            )
    return section
