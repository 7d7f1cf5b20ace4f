"""The keys of the workloads that only allocate and free."""

from headrace._config.key import Key

KEYS: list[Key] = []
