import io
from contextlib import redirect_stdout

import headrace


def shown(trials, format="table", per_trial=False):
    """Return what `headrace.show` prints, without the last newline."""
    with redirect_stdout(io.StringIO()) as out:
        headrace.show(trials, format=format, trials=per_trial)
    return out.getvalue().removesuffix("\n")
