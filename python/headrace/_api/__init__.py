"""The Python calls that `headrace` exports."""

from headrace._api.displaying import register_formatters

register_formatters()
