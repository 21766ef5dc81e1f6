from datetime import UTC, date, datetime, timedelta, timezone

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ghvae.errors import InputError
from ghvae.readers.batch import Context
from ghvae.readers.formats import columnar
from ghvae.readers.options import ReadOptions
from ghvae.readers.times.instants import Times
from tests.readers.reading import read_table, utc

BERLIN = Context(timezone="Europe/Berlin")


def read_times(cells, context=None, **options):
    return read_table(pl.DataFrame({"created_at": cells, "text": "good"}), context, **options)


@pytest.mark.parametrize(
    "written",
    [
        "2020-02-14T19:05:00Z",
        "2020-02-14T19:05:00.000000000Z",
        "2020-02-14 11:05:00 -0800",
        "2020-02-15T00:35+05:30",
        "2020-02-14 19:05:00+00",
        "2020-02-14 19:05:00 UTC",
        "2020-02-14T20:05:00+01:00[Europe/Paris]",
        "Fri Feb 14 19:05:00 +0000 2020",
        "Fri Feb 14 11:05:00 PST 2020",
        "Fri, 14 Feb 2020 19:05:00 GMT",
        "Fri Feb 14 2020 20:05:00 GMT+0100 (Central European Standard Time)",
        "Feb 14, 2020 · 7:05 PM UTC",
        "1581707100",
        "1581707100.0",
        "1581707100000",
        "1581707100000000",
        "1581707100000000000",
        "1.5817071000E+09",
        1581707100,
        1581707100.0,
        1581707100000,
        datetime(2020, 2, 14, 19, 5, tzinfo=UTC),
        # Without an offset: in Berlin, an hour ahead.
        "2020-02-14 20:05",
        " 2020/2/14 20:05:00 ",
        "14.02.2020 20:05",
        "14.02.2020 20.05",
        "2020-02-14 20:05 | Variation: red, 2 m",
        "14/02/20 20:05",
        "2/14/2020 8:05:00\u202fPM",
        "February 14th, 2020 at 8:05 p.m.",
        "8:05 PM · Feb 14, 2020",
        "14-Feb-20 20:05",
        "14. Februar 2020, 20:05 Uhr",
        "14 févr. 2020 à 20h05",
        "14 de febrero de 2020 20:05",
        "2020年02月14日 20:05",
        "2020年2月14日 下午8:05",
        "2020年2月14日 20时05分",
        "２０２０-０２-１４ ２０:０５",
        "20200214T200500",
        "20200214200500",
        "43875.8368055556",
        "43875,8368055556",
        43875.8368055556,
        datetime(2020, 2, 14, 20, 5),
    ],
)
def test_spellings(written):
    options = {"date_format": "%d/%m/%y"} if written == "14/02/20 20:05" else {}
    cells = pl.Series([written])
    times = Times(ReadOptions(**options), BERLIN.timezone, lambda: [cells])
    assert times.read(cells).to_list() == [utc(2020, 2, 14, 19, 5)]


@pytest.mark.parametrize("written", ["2020-08-14", "20200814", "14 ago 2020", date(2020, 8, 14)])
def test_a_day_alone_starts_in_the_homes_zone(written):
    assert read_times([written], BERLIN)["created_at"] == [utc(2020, 8, 13, 22)]


def test_twelve_on_a_twelve_hour_clock():
    times = read_times(["Feb 14, 2020 12:30 AM", "Feb 14, 2020 12:30 PM", "Feb 14, 2020 3 PM"])
    assert [time.hour for time in times["created_at"]] == [0, 12, 15]


def test_offsets_count_wherever_they_appear():
    cells = ["2024-01-05 12:00:00", "2024-01-05 12:00:00+09:00", "2024-01-05T12:00:00Z"]
    for ordered in (cells, cells[::-1]):
        assert sorted(time.hour for time in read_times(ordered, BERLIN)["created_at"]) == [
            3,
            11,
            12,
        ]


def test_the_flags_zone_beats_the_homes_and_the_columns_name():
    frame = pl.DataFrame({"Date (UTC)": ["2024-01-05 12:00"], "text": "good"})
    assert read_table(frame, BERLIN)["created_at"] == [utc(2024, 1, 5, 12)]
    assert read_table(frame, BERLIN, timezone="Asia/Tokyo")["created_at"] == [utc(2024, 1, 5, 3)]


def test_hours_that_clocks_skip_or_repeat_are_kept():
    result = read_times(["2024-03-31 02:30", "2024-10-27 02:30"], BERLIN)
    assert result["created_at"] == [utc(2024, 3, 31, 1, 30), utc(2024, 10, 27, 0, 30)]
    assert "skipped: 1." in result.warned


def test_a_date_and_a_clock_in_two_columns():
    frame = pl.DataFrame({"Date": ["2024-01-05"], "Time": ["8:05 PM"], "text": "good"})
    assert read_table(frame)["created_at"] == [utc(2024, 1, 5, 20, 5)]


