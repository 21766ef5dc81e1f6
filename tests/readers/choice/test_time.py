import pandas as pd
import pytest

from ghvae.errors import InputError
from ghvae.readers.batch import Context
from ghvae.readers.choice import sample
from tests.readers.reading import read, read_table, utc
from tests.readers.tables import EPOCHS, TEXTS, TIMES, local, read_columns, written

DAYS, CLOCKS = written("%Y-%m-%d", -6), written("%H:%M:%S", -6)
SCRAPED = "2024-06-01 08:00:00"

BEST = {
    "a zone's long name": {
        "created_at": written("%Y-%m-%d %H:%M:%S Central Standard Time", -6),
        **{"date": DAYS, "time": CLOCKS},
    },
    "a column of offsets": {"date": DAYS, "time": CLOCKS, "timezone": "-0600"},
    "an offset saved as a number": {"date": local(5.5), "timezone": 530},
    "a zone for each row": {
        "date": local(9)[:3] + local(-4)[3:],
        "tz": ["Asia/Tokyo"] * 3 + ["America/New_York"] * 3,
    },
    "an epoch beside a local time": {"date": local(3), "date_unixtime": list(map(str, EPOCHS))},
    "an epoch beside a day": {"reviewTime": written("%m 0%w, %Y"), "unixReviewTime": EPOCHS},
    "names that have lost their case": {
        "reviewtime": written("%m 0%w, %Y"),
        "unixreviewtime": EPOCHS,
    },
    "a zone in a column of any name": {"date": DAYS, "time": CLOCKS, "iso": written()},
    "seconds beside minutes": {"date": written("%Y-%m-%d %H:%M"), "posted_ts": EPOCHS},
    "a zone in the header": {"Date (PST)": local(-7)},
    "an offset in the header": {"Published (UTC+02:00)": local(2)},
    "UTC beside the home's zone": {"date": local(1), "date_gmt": local()},
    "an age beside a time": {"time": "3 days ago", "published_iso": written()},
    "a change beside the first time": {"updated_at": written(hours=90), "when": written()},
    "an export's time of a like name": {"date": SCRAPED, "timestamp": written()},
    "an export's time of a better name": {"created_at": SCRAPED, "timestamp": written()},
    "an export's time beside a rating's": {"timestamp": SCRAPED, "rating_date": written()},
}


@pytest.mark.parametrize("case", BEST)
def test_the_time_is_the_most_exact_with_a_zone(case):
    columns = BEST[case] | {"text": TEXTS}
    assert read_columns(columns, Context(timezone="Asia/Kolkata"))["created_at"] == TIMES


def test_a_title_may_name_the_zone(tmp_path):
    content = f"Mentions\nTime zone: Asia/Tokyo\ndate,text\n{local(9)[0]},{TEXTS[0]}\n"
    assert read(tmp_path / "export.csv", content)["created_at"] == TIMES[:1]


def test_the_flag_beats_the_files_zone():
    columns = {"date": local(), "timezone": "-0600", "text": TEXTS}
    assert read_columns(columns, timezone="UTC")["created_at"] == TIMES


def test_an_epoch_settles_dates_whose_order_is_open():
    days = [utc(2024, 3, day) for day in range(1, 7)]
    columns = {"reviewTime": [f"03 {day.day}, 2024" for day in days], "reviewText": TEXTS}
    with pytest.raises(InputError, match="--date-format"):
        read_columns(columns)
    epochs = {"unixReviewTime": [int(day.timestamp()) for day in days]}
    assert read_columns(columns | epochs)["created_at"] == days


def test_two_times_that_are_equally_likely_are_refused_with_the_flag_and_the_key():
    columns = {"date": written(), "timestamp": written(hours=900), "text": TEXTS}
    with pytest.raises(InputError) as refusal:
        read_columns(columns)
    for part in ("--time-column date", 'time_column = "timestamp"', f"date: '{written()[0]}'"):
        assert part in str(refusal.value)
    assert read_columns(columns, time_column="date")["created_at"] == TIMES


