"""The commands that say what headrace and this machine offer."""

from typing import Annotated

from headrace._cli.options import words
from headrace._cli.output import print_rows
from headrace._messages import printable


def list_topic(
    topic: Annotated[
        str | None,
        words(
            "TOPIC", "workloads, patterns, allocators, waits, queues, keys, metrics, experiments."
        ),
    ] = None,
) -> None:
    """List what can be set, swept and measured."""
    from headrace._tools.catalog.topics import rows_of

    rows = rows_of(topic)
    print_rows([_folded_key(row) for row in rows] if topic == "keys" else rows)


def new(
    kind: Annotated[str, words("KIND", "wait, queue, allocator or workload.")],
    name: Annotated[str, words("NAME", "Letters, digits and _.")],
) -> None:
    """Write NAME.cpp, a short part that works as it is."""
    from headrace._api import templates

    print(f"Wrote {printable(str(templates.new(kind, name)))}.")


def doctor() -> None:
    """Say what this machine can measure, and how to get the rest."""
    from headrace._tools.catalog.doctor import examine

    print_rows(
        [
            {
                "check": finding["check"],
                "ok": "yes" if finding["ok"] else "no",
                "found": f"{finding['found']}\n{finding['remedy']}",
            }
            for finding in examine()
        ]
    )


def _folded_key(row: dict[str, str]) -> dict[str, str]:
    """Five columns are too wide for a terminal."""
    sentences = [row["description"]]
    if row["values"]:
        sentences.append(f"Takes {row['values']}.")
    if row["applies"] != "always":
        sentences.append(f"Applies {row['applies']}.")
    return {"name": row["name"], "default": row["default"], "description": " ".join(sentences)}
