"""How every command reads its arguments, and shows its help."""

import os
import re
from typing import Any

from typer.core import TyperCommand

from headrace._errors import InputError

_PROGRAM = "headrace.program"


class Command(TyperCommand):
    """Tells a user who takes a flag for a key, or a key for a flag, how to write it."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        flags = {flag for each in self.params for flag in each.opts if flag.startswith("--")}
        if "--cfg" in flags:
            args = _without_hydras_job(args)
        for before, argument in zip(["", *args], args, strict=False):
            if argument == "--":
                break
            if before not in flags and not os.path.exists(argument):  # noqa: PTH110 (never raises)
                self._check_argument(argument, flags)
        return super().parse_args(ctx, args)

    def _check_argument(self, argument: str, flags: set[str]) -> None:
        name, equals, value = argument.partition("=")
        if equals and (flag := f"--{name.replace('_', '-')}") in flags:
            raise InputError(f"{name} is a flag, not a key. Write {flag} {value}.")
        if name.startswith("--") and name not in {*flags, "--help"}:
            self._refuse_key_as_flag(name.removeprefix("--"), value)

    def _refuse_key_as_flag(self, name: str, value: str) -> None:
        from headrace._schema.keys import KEYS

        if name in KEYS and any("KEY=V" in (each.metavar or "") for each in self.params):
            raise InputError(f"{name} is a key, not a flag. Write {name}={value or 'VALUE'}.")

    def format_help(self, ctx: Any, formatter: Any) -> None:
        """Typer adds its Python type to each argument, which means nothing in a shell."""
        write = formatter.write_dl
        formatter.write_dl = lambda rows, *others, **options: write(
            [(re.sub(r" <[\w\[\]]+>$", "", name), text) for name, text in rows], *others, **options
        )
        super().format_help(ctx, formatter)


def _without_hydras_job(args: list[str]) -> list[str]:
    """Hydra's --cfg says what to print. Here there is only the job, so the flag may stand alone."""
    kept: list[str] = []
    for argument in args:
        for word in argument.split("=", 1) if argument.startswith("--cfg=") else [argument]:
            if kept[-1:] not in (["--cfg"], ["-c"]) or word not in ("job", "all", "hydra"):
                kept.append(word)
            elif word == "hydra":
                raise InputError("headrace has no settings of Hydra's own. Write --cfg job.")
    return kept


class EndsInProgram(Command):
    """Sets aside all that follows the first `--`, which the parser would mix with the keys."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        ctx.meta[_PROGRAM] = args[end + 1 :]
        return super().parse_args(ctx, args[:end])

    def _check_argument(self, argument: str, flags: set[str]) -> None:
        if re.fullmatch(r"-[A-Za-z]\w*", argument) and argument != "-h":
            raise InputError(
                f"{argument} is not a flag of {self.name}. A program and its flags go after --, "
                f"as in: headrace {self.name} -- ls -l"
            )
        super()._check_argument(argument, flags)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "-- PROGRAM [ARG ...]"]


class MayEndInProgram(EndsInProgram):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        *pieces, program = super().collect_usage_pieces(ctx)
        return [*pieces, f"[{program}]"]


def program_in(context: Any) -> list[str]:
    return list(context.meta[_PROGRAM])
