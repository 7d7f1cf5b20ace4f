"""A random table, saved in a random dialect, reads back the same."""

import csv
import gzip
import io
import random
from datetime import datetime, timedelta

import pytest

KEYS = ["NA", "007", "null", "Zürich", "a,b", "x;y", 'say "hi"', "two\nlines", "a|b", "1.5", None]
TIME_FORMATS = [
    "%Y-%m-%dT%H:%M:%S",
    "%Y/%m/%d %H:%M:%S",
    "%d.%m.%Y %H:%M:%S",
    "%m/%d/%y %H:%M:%S",
    "%m/%d/%Y %I:%M:%S %p",
    "%b %d, %Y %I:%M:%S %p",
]
ROLES = {"name": "key", "price": "value", "size": "value", "when": "time"}


def random_rows(rng):
    def sometimes_missing(cell):
        return None if rng.random() < 0.1 else cell

    rows = [
        {
            "name": rng.choice(KEYS),
            "price": sometimes_missing(round(rng.uniform(-1e4, 1e4), rng.randrange(5))),
            "size": sometimes_missing(rng.randrange(-(10 ** rng.randrange(19)), 10**6)),
            "when": datetime(2000, 1, 1) + timedelta(seconds=rng.randrange(10**9)),
        }
        for _ in range(rng.randrange(25))
    ]
    # One row, anywhere, shows the marks and the order of dates.
    proof = {"name": "a", "price": 0.5, "size": 1234567, "when": datetime(2024, 1, 31)}
    rows.insert(rng.randint(0, len(rows)), proof)
    return rows


def saved_in_random_dialect(rng, rows, names, has_header):
    decimal = rng.choice(".,")
    grouping = rng.choice(["", " ", "'", "," if decimal == "." else "."])
    marks = str.maketrans({".": decimal, ",": grouping})
    time_format, missing = rng.choice(TIME_FORMATS), rng.choice(["", "NA", "NaN"])

    def spelt(name, cell):
        if name == "name":
            return cell
        if name == "when":
            return cell.strftime(time_format)
        return missing if cell is None else f"{cell:,}".translate(marks)

    writer = csv.writer(
        stream := io.StringIO(),
        delimiter=rng.choice(",;\t|"),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        lineterminator=rng.choice(["\n", "\r\n"]),
    )
    trailing = rng.choice([[], [""]])
    if has_header:
        writer.writerows(rng.choice([[], [["Report"], []], [["Made", "2024-01-31"], []]]))
        writer.writerow([rng.choice([name, name.upper(), f"{name} "]) for name in names] + trailing)
    for row in rows:
        writer.writerow([spelt(name, row[name]) for name in names] + trailing)
        if rng.random() < 0.1:
            writer.writerow(rng.choice([[], [""] * len(names)]))
    content = stream.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))
    return rng.choice([bytes, gzip.compress])(content)


@pytest.mark.parametrize("seed", range(150))
def test_a_random_table_in_a_random_dialect_reads_back(read, read_in_blocks_of, seed):
    rng = random.Random(seed)
    read_in_blocks_of(rng.choice([101, 400, 1 << 20]))
    rows = random_rows(rng)
    names = rng.sample(list(ROLES), len(ROLES))
    has_header = rng.random() < 0.7
    file = saved_in_random_dialect(rng, rows, names, has_header)

    wanted = [f"{name if has_header else at}:{ROLES[name]}" for at, name in enumerate(names, 1)]
    assert repr(read(file, *wanted)) == repr([[row[name] for row in rows] for name in names])
