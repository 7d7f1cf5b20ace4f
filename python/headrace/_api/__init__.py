"""The Python calls that `headrace` exports."""

from headrace._api.notebook import register_formatters

register_formatters()
