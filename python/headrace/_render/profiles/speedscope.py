"""A profile's stacks in the file format of speedscope."""

import json

from headrace._files import write_atomically
from headrace._run.profilers.results import Profile


def write_speedscope(profile: Profile) -> None:
    """One file, in which each point is a profile to choose."""
    frames: dict[str, int] = {}
    profiles = []
    for point in profile.ok_points:
        stacks = point.table("stacks")
        samples = [
            [frames.setdefault(name, len(frames)) for name in stack.split(";")]
            for stack in stacks["stack"]
        ]
        weights = stacks["cpu_s"].tolist()
        profiles.append(
            {"type": "sampled", "name": point.label or profile.subject, "unit": "seconds"}
            | {"startValue": 0, "endValue": sum(weights), "samples": samples, "weights": weights}
        )
    document = {
        "$schema": "https://www.speedscope.app/file-format-schema.json",
        "name": profile.subject,
        "shared": {"frames": [{"name": name} for name in frames]},
        "profiles": profiles,
    }
    write_atomically(profile.folder / "stacks.speedscope.json", json.dumps(document) + "\n")
