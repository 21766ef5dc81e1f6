"""Six invented posts, to put under the headers of any tool."""

from datetime import timedelta

import polars as pl

from tests.readers.reading import read_table, utc

TEXTS = [
    "The kettle boils in a minute",
    "My lid broke after two days",
    "It came on a Tuesday morning",
    "Happy with the blender so far",
    "Support never wrote back to me",
    "A fair price for what it does",
]
TITLES = ["Quick", "Broken", "On time", "Good buy", "No answer", "Worth it"]
OTHER_PROSE = [f"Thank you for writing, case {n} is open" for n in range(6)]
TIMES = [utc(2024, 3, 13, 21, 10, 5) + n * timedelta(days=1, minutes=61) for n in range(6)]
EPOCHS = [int(time.timestamp()) for time in TIMES]
IDS = [f"k{n}0{n}" for n in range(6)]
AUTHORS = ["ann", "bo", "ann", "cy", "bo", "dee"]
STARS = [5, 1, 3, 5, 2, 4]
STAR_SENTIMENT = [1, -1, 0, 1, -0.5, 0.5]


def written(form="%Y-%m-%dT%H:%M:%SZ", hours=0):
    return [(time + timedelta(hours=hours)).strftime(form) for time in TIMES]


def local(hours=0):
    return written("%Y-%m-%d %H:%M:%S", hours)


def read_columns(columns, context=None, **options):
    return read_table(pl.DataFrame(columns), context, **options)
