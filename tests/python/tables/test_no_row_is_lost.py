"""However a table's layout is disturbed, every data row arrives or there is an error."""

import random
import warnings

import pytest

import headrace

TITLES = [["Report"], ["Trades", "by day"], ["Made", "2024-01-31"], ["# a comment"], ["Rows:", "7"]]
CELLS = {
    "k": lambda rng: rng.choice(["a", "b", "NA", "007"]),
    "t": lambda rng: f"2024-01-{rng.randint(1, 31):02}",
    "w": lambda rng: rng.choice(["", "7", "2.5"]),
    "x": lambda rng: str(rng.randrange(3)),
}


def random_file(rng):
    """Return the text, where its column v is at first, v's values, and whether it is regular."""
    names = rng.sample(list(CELLS), rng.randint(0, 3))
    names.insert(position := rng.randint(0, len(names)), "v")
    has_header, is_regular = rng.random() < 0.7, True
    rows = [*rng.sample(TITLES, rng.randint(0, 2 if has_header else 1)), *[[]] * rng.randint(0, 1)]
    delimiter = rng.choice(",;\t|")
    rows += [names] * has_header
    values = []
    for _ in range(rng.randint(1, 12)):
        if values and rng.random() < 0.1:
            is_regular = False
            wider = [*names, rng.choice("wx")]
            names = rng.choice([names, wider, wider, names[: max(len(names) - 1, position + 1)]])
            rows += rng.choice([[], [names], [names], [[name.upper() for name in names]]])
        if rng.random() < 0.15:
            rows.append(rng.choice([[], [""] * len(names)]))
        values.append(None if values and rng.random() < 0.1 else rng.randrange(10, 1000))
        cell = str(values[-1] or "NA")
        rows.append([cell if name == "v" else CELLS[name](rng) for name in names])
    return "".join(delimiter.join(row) + "\n" for row in rows), position, values, is_regular


@pytest.mark.parametrize("seed", range(6))
def test_every_data_row_arrives_or_there_is_an_error(save, read_in_blocks_of, seed):
    rng, read = random.Random(seed), []
    for _ in range(50):
        read_in_blocks_of(rng.choice([40, 1 << 20]))
        content, position, values, is_regular = random_file(rng)
        try:
            with warnings.catch_warnings(action="ignore"):
                result = headrace.windows(save(content), 1, value=position + 1, aggregate="sum")
        except headrace.InputError:
            result = None
        assert result is None or result["sum"].tolist() == [each or 0 for each in values], content
        read += [result is not None] * is_regular
    assert sum(read) > 0.7 * len(read), "refusing everything would lose no row either"
