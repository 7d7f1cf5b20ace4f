"""From what the user typed to a checked grid of points."""
