"""Reading experiments from YAML files."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from headrace._errors import InputError
from headrace._files import packaged, user_path
from headrace._messages import did_you_mean
from headrace._schema.defaults import flatten, is_kernel, workload_names
from headrace._schema.experiment import Experiment
from headrace._schema.keys import find_key
from headrace._schema.keys.programs import COMMAND
from headrace._schema.overrides import Axes, add_axis, parse_keywords, parse_values
from headrace._schema.values import Point

SCALES = ("quick", "paper")
_CONTENT: dict[str, type] = {
    "set": dict,
    "sweep": dict,
    "link": dict,
    "variants": dict,
    "plots": list,
    "claims": dict,
    "require": list,
}
_CONDITIONAL: dict[str, type] = {"with_cores": dict, "with_jvm": dict}
_SECTIONS: dict[str, type] = {
    "extends": str,
    "description": str,
    **_CONTENT,
    **_CONDITIONAL,
    "profile": dict,
    "scales": dict,
}
_SHAPES: dict[type, str] = {str: "text", dict: "a mapping such as {workers: 2}", list: "a list"}


@dataclass(frozen=True)
class _Choice:
    """Which of a file's conditional sections apply."""

    scale: str
    with_jvm: bool
    cores: int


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


def shipped_figures() -> dict[str, Path]:
    return _files_in(packaged("experiments") / "figures")


def shipped_experiments() -> dict[str, Path]:
    return _files_in(packaged("experiments")) | shipped_figures()


def _files_in(folder: Path) -> dict[str, Path]:
    paths = {path.stem: path for path in folder.glob("*.yaml")}
    return {name: paths[name] for name in sorted(paths, key=in_numeric_order)}


def in_numeric_order(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(9), name)


def load_experiment(
    name: str | os.PathLike[str], scale: str = "quick", *, with_jvm: bool = False, cores: int = 0
) -> Experiment:
    """Load a shipped experiment by its name, or any other by its path."""
    check_scale(scale)
    return _load(_locate(os.fspath(name), Path()), _Choice(scale, with_jvm, cores), ())


def check_scale(scale: str) -> None:
    if scale not in SCALES:
        raise InputError(f"{scale!r} is not a scale. Use {' or '.join(SCALES)}.")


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
    if is_kernel(name) or (name in workload_names() and not path.exists()):
        raise InputError(f"{name} is a workload, not an experiment. Write workload={name}.")
    if not path.exists():
        raise InputError(
            f"{name!r} is neither a file nor an experiment that ships with headrace."
            f"{did_you_mean(name, shipped)} `headrace list experiments` names those; a key is set "
            "with KEY=VALUE."
        )
    return path


def _load(path: Path, choice: _Choice, descendants: tuple[Path, ...]) -> Experiment:
    if path.resolve() in descendants:
        raise InputError(f"{path} extends itself. Remove one `extends:` of the cycle.")
    try:
        document = _read_document(path)
        own = _read_content(document, choice)
        scales = _read_scales(document.get("scales", {}), choice)
        if "extends" in document:
            parent = _locate(document["extends"], path.parent)
            own = _load(parent, choice, (*descendants, path.resolve())).extended(own)
        return own.extended(scales[choice.scale]) if choice.scale in scales else own
    except InputError as error:
        raise InputError(f"In {path}: {error}") from None


def _read_content(sections: Mapping[str, Any], choice: _Choice) -> Experiment:
    own = _read_sections(sections)
    by_cores = {
        _read_cores(cores): _read_part(part, f"with_cores: {cores}")
        for cores, part in sections.get("with_cores", {}).items()
    }
    for cores in sorted(by_cores):
        if cores <= choice.cores:
            own = own.extended(by_cores[cores])
    jvm = _read_part(sections.get("with_jvm", {}), "with_jvm")
    return own.extended(jvm) if choice.with_jvm else own


