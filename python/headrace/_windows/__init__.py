"""Window aggregates over a user's table, on the native engine."""

from headrace._windows.function import windows

__all__ = ["windows"]
