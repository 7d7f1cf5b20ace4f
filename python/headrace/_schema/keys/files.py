"""The keys of a user's input and output files."""

from dataclasses import fields

from headrace._schema import inputs, values
from headrace._schema.key import Key, only_for
from headrace._schema.read_options import ReadOptions
from headrace._schema.values import one_of

_OPTION_SCOPES = {"time_zone": inputs.WITH_TIME_COLUMN, "encoding": inputs.FROM_ANY_TEXT}

# fmt: off
_PATH = [
    Key("input.path", values.text,
        "A file to read in place of generated input: once, or in laps if duration or tuples is "
        "given.", for_engine=False, is_text=True),
]

KEYS = _PATH + only_for(("windows", "application"), "to window queries and applications", [
    Key("input.key", values.columns,
        "The column of keys, or a list such as [a,b]; without it all rows share one.",
        inputs.KEYS_FROM_FILE, for_engine=False, is_text=True, takes_list=True),
    Key("input.values", values.columns,
        "The column of values: for algotrader the price, and for skyline a list such as [a,b,c].",
        inputs.FROM_FILE, for_engine=False, is_text=True, takes_list=True),
    Key("input.time", values.text, "The column of event times: timestamps, or numbers.",
        inputs.TIMES_FROM_FILE, for_engine=False, is_text=True),
    Key("input.time_unit", one_of(s="", ms="", us="", ns=""),
        "The unit of a column of numbers, which count from 1970 and may have fractions.",
        inputs.WITH_TIME_COLUMN, for_engine=False),
    Key("input.from", values.place_in_file,
        "Where the part to read starts: a time with input.time, else a row number from 0.",
        inputs.FROM_FILE, for_engine=False, is_text=True),
    Key("input.to", values.place_in_file, "The first time, or row number, after that part.",
        inputs.FROM_FILE, for_engine=False, is_text=True),
    *(Key(f"input.{option.name}", values.text, option.metadata["help"],
          _OPTION_SCOPES.get(option.name, inputs.FROM_FILE),
          for_engine=False, is_text=True) for option in fields(ReadOptions)),
    Key("output.path", values.text,
        "A CSV or Parquet file for the results, where only one trial runs.",
        for_engine=False, is_text=True),
])
# fmt: on
