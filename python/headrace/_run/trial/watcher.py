"""A profiler's hold on a trial."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Watcher:
    """`wrapper` runs the launcher, which so still times, ends and judges the program itself.

    `preload` goes before the program's malloc, and `environment` beneath its own variables.
    """

    wrapper: Sequence[str] = ()
    preload: Sequence[str] = ()
    environment: Mapping[str, str] = field(default_factory=dict)

    def variables(self, malloc: str) -> dict[str, str]:
        libraries = ":".join(filter(None, [*self.preload, malloc]))
        return {**self.environment, **({"LD_PRELOAD": libraries} if self.preload else {})}


UNWATCHED = Watcher()
