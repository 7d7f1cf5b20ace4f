"""The Python calls that `headrace` exports."""
