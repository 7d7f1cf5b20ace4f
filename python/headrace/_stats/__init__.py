"""Summaries, ratios, rankings and gates, from frames alone."""
