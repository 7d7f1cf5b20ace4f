"""What a command asks for: an experiment, the options of config groups, and keys on top."""

import itertools
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from headrace._errors import InputError
from headrace._files import user_path
from headrace._messages import spell
from headrace._schema.defaults import flatten
from headrace._schema.experiment import Experiment, layered
from headrace._schema.experiment_file import Choices, Composer, locate, options_of
from headrace._schema.grid import check_size
from headrace._schema.key import Key
from headrace._schema.keys import find_key, is_key
from headrace._schema.overrides import Axes, Typed, parse_keywords, values_given
from headrace._schema.values import Choice, Point

Place = str | os.PathLike[str]


def requested_experiment(
    experiment: Place | None,
    keys: Mapping[str, Any],
    config_dir: Place | None,
    *,
    config_name: str | None = None,
    lists_sweep: bool = True,
) -> Experiment:
    """`keys` may also name the config groups in `config_dir`, or beside the experiment's file."""
    if not isinstance(experiment, str | os.PathLike | None):
        raise InputError(
            f"An experiment is a name or a path, not a {type(experiment).__name__}. Give keys as "
            "keywords: sweep(workers=[1, 2])."
        )
    if experiment and config_name:
        raise InputError(f"{experiment} and {config_name} are two experiments. Name one.")
    experiment = config_name or experiment
    folders = [] if config_dir is None else [user_path(config_dir)]
    if folders and not folders[0].is_dir():
        raise InputError(f"{config_dir} is not a folder. Give the one that holds your groups.")
    if experiment is None and "config" in options_of("", folders):
        experiment = "config"
    path = None if experiment is None else locate(os.fspath(experiment), folders=folders)
    folders = list(dict.fromkeys([path.parent, *folders] if path else folders))

    groups: dict[str, list[list[str]]] = {}
    plain = []
    for name, given in flatten(keys):
        if options := _options(name, given, folders, lists_sweep):
            groups[name.lstrip("+~")] = options
        if not any(options) and (not options or is_key(name.lstrip("+~"))):
            plain.append((name, given))
    check_size(math.prod(map(len, groups.values())))
    swept = [group for group, options in groups.items() if len(options) > 1]
    composed = {}
    for combination in itertools.product(*groups.values()):
        choices = dict(zip(groups, combination, strict=True))
        base = Composer(folders).compose(path, choices)
        composed[_name_of(choices, swept)] = base.overridden(_axes_over(base, plain, lists_sweep))
    return _as_variants(composed) if swept else composed[""]


def _options(
    name: str, given: object, folders: Sequence[Path], lists_sweep: bool
) -> list[list[str]]:
    """Return each choice from the group `name`, as the options that it merges. A key has none."""
    group = name.lstrip("+~")
    if not (files := options_of(group, folders) if group else {}):
        return []
    if name.startswith("~"):
        return [[]]
    is_glob = isinstance(given, Typed) and given.startswith("glob(")
    read = find_key(group).read if is_key(group) else None
    known = dict.fromkeys([*(read.options() if isinstance(read, Choice) else ()), *files], "")
    key = Key(group, Choice(lambda: known), "", is_text=not is_glob, takes_list=True)
    chosen = [
        []
        if each in (None, "null")
        else list(map(spell, each if isinstance(each, list) else [each]))
        for each in values_given(key, given, lists_sweep)
    ]
    if is_key(group) and not any(option in files for each in chosen for option in each):
        return [[]]  # The key's own values take the place of any option in the defaults.
    return chosen


def _axes_over(base: Experiment, keys: Sequence[tuple[str, object]], lists_sweep: bool) -> Axes:
    """`~window` removes all of those keys, and `~batch=1` only a batch that is 1."""
    spelled: list[tuple[str, object]] = []
    for name, given in keys:
        key = name.removeprefix("~")
        if members := [each for each in base.axes if name != key and each.startswith(f"{key}.")]:
            spelled += [(member, None) for member in members]
            continue
        is_checked = name != key and given is not None and key in base.axes
        if is_checked and parse_keywords({key: given}, lists_sweep=True)[key] != base.axes[key]:
            raise InputError(f"{key} is not {given}, so {name}={given} fails. Write {name}.")
        spelled.append((name, given))
    return parse_keywords(spelled, lists_sweep=lists_sweep)


def _name_of(choices: Choices, swept: Sequence[str]) -> str:
    names = {group: "+".join(choices[group]) or "null" for group in swept}
    return " ".join(f"{group}=" * (len(swept) > 1) + name for group, name in names.items())


def _as_variants(composed: Mapping[str, Experiment]) -> Experiment:
    """What all have in common stays, and the rest makes a variant of each."""
    first, *others = composed.values()
    common = {
        name: values
        for name, values in first.axes.items()
        if all(other.axes.get(name) == values for other in others)
    }
    variants: dict[str, Point] = {}
    plots: list[dict[str, Any]] = []
    for label, each in composed.items():
        unlike = [f"the sweep of {name}" for name in each.swept_keys if name not in common]
        unlike += ["`link:`"] * (each.links != first.links)
        unlike += ["`require:`"] * (each.require != first.require)
        unlike += ["`compare:`"] * (each.compare != first.compare)
        if unlike:
            raise InputError(
                f"The options {', '.join(composed)} differ in {unlike[0]}, so they cannot be swept "
                "together. Make them agree in it, or run a sweep for each."
            )
        own = {name: values[0] for name, values in each.axes.items() if name not in common}
        for name, variant in (each.variants or {"": {}}).items():
            variants[f"{label} {name}".strip()] = layered(own, variant)
        plots += [plot for plot in each.plots if plot not in plots]
    agreed = all(other.description == first.description for other in others)
    origins = {name: path for each in composed.values() for name, path in each.origins.items()}
    first = replace(first, description=first.description * agreed, origins=origins)
    return replace(first, axes=common, variants=variants, plots=plots)
