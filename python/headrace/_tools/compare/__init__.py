"""Comparing two runs point by point, or the points of one run."""
