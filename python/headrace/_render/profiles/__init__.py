"""The pictures and tables of a profile."""
