"""The `runtime` key: this engine, or a peer that runs the same query."""

from headrace._schema.parts import parts_of, with_trait
from headrace._schema.values import Point

NATIVE = "native"
JVM_RUNTIMES = with_trait("runtime", "on_jvm")


def runtime_ignores(point: Point, key: str) -> bool:
    return key in parts_of("runtime")[str(point.get("runtime", NATIVE))].ignored_keys
