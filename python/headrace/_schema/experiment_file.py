"""Finding an experiment's file, and composing it with those that it names, as Hydra would."""

import functools
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from headrace._errors import InputError
from headrace._files import packaged, user_path
from headrace._messages import did_you_mean
from headrace._schema.defaults import workload_names
from headrace._schema.experiment import Experiment, check_scale
from headrace._schema.keys import find_key, is_key
from headrace._schema.overrides import parse_keywords
from headrace._schema.parts import is_source

# The options that are chosen of each config group. None are, of a group that is left out.
Choices = dict[str, list[str]]

_SELF = "_self_"
_ENTRY = re.compile(r"((?:(?:optional|override) +)*)([\w./-]+)(?:@([\w.]+))?")


def shipped_figures() -> dict[str, Path]:
    return _files_in(packaged("experiments") / "figures")


def shipped_experiments() -> dict[str, Path]:
    return _files_in(packaged("experiments")) | shipped_figures()


def _files_in(folder: Path) -> dict[str, Path]:
    paths = {path.stem: path for path in [*folder.glob("*.yml"), *folder.glob("*.yaml")]}
    return {name: paths[name] for name in sorted(paths, key=in_numeric_order)}


def in_numeric_order(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(9), name)


def options_of(group: str, folders: Sequence[Path]) -> dict[str, Path]:
    """Return the files of a config group by name. The first folder that has a name wins."""
    return {
        name: path
        for folder in reversed(folders)
        for name, path in _files_in(folder / group).items()
    }


def locate(name: str, base: Path = Path(), folders: Sequence[Path] = ()) -> Path:
    """Find an experiment by its path from `base`, or by its name in `folders` or among ours."""
    named = shipped_experiments() | options_of("", folders)
    if name in named:
        return named[name]
    places = [folder / user_path(name) for folder in (base, *folders)]
    path = next(filter(Path.exists, places), places[0])
    if path.is_dir():
        raise InputError(
            f"{name} is a folder, not an experiment. Name a YAML file, or use `headrace resume` "
            "to complete a run."
        )
    if is_source(name) or (name in workload_names() and not path.exists()):
        raise InputError(f"{name} is a workload, not an experiment. Write workload={name}.")
    if not path.exists():
        raise InputError(
            f"{name!r} is neither a file nor an experiment that ships with headrace."
            f"{did_you_mean(name, named)} `headrace list experiments` names those; a key is set "
            "with KEY=VALUE."
        )
    return path


def load_experiment(
    name: str | os.PathLike[str], scale: str = "quick", *, with_jvm: bool = False, cores: int = 0
) -> Experiment:
    """Load a shipped experiment by its name, or any other by its path."""
    path = locate(os.fspath(name))
    return Composer([path.parent], check_scale(scale), cores, with_jvm).compose(path, {})


@dataclass(frozen=True)
class Composer:
    """`folders` hold config groups. The other fields choose among a file's conditional sections.

    Like Hydra, it walks `defaults:` lists from their end, so that it meets an `override` before
    the entry which that replaces. All its layers therefore come last one first.
    """

    folders: Sequence[Path]
    scale: str = "quick"
    cores: int = 0
    with_jvm: bool = False
    _overrides: Choices = field(default_factory=dict)
    _listed: set[str] = field(default_factory=set)
    _including: tuple[Path, ...] = ()

    def compose(self, path: Path | None, choices: Mapping[str, list[str]]) -> Experiment:
        """A chosen group takes its place in the defaults, or else comes after them all."""
        added = list(choices)
        while True:  # Only a walk shows which groups are listed, also by those that are added.
            walk = replace(self, _overrides=dict(choices), _listed=set())
            layers = [each for group in added[::-1] for each in walk._group(group, choices[group])]
            layers += walk._file(path) if path else []
            if not walk._listed & {*added}:
                break
            added = [group for group in added if group not in walk._listed]
        for group in walk._overrides.keys() - walk._listed - choices.keys():
            if not is_key(group):
                raise InputError(f"No defaults list has {group} to override. Drop `override`.")
            layers += walk._group(group, walk._overrides[group])
        return functools.reduce(Experiment.extended, reversed(layers), Experiment())

    def _file(
        self, path: Path, group: str | None = None, package: str | None = None
    ) -> list[Experiment]:
        from headrace._schema.sections import read_sections

        if path.resolve() in self._including:
            raise InputError(f"{path} extends itself. Remove one entry of the cycle.")
        inner = replace(self, _including=(*self._including, path.resolve()))
        with inside(path):
            sections = read_sections(path, group, package)
            own = sections.layers(self.scale, self.cores, self.with_jvm)[::-1]
            own = [replace(each, origins=dict.fromkeys(each.named_keys, path)) for each in own]
            entries = sections.defaults + [_SELF] * (_SELF not in sections.defaults)
            layers = []
            for entry in reversed(entries):
                layers += own if entry == _SELF else inner._entry(entry, group or "")
            if sections.extends:
                parent = locate(sections.extends, path.parent)
                layers += replace(inner, folders=[parent.parent, *self.folders])._file(parent)
        return layers

    def _entry(self, entry: Any, within: str) -> list[Experiment]:
        is_group = isinstance(entry, dict) and len(entry) == 1
        head, chosen = next(iter(entry.items())) if is_group else (entry, "")
        options = chosen if isinstance(chosen, list) else [] if chosen is None else [chosen]
        parts = _ENTRY.fullmatch(head) if isinstance(head, str) else None
        if not parts or not all(isinstance(option, str) for option in options):
            raise InputError(f"`defaults:` holds {entry!r}. Write GROUP: OPTION, FILE or {_SELF}.")
        words, name, package = parts.groups()
        group = str(Path(within, name)).lstrip("/")
        if not is_group:
            group, _, option = group.rpartition("/")
            return self._group(group, [option], package)
        if "override" in words:
            self._overrides.setdefault(group, options)
            return []
        self._listed.add(group)
        options = self._overrides.get(group, options)
        if "optional" in words:
            options = [each for each in options if each in options_of(group, self.folders)]
        return self._group(group, options, package)

    def _group(self, group: str, names: list[str], package: str | None = None) -> list[Experiment]:
        """A key, such as workload, is also a group, whose options are its values."""
        files, key = options_of(group, self.folders), group.replace("/", ".")
        files = files if group else shipped_experiments() | files
        layers = []
        for name in reversed(names):
            file = files.get(re.sub(r"\.ya?ml$", "", name))
            if not file and not is_key(key):
                raise InputError(
                    f"There is no {Path(group, name)}.yaml in "
                    f"{' or '.join(map(str, self.folders))}.{did_you_mean(name, files)} "
                    + (f"Choose from {', '.join(files)}." if files else "Give --config-dir.")
                )
            layers += self._file(file, group, package) if file else []
            if not file or _is_value_of(key, name):
                layers.append(Experiment(axes=parse_keywords({key: name}, lists_sweep=False)))
        return layers


def _is_value_of(key: str, name: str) -> bool:
    """Whether an option's name, such as that of workload/ysb.yaml, also says what the key is."""
    try:
        return find_key(key).parse(name) is not None
    except InputError:
        return False


@contextmanager
def inside(path: Path | None) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"In {path}: " * bool(path) + str(error)) from None
