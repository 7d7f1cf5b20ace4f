"""Medians as percent above those of another series."""

import numpy as np

from headrace._errors import InputError
from headrace._messages import suggest
from headrace._render.plots.roles import Roles
from headrace._schema.plot_spec import Spec
from headrace._stats.intervals import Floats, Ids
from headrace._stats.keys import NULL
from headrace._stats.summary import Mask, Points, numbers
from headrace._stats.values import meaning, show_setting, show_value


def find_base(points: Points, spec: Spec) -> tuple[str, int]:
    """Return the key of `by` that has the value `relative_to`, and the value's code."""
    for name in spec.by or []:
        for code, value in enumerate(points.keys[name].values):
            if meaning(spec.relative_to) in (meaning(value), meaning(show_setting(name, value))):
                return name, code
    known = [show_value(value) for name in spec.by or [] for value in points.keys[name].values]
    raise InputError(
        f"relative_to={spec.relative_to!r} is no value of {' or '.join(spec.by or [])} in these "
        f"trials. {suggest(spec.relative_to, known)}"
    )


def base_points(points: Points, roles: Roles, spec: Spec, estimated: Mask) -> Ids:
    """Return the point that each is compared with. It is NULL in the base, and where none is ok.

    A base to which a key does not apply, as `workers` to pattern=seq, serves all its values.
    """
    name, code = find_base(points, spec)
    in_base = points.keys[name].codes == code
    placing = [*filter(None, [roles.x]), *roles.series, *roles.panels]
    others = [points.keys[each].codes for each in placing if each != name]
    bases = np.full(len(in_base), NULL, np.intp)
    for base in np.flatnonzero(in_base & (numbers(points.summary, spec.y) > 0)):
        # An estimate is never compared with a measurement.
        alike = ~in_base & (estimated == estimated[base])
        for codes in others:
            alike &= (codes == codes[base]) | (codes[base] == NULL)
        bases[alike] = base
    if not np.isfinite(numbers(points.summary, spec.y)[bases != NULL]).any():
        raise InputError(
            f"There is nothing to draw relative to {spec.relative_to}: it has no {spec.y} above "
            "zero where another series has one. The table of the run shows what was measured."
        )
    return bases


def percent_above(y: Floats, low: Floats, high: Floats, bases: Ids) -> Floats:
    """Return three rows: the medians' percentages, and the ends of their intervals."""
    base, base_low, base_high = (np.append(each, np.nan)[bases] for each in (y, low, high))
    # The base is uncertain too, so the interval spans every quotient of the two intervals.
    base_ends = np.where(base_low > 0, [base_low, base_high], np.nan)
    lowest, highest = (low / base_ends).min(axis=0), (high / base_ends).max(axis=0)
    ratios: Floats = np.array([y / base, lowest, highest])
    return 100 * (ratios - 1)