@pytest.mark.parametrize(("telling", "month"), [("25/04/2024", 4), ("04/25/2024", 3)])
def test_late_dates_decide_the_order_of_early_ones(monkeypatch, telling, month):
    monkeypatch.setattr(columnar, "CHUNK_ROWS", 10)
    assert read_times(["03/04/2024"] * 30 + [telling] * 2)["created_at"][0].month == month


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["03/04/2024", "05/04/2024"], "--date-format '%d/%m/%Y' or --date-format '%m/%d/%Y'"),
        (["03.04.24", "05.04.24"], "--date-format '%d.%m.%y'"),
        (["25/03/24"], "2024-03-25 or 2025-03-24"),
        (["03/04/2024"] * 50 + ["13/04/2024"], "--date-format"),
        (["25/04/2024", "04/25/2024"], "two orders"),
        (["2024-11-03", "2024-12-03", "13/03/2024", "14/03/2024"], "swaps their day and month"),
        (["45599.5", "45629.5", "13/03/2024", "14/03/2024"], "swaps their day and month"),
        (["01月05日 23:38"], "--year"),
        (["Jan 5 23:38", "2020-01-06"], "--year"),
        (["5分钟前", "今天 10:48", "3 hours ago"], "relative"),
        (["Jan 5, 2024 10:00 IST"], "--timezone"),
        (["1.7E+12"], "rounded"),
        (["38:12.0"], "unreadable"),
        ([None, None], "no time"),
    ],
)
def test_an_open_question_names_its_flag(cells, message):
    with pytest.raises(InputError, match=message):
        read_times(cells)


@pytest.mark.parametrize(
    ("written", "options", "expected"),
    [
        ("03/04/2024", {"date_format": "%m/%d/%Y"}, utc(2024, 3, 4)),
        ("03/04/24 10:00", {"date_format": "%d/%m/%Y"}, utc(2024, 4, 3, 10)),
        ("03/04/24", {"date_format": "%y/%m/%d"}, utc(2003, 4, 24)),
        ("05012024", {"date_format": "%d%m%Y"}, utc(2024, 1, 5)),
        ("240105 10.0.7.0", {"date_format": "%y%m%d %H.%M.%S.%f"}, utc(2024, 1, 5, 10, 0, 7)),
        ("Jan 5 2024 10:00 EST", {"date_format": "%b %d %Y %H:%M %Z"}, utc(2024, 1, 5, 15)),
        ("02月29日 23:38", {"year": 2020}, utc(2020, 2, 29, 23, 38)),
        ("01-05 10:48", {"year": 2020, "date_format": "%m-%d %H:%M"}, utc(2020, 1, 5, 10, 48)),
        ("Jan 5, 2024 10:00 IST", {"timezone": "Asia/Kolkata"}, utc(2024, 1, 5, 4, 30)),
        ("01/01/2024", {}, utc(2024, 1, 1)),
    ],
)
def test_a_flag_settles_it(written, options, expected):
    assert read_times([written], **options)["created_at"] == [expected]


def test_one_year_for_a_file_that_runs_over_new_year_is_refused():
    with pytest.raises(InputError, match="New Year"):
        read_times(["12月31日", "01月02日"], year=2020)
    assert not read_times(["01月02日", "02月02日"], year=2020).warned


def test_a_format_that_the_file_belies_is_refused():
    with pytest.raises(InputError, match="Check --date-format"):
        read_times([f"03/{day:02}/2024" for day in range(1, 29)], date_format="%d/%m/%Y")


@pytest.mark.parametrize(
    "bad",
    ["", "0", "1970-01-01", "9999-12-31", "0001-01-01", "2024-02-30", "2024-01-05 25:00", "NaT"],
)
def test_an_absurd_time_costs_its_row_alone(bad):
    result = read_times(["2024-01-05 10:00", bad, "2024-01-06 10:00"], BERLIN)
    assert (result.posts.height, result.rejected_lines) == (2, [2])


def test_typed_times_beyond_any_calendar_are_rejected():
    cells = pl.Series([1704448800000, 2**62, -(2**62)]).cast(pl.Datetime("ms"))
    assert read_times(cells, BERLIN).rejected_lines == [2, 3]


MOMENTS = st.datetimes(datetime(1981, 1, 1), datetime(2025, 12, 31)).map(
    lambda moment: moment.replace(microsecond=0, tzinfo=UTC)
)
WITH_OFFSET = ["%Y-%m-%dT%H:%M:%S%z", "%a %b %d %H:%M:%S %z %Y", "%d %B %Y %I:%M:%S %p %z"]
PROPERTY = settings(derandomize=True, deadline=None, max_examples=25)


@pytest.mark.slow
@PROPERTY
@given(st.lists(st.tuples(MOMENTS, st.integers(-48, 56), st.integers(0, 5)), min_size=1))
def test_a_mix_of_sure_spellings_gives_the_moments(cases):
    def spell(moment, quarters, way):
        if way < len(WITH_OFFSET):
            zone = timezone(timedelta(minutes=15 * quarters))
            return moment.astimezone(zone).strftime(WITH_OFFSET[way])
        return str(int(moment.timestamp()) * 1000 ** (way - len(WITH_OFFSET)))

    result = read_times([spell(*case) for case in cases], BERLIN)
    assert result["created_at"] == [moment for moment, _, _ in cases]


@pytest.mark.slow
@PROPERTY
@given(
    start=MOMENTS,
    gaps=st.lists(st.integers(0, 40), min_size=1, max_size=10),
    form=st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m-%d-%y", "%y/%m/%d"]),
)
def test_numeric_dates_are_right_or_refused(start, gaps, form):
    days = [start.date() + timedelta(gap) for gap in gaps]
    cells = [day.strftime(form) for day in days]
    try:
        result = read_times(cells)
    except InputError as error:
        assert "--date-format" in str(error)
        result = read_times(cells, date_format=form)
    assert [time.date() for time in result["created_at"]] == days


@pytest.mark.slow
@PROPERTY
@given(st.text("0123456789 -/.:,TZ+apm年月eE", max_size=24))
def test_any_cell_is_read_rejected_or_refused(cell):
    try:
        result = read_times(["2024-01-25", cell], BERLIN)
    except InputError as error:
        assert "--" in str(error)
    else:
        assert result.reading.records == 2
