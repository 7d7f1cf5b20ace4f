"""Keeping only the best of the points that differ in one key."""

import numpy as np

from headrace._render.plots.roles import Roles
from headrace._schema.criteria import higher_is_better
from headrace._schema.plot_spec import Spec
from headrace._stats.keys import group_ids
from headrace._stats.summary import ESTIMATED, Points, is_energy, numbers, texts


def keep_best(points: Points, roles: Roles, spec: Spec) -> Points:
    """Return a point for each mark. Of equals, the first value of `spec.best` wins."""
    if spec.best is None:
        return points
    y, count = numbers(points.summary, spec.y), len(points.summary)
    known = np.isfinite(y)
    placing = [*filter(None, [roles.x]), *roles.series, *roles.panels]
    marks = group_ids((points.keys[name].codes for name in placing), count)
    # An estimate never competes with a measurement.
    estimated = (texts(points.summary, "energy_source") == ESTIMATED) & is_energy(spec.y) & known
    contests = group_ids((marks, estimated.astype(np.intp)), count)

    ranked = np.lexsort((points.keys[spec.best].codes, -y if higher_is_better(spec.y) else y))
    # A mark with no ok trial keeps one of its points, and so its gap.
    ranked = ranked[(known | ~np.isin(marks, marks[known]))[ranked]]
    firsts = np.unique(contests[ranked], return_index=True)[1]
    return points.take(np.sort(ranked[firsts]))
