"""A benchmark and experiment harness for streaming on multicores."""

from headrace._errors import InputError

__all__ = ["InputError"]
