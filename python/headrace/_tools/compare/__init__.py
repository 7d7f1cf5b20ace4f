"""Comparing two runs, point by point."""
