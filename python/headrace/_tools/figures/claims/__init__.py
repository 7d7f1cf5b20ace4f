"""The claims of a figure: reading them, the points that they need, and their verdicts."""
