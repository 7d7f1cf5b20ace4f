"""The papers' figures: experiments that are run together, each drawn as one picture."""
