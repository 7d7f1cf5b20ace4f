"""The papers' figures: experiments that are run together, each drawn as one picture."""

from headrace._figures.making import make_figures

__all__ = ["make_figures"]