@pytest.mark.parametrize("other", ["signup_date", "post_created"])
def test_one_days_comments_do_not_take_the_times_of_older_things(other):
    older = written() * 5 if other == "post_created" else [f"2019-01-{n:02}" for n in range(1, 31)]
    result = read_columns({"timestamp": SCRAPED, other: older, "comment": TEXTS * 5})
    assert set(result["created_at"]) == {utc(2024, 6, 1, 8)}


def test_the_time_that_is_named_like_the_text_comes_first():
    columns = {"created_date": SCRAPED, "review_date": written() * 5, "review_text": TEXTS * 5}
    assert read_columns(columns)["created_at"] == TIMES * 5


@pytest.mark.parametrize("n_sampled", [2, 6])
def test_each_row_of_stacked_exports_is_read_from_the_columns_that_it_fills(monkeypatch, n_sampled):
    monkeypatch.setattr(sample, "SAMPLE_ROWS", n_sampled)
    play, apple = {"at": local(), "content": TEXTS}, {"date": local(), "review": TEXTS}
    columns = {name: cells[:3] + [None] * 3 for name, cells in play.items()}
    columns |= {name: [None] * 3 + cells[3:] for name, cells in apple.items()}
    result = read_columns(columns)
    assert (result["created_at"], result["text"]) == (TIMES, TEXTS)


def test_another_time_never_stands_in_for_one_that_cannot_be_read():
    with pytest.raises(InputError, match="--year"):
        read_columns({"date": written("%b %d %H:%M"), "due_date": written(), "text": TEXTS})


def test_the_exports_time_never_stands_in_for_ages():
    ages = [f"{n} months ago" for n in range(2, 8)]
    with pytest.raises(InputError, match="relative"):
        read_columns({"date": ages, "timestamp": SCRAPED, "text": TEXTS})


def test_times_worked_out_from_ages_are_rough():
    ages = ["2 days ago", "2 days ago", "1 month ago", "1 month ago", "1 year ago", "1 year ago"]
    worked_out = [EPOCHS[0] - 86_400 * days for days in (2, 2, 30, 30, 365, 365)]
    rough = read_columns({"time": ages, "time_parsed": worked_out, "text": TEXTS})
    assert rough.reading.rough_times
    assert "rough" in rough.warned
    assert not read_columns({"time": ages, "posted": EPOCHS, "text": TEXTS}).reading.rough_times


@pytest.mark.parametrize(
    "day",
    [
        "Reviewed in the United States on March 3, 2024",
        "Written 3 March 2024",
        "Avaliado no Brasil em 3 de março de 2024",
        "Bewertet in Deutschland am 3. März 2024",
        "3 марта 2024 г.",
        "3 Maret 2024",
        "2024년 3월 3일",
    ],
)
def test_a_review_sites_date(day):
    assert read_columns({"when written": [day], "text": TEXTS[0]})["created_at"] == [
        utc(2024, 3, 3)
    ]


def test_a_videos_length_is_no_clock():
    columns = {"date": ["2024-03-03"], "duration": "03:45", "text": TEXTS[0]}
    assert read_columns(columns)["created_at"] == [utc(2024, 3, 3)]


def test_a_month_alone_is_refused_by_name():
    with pytest.raises(InputError, match="no day"):
        read_columns({"date": ["March 2022"], "text": TEXTS[0]})


def test_a_pandas_period_is_its_first_moment(tmp_path):
    frame = pd.DataFrame({"date": pd.period_range("2024-03-13", periods=2), "score": [0.5, 0.25]})
    frame.to_parquet(tmp_path / "days")
    for result in (read_table(frame), read(tmp_path / "days")):
        assert result["created_at"] == [utc(2024, 3, 13), utc(2024, 3, 14)]
