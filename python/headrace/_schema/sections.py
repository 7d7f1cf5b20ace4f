"""The sections of one experiment's file, and what each says."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import AfterValidator, Field, model_validator

from headrace._errors import InputError
from headrace._messages import did_you_mean
from headrace._schema.comparison import read_question
from headrace._schema.defaults import flatten
from headrace._schema.experiment import Experiment, as_yaml, check_scale
from headrace._schema.keys import find_key, is_key
from headrace._schema.keys.programs import COMMAND
from headrace._schema.overrides import Typed, parse_keywords, split_at_commas
from headrace._schema.references import Reference, with_references
from headrace._schema.validation import Model, validated

_PACKAGE = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s*#.*\n)*?\s*#\s*@package\s+([\w./-]+)")


def _cores(text: str) -> str:
    if not re.fullmatch(r"[1-9][0-9]{0,5}", text):
        raise ValueError("it takes numbers of cores, such as {8: {sweep: {workers: [1, 6]}}}.")
    return text


class _Content(Model):
    set: dict[str, Any] = Field(default={})
    sweep: dict[str, Any] = Field(default={})
    link: dict[str, Any] = Field(default={})
    variants: dict[str, dict[str, Any]] = Field(default={})
    plots: list[dict[str, Any]] = Field(default=[])
    claims: dict[str, Any] = Field(default={})
    require: list[str] = Field(default=[])
    compare: dict[str, Any] = Field(default={})

    @model_validator(mode="before")
    @classmethod
    def _drop_empty_sections(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {name: each for name, each in given.items() if each or name not in cls.model_fields}

    def own(self, interpolate: bool) -> Experiment:
        read = with_references if interpolate else lambda section: section
        if COMMAND in self.set:
            find_key(COMMAND)  # Refuses it, before another of a program's keys confuses the matter.
        swept = [(name, _values(given, read)) for name, given in flatten(self.sweep)]
        fixed = [(name, [given]) for name, given in flatten(read(self.set))]
        variants = {
            name: {key: value for key, (value,) in parse_keywords(keys, lists_sweep=False).items()}
            for name, keys in read(self.variants).items()
        }
        return Experiment(
            axes=parse_keywords([*fixed, *swept], lists_sweep=True),
            variants=variants,
            plots=self.plots,
            links=_links(dict(flatten(self.link))),
            claims=self.claims,
            require=self.require,
            compare=read_question(self.compare) if self.compare else None,
        )


class _Conditional(_Content):
    with_cores: dict[Annotated[str, AfterValidator(_cores)], _Content] = Field(default={})
    with_jvm: _Content | None = None
    prediction: _Content | None = None

    def chosen(self, cores: int, with_jvm: bool, interpolate: bool) -> Experiment:
        """Every part is read, so that a mistake in a long run's shows in a short one."""
        parts = [
            (self.with_cores[least], int(least) <= cores)
            for least in sorted(self.with_cores, key=int)
        ]
        prediction = self.prediction.own(interpolate) if self.prediction else None
        experiment = replace(self.own(interpolate), prediction=prediction)
        for part, applies in [*parts, (self.with_jvm or _Content(), with_jvm)]:
            addition = part.own(interpolate)
            experiment = experiment.extended(addition) if applies else experiment
        return experiment


class _Profile(Model):
    tool: str = Field(alias="with")
    show: str
    title: str = ""


class Sections(_Conditional):
    extends: str | None = None
    defaults: list[Any] = Field(default=[])
    description: str = ""
    interpolate: bool = True
    profile: _Profile | None = None
    paper: dict[str, Any] = Field(default={})
    scales: dict[Annotated[str, AfterValidator(check_scale)], _Conditional] = Field(default={})

    def layers(self, scale: str, cores: int, with_jvm: bool) -> list[Experiment]:
        """Return what the file itself says, without what it extends."""
        profile = self.profile.model_dump(by_alias=True) if self.profile else {}
        scales = {
            name: each.chosen(cores, with_jvm, self.interpolate)
            for name, each in self.scales.items()
        }
        return [
            Experiment(description=self.description, profile=profile, paper=self.paper),
            self.chosen(cores, with_jvm, self.interpolate),
            scales.get(scale, Experiment()),
        ]


