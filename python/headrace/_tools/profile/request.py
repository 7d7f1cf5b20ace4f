"""From keys, and perhaps a command, to the experiment that is profiled."""

from collections.abc import Callable

from headrace._errors import InputError
from headrace._schema.experiment import Experiment
from headrace._schema.key import Key
from headrace._schema.keys import find_key
from headrace._schema.keys.programs import find_program_key
from headrace._schema.overrides import Axes
from headrace._schema.programs import program_experiment

FindKey = Callable[[str], Key]


def profile_experiment(
    read_keys: Callable[[FindKey], Axes], command: object, prepare: object, input: object
) -> Experiment:
    """A workload and a program take different keys, so `read_keys` is told how to find them."""
    if command is not None:
        return program_experiment(
            read_keys(find_program_key), command, prepare=prepare, input=input
        )
    if prepare is not None or input is not None:
        raise InputError(
            "prepare and input are for a program, and there is none. Give one, or leave them out."
        )
    return Experiment(axes=read_keys(find_key))
