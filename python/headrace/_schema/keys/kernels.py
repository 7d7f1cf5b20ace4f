"""The keys with which a user's own kernel is compiled and made."""

import re
import shlex

from headrace._errors import InputError
from headrace._schema import values
from headrace._schema.defaults import KERNEL, workload_part
from headrace._schema.key import Key, Scope

PARAMS = "kernel.params."

_KERNELS = Scope(
    "to a kernel's .cpp file", lambda point: workload_part(point["workload"]).name == KERNEL
)


def _words(given: object) -> str:
    """Read arguments of the compiler, as a list or quoted as in a shell. No shell sees them."""
    if isinstance(given, list | tuple):
        return shlex.join(map(values.text, given))
    text = values.text(given)
    try:
        shlex.split(text)
    except ValueError:
        raise ValueError("has a quote that is not closed. Close it.") from None
    return text


# fmt: off
KEYS = [
    Key("kernel.flags", _words, "Options for the compiler, after -O3: '-march=native -Iinclude'.",
        _KERNELS, for_engine=False, is_text=True, takes_list=True, keeps_work=True),
    Key("kernel.libs", _words, "Libraries to link: '-Llib -lfit', or their files.",
        _KERNELS, for_engine=False, is_text=True, takes_list=True, keeps_work=True),
]
# fmt: on


def param_key(name: str) -> Key:
    if not re.fullmatch(r"[A-Za-z_]\w*", name.removeprefix(PARAMS), re.ASCII):
        raise InputError(f"{name!r} needs a name of letters, digits and _: {PARAMS}degree=1,2.")
    return Key(
        name,
        values.text_or_number,
        "A value for the kernel's `params.get`.",
        _KERNELS,
        for_engine=False,
        is_text=True,
        is_verbatim=True,
    )