def _read_cores(text: str) -> int:
    if not re.fullmatch(r"[1-9][0-9]{0,5}", text):
        raise InputError(
            f"`with_cores:` holds {text!r}, but takes numbers of cores, such as "
            "{8: {sweep: {workers: [1, 6]}}}."
        )
    return int(text)


def _read_part(part: object, owner: str) -> Experiment:
    if not isinstance(part, dict):
        raise InputError(f"{owner} must hold sections: {', '.join(_CONTENT)}.")
    return _read_sections(_checked_sections(part, _CONTENT, owner))


def _read_sections(sections: Mapping[str, Any]) -> Experiment:
    return Experiment(
        description=sections.get("description", ""),
        axes=_read_axes(sections.get("set", {}), sections.get("sweep", {})),
        variants=_read_variants(sections.get("variants", {})),
        plots=_read_plots(sections.get("plots", [])),
        profile=_read_profile(sections.get("profile", {})),
        links=_read_links(sections.get("link", {})),
        claims=sections.get("claims", {}),
        require=sections.get("require", []),
    )


def _read_scales(section: Mapping[str, Any], choice: _Choice) -> dict[str, Experiment]:
    """Read every scale, so that a mistake in a long run's shows in a short one."""
    scales = {}
    for name, content in section.items():
        check_scale(name)
        if not isinstance(content, dict):
            raise InputError(f"the scale {name} must hold sections: {', '.join(_CONTENT)}.")
        sections = _checked_sections(content, _CONTENT | _CONDITIONAL, "A scale")
        scales[name] = _read_content(sections, choice)
    return scales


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
    return _checked_sections(document, _SECTIONS, "An experiment")


def _checked_sections(
    sections: Mapping[str, Any], known: Mapping[str, type], owner: str
) -> dict[str, Any]:
    for name, section in sections.items():
        if name not in known:
            raise InputError(
                f"{name!r} is not a section.{did_you_mean(name, known)} {owner} has "
                f"{', '.join(known)}; keys go under set or sweep."
            )
        if section and not isinstance(section, known[name]):
            raise InputError(f"`{name}:` must hold {_SHAPES[known[name]]}.")
    return {name: section for name, section in sections.items() if section}


def _read_axes(fixed: Mapping[str, Any], swept: Mapping[str, Any]) -> Axes:
    if COMMAND in fixed:
        find_key(COMMAND)  # Refuses it, before another of a program's keys can confuse the matter.
    axes = parse_keywords(fixed, lists_sweep=False)
    for name, given in flatten(swept):
        key = find_key(name)
        add_axis(axes, key, given if isinstance(given, list) else parse_values(key, given))
    return axes


def _read_links(section: Mapping[str, Any]) -> dict[str, str]:
    links = dict(flatten(section))
    for follower, leader in links.items():
        if not isinstance(leader, str) or leader in links:
            raise InputError(
                f"`link:` must give {follower} a key that follows no other, as in "
                "{sources: workers}."
            )
    return {find_key(name).name: find_key(str(other)).name for name, other in links.items()}


def _read_variants(section: Mapping[str, Any]) -> dict[str, Point]:
    variants = {}
    for name, keys in section.items():
        if not isinstance(keys, dict):
            raise InputError(f"the variant {name!r} must hold {_SHAPES[dict]}.")
        axes = parse_keywords(keys, lists_sweep=False)
        variants[name] = {key: values[0] for key, values in axes.items()}
    return variants


def _read_profile(section: dict[str, Any]) -> dict[str, str]:
    kinds = {name: type(value) for name, value in section.items()}
    if section and kinds != {"with": str, "show": str}:
        raise InputError("`profile:` must hold `with` and `show`: {with: perf, show: flame}.")
    return section


def _read_plots(section: list[Any]) -> list[dict[str, Any]]:
    for entry in section:
        if not isinstance(entry, dict):
            raise InputError(
                f"the plot {entry!r} must be a mapping such as {{x: workers, y: power_w}}."
            )
    return section
