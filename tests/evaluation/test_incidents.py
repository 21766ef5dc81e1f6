from datetime import datetime, time, timedelta

import polars as pl
import pytest

from ghvae.errors import InputError
from ghvae.evaluation.dated import Period, read_periods
from ghvae.evaluation.incidents import Scorecard
from tests.pipeline import day

DAYS = 200
INCIDENTS = [
    Period("a", day(30), day(40), 10, "log ?in"),
    Period("a", day(80), day(80), 0, "crash"),
    Period("a", day(120), day(125), 6, "price"),
]
UNSURE = [Period("a", day(170), day(171))]


def at(number, hour):
    return datetime.combine(day(number), time()) + timedelta(hours=hour)


HOURS = pl.DataFrame(
    [
        ("a", day(number), at(number, hour + 1), 4, 40 if (number, hour) == (30, 12) else 1)
        for number in range(DAYS)
        for hour in range(24)
    ],
    ["topic", "day", "hour_end", "n_posts", "n_negative"],
    orient="row",
)
# In the warm-up; caught; a day too late; caught on the third day; two that are one; unsure.
ALARMS = pl.DataFrame(
    [("a", day(number), at(number, 14)) for number in (5, 30, 81, 122, 150, 153, 173)],
    ["topic", "day", "alarmed_at"],
    orient="row",
)
EVENTS = pl.DataFrame(
    [("a", day(30), day(35), "Cannot LOG IN"), ("a", day(122), day(122), "It crashes")],
    ["topic", "detected_on", "latest_day", "title"],
    orient="row",
)


def test_each_incident_has_its_delay_and_whether_it_was_named():
    rows = Scorecard(HOURS, INCIDENTS, UNSURE).each_incident(ALARMS, EVENTS)
    found = [(row["hours_late"], row["named"]) for row in rows]
    assert found == [(4, True), (None, False), (56, False)]


def test_the_table_counts_other_alarms_on_the_days_that_are_left():
    ours, negative, posts = Scorecard(HOURS, INCIDENTS, UNSURE).table(ALARMS, EVENTS)
    other_days = DAYS - 14 - 28 - 18 - 23 - 6
    assert list(ours.values()) == ["ghvae", 3, 2, 1, 56, round(365 / other_days, 1)]
    assert (negative["caught"], negative["other_alarms_a_year"], posts["caught"]) == (1, 0, 0)


def test_a_file_as_a_spreadsheet_saves_it_is_read(tmp_path):
    text = "\ufefftopic, first_day,last_day,hour,note\r\na, 2024-01-31,2024-02-01,,x\r\n,,,,\r\n"
    (tmp_path / "a.csv").write_text(text, "utf-8")
    assert read_periods(tmp_path / "a.csv") == [Period("a", day(30), day(31))]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a,31/01/2024,2024-02-01,,", "first_day"),
        ("a,2024-02-02,2024-02-01,,", "last_day is before"),
        ("a,2024-02-01,2024-02-01,24,", "<= 23"),
        ("a,2024-02-01,2024-02-01,,(", "no regular expression"),
    ],
)
def test_a_bad_row_is_named(tmp_path, row, cause):
    (tmp_path / "a.csv").write_text(f"topic,first_day,last_day,hour,about\n{row}\n")
    with pytest.raises(InputError, match=f"line 2: [^.]*.?{cause}"):
        read_periods(tmp_path / "a.csv")
