"""Whether signatures.matcher=hyperscan can run here."""

from headrace import _core


def missing_hyperscan() -> tuple[str, str] | None:
    """Return what is wrong and what to do, or None if a library works."""
    if obstacle := _core.hyperscan_obstacle():
        remedy = "Install libhyperscan5 or libvectorscan5 (Debian)."
        return f"Hyperscan cannot be used: {obstacle}", remedy
    return None
