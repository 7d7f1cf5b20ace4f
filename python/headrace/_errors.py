"""The errors that users are meant to see."""


class InputError(ValueError):
    """Bad input. The message says what was seen, why it is wrong and what to do."""

    __module__ = "headrace"
