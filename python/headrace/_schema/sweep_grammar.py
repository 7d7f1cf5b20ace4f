"""Hydra's grammar of values, with a range that is exact and orders that can be relied on.

Hydra sorts and casts a range by moving its ends, which changes its values, and adds up its steps in
binary. Here a range is the list of its values from the start.
"""

import math
import random
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import ChoiceSweep, Override

from headrace._schema.values import Number, Seconds, in_one_unit

_QUANTITIES = (Number(-1e30, 1e30), Seconds(may_be_zero=True))


def parse_override(text: str, most_values: int) -> Override:
    """A longer range is cut off after `most_values`."""
    parser = OverridesParser.create()
    del parser.functions.definitions["range"]  # Hydra's takes no text, such as 100k.
    parser.functions.register("range", partial(_range, most_values))
    parser.functions.functions |= {
        "sort": partial(_reordered, _sorted),
        "shuffle": partial(_reordered, _shuffled),
    }
    return parser.parse_overrides([f"key={text}"])[0]


def _range(most: int, start: Any, stop: Any = None, step: Any = None) -> ChoiceSweep:
    """A range of times is in the smallest of its units, and by default steps by one of those."""
    given = [0, start] if stop is None else [start, stop]
    numbers, unit = in_one_unit(given if step is None else [*given, step])
    first, end, stride = [*numbers, Fraction(1)][:3]
    count = min(math.ceil((end - first) / stride), most)
    # Whole numbers are far quicker than fractions, and their quotient is rounded as well.
    scale = math.lcm(first.denominator, stride.denominator)
    scaled = range(int(first * scale), int((first + count * stride) * scale), int(stride * scale))
    is_whole = scale == 1 and not any(isinstance(each, float) for each in (start, stop, step))
    values = [each if is_whole else each / scale for each in scaled]
    return ChoiceSweep(list=[f"{each}{unit}" if unit else each for each in values])


def _reordered(order: Callable[..., list[Any]], *items: Any, **options: Any) -> Any:
    named = [options.pop(name) for name in ("sweep", "list") if name in options]
    match [*items, *named]:
        case [ChoiceSweep() as sweep]:
            return replace(sweep, list=order(sweep.list, **options))
        case [list() as elements]:
            return order(elements, **options)
        case values:
            return ChoiceSweep(list=order(values, **options), simple_form=True)


def _sorted(values: list[Any], *, reverse: bool = False) -> list[Any]:
    return sorted(values, key=_size, reverse=reverse)


def _size(value: Any) -> tuple[bool, Any]:
    """30k is less than 2M, and 200ms less than 1s. Names come after all such."""
    if not isinstance(value, str):
        return False, value
    for read in _QUANTITIES:
        with suppress(ValueError):
            return False, read(value)
    return True, value


def _shuffled(values: list[Any]) -> list[Any]:
    """Always in one order, or the same command would not continue its own run."""
    return random.Random(0).sample(values, len(values))