def _values(given: object, read: Any) -> object:
    """What is swept is a list, or text as on the command line."""
    if not isinstance(given, str):
        return read(given)
    text = read(given)
    return read(split_at_commas(given)) if isinstance(text, Reference) else Typed(text)


def _links(links: Mapping[str, Any]) -> dict[str, str]:
    for follower, leader in links.items():
        if not isinstance(leader, str) or leader in links:
            raise InputError(
                f"`link:` must give {follower} a key that follows no other, as in "
                "{sources: workers}."
            )
    return {find_key(name).name: find_key(other).name for name, other in links.items()}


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


def read_sections(path: Path, group: str | None, package: str | None) -> Sections:
    """Read an experiment, or with `group` an option of it, whose keys go under `package`."""
    try:
        content = path.read_bytes()
        document = yaml.load(content, _TextLoader)
    except OSError as error:
        raise InputError(f"the file cannot be read ({error.strerror}).") from None
    except yaml.MarkedYAMLError as error:
        line = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = " Within {} or [], a ${key} needs quotes." * (b"${" in content)
        raise InputError(f"the YAML is not valid{line}: {error.problem}.{hint}") from None
    except (yaml.YAMLError, RecursionError):
        raise InputError("the file is not YAML text. Give an experiment's YAML file.") from None
    if document is None and group is not None:
        document = {}
    if not isinstance(document, dict):
        known = ", ".join(Sections.model_fields)
        raise InputError(f"there are no sections. An experiment has {known}.")
    if b"${" in content and _is_of_a_run(path, content):
        document.setdefault("interpolate", "false")
    header = _PACKAGE.match(content)
    package = package or (header[1].decode() if header else None)
    return validated(Sections, _with_keys_in_set(_placed(document, group or "", package)))


def _placed(document: dict[str, Any], group: str, package: str | None) -> dict[str, Any]:
    """With no package, keys go under the group's name, unless they are whole keys as they stand."""
    keys = {name: each for name, each in document.items() if name not in Sections.model_fields}
    steps = re.split("[./]", (package or group).replace("_group_", group))
    nested = keys
    for step in reversed([step for step in steps if step not in ("", "_global_")]):
        nested = {step: nested}
    if not keys or (package is None and not any(is_key(name) for name, _ in flatten(nested))):
        return document
    return {name: each for name, each in document.items() if name not in keys} | nested


def _with_keys_in_set(document: dict[str, Any]) -> dict[str, Any]:
    """As in Hydra, keys may stand alone. A wrong name is one, unless it looks like a section."""
    known, fixed = Sections.model_fields, document.get("set") or {}
    keys = {
        name: each
        for name, each in document.items()
        if name not in known
        and (is_key(next(flatten({name: each}))[0]) or not did_you_mean(name, known))
    }
    if not (keys and isinstance(fixed, dict)):
        return document
    for name in dict(flatten(keys)).keys() & dict(flatten(fixed)):
        raise InputError(f"{name} is given twice. Give it once.")
    sections = {name: each for name, each in document.items() if name not in keys}
    return sections | {"set": dict([*flatten(fixed), *flatten(keys)])}


def _is_of_a_run(path: Path, content: bytes) -> bool:
    """Whether headrace wrote the file. Away from its run, its layout and its keys show that."""
    if path.name == "experiment.yaml" and path.with_name("manifest.json").exists():
        return True
    if len(set(re.findall(rb"(?m)^  +(workload|allocator|repeats|seed):", content))) < 4:
        return False
    try:
        typed = yaml.safe_load(content)
    except (yaml.YAMLError, ValueError):
        return False
    return as_yaml(typed).encode() == content
