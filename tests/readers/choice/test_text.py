import pytest

from ghvae.errors import InputError
from tests.readers.reading import read
from tests.readers.tables import OTHER_PROSE, TEXTS, TITLES, read_columns, written

TITLED = [f"{title}\n\n{text}" for title, text in zip(TITLES, TEXTS, strict=True)]


def texts(columns, **options):
    return read_columns({"date": written()} | columns, **options)["text"]


CASES = {
    "a title and a body": ({"title": TITLES, "text": TEXTS}, TITLED),
    "a title alone": ({"title": TITLES, "text": None}, TITLES),
    "some of each": (
        {"title": [*TITLES[:4], None, None], "text": [None, None, *TEXTS[2:]]},
        TITLES[:2] + TITLED[2:4] + TEXTS[4:],
    ),
    "a thread's title": ({"title": "Which kettle to buy", "body": TEXTS}, TEXTS),
    "a title cut from the body": ({"title": [t[:15] + "..." for t in TEXTS], "body": TEXTS}, TEXTS),
    "a title that quotes the body": (
        {
            "Title": [f"Ann (@ann): {t}, they say" for t in TEXTS],
            "Full Text": [f"{t}, they say" for t in TEXTS],
        },
        [f"{text}, they say" for text in TEXTS],
    ),
    "a sentence beside a title that half lack": (
        {"Title": ["Kettle news of the week", None] * 3, "Hit Sentence": TEXTS},
        TEXTS,
    ),
    "a description": ({"review_description": TEXTS, "developer_response": OTHER_PROSE}, TEXTS),
    "a better name that holds links": (
        {"content": "https://example.com/1", "comment": TEXTS},
        TEXTS,
    ),
    "a better name that holds one word": ({"post": "photo", "body_text": TEXTS}, TEXTS),
    "a better name that most rows lack": (
        {"text": [TEXTS[0]] + [None] * 5, "snippet": TEXTS},
        TEXTS,
    ),
    "a text and its cleaned copy": (
        {"a": TEXTS, "b": [text.lower()[:-2] for text in TEXTS]},
        TEXTS,
    ),
    "a text and its longer processed copy": (
        {"processed": [f"{text} [smile]" for text in TEXTS], "original": TEXTS},
        TEXTS,
    ),
    "a heading": ({"text_header": TITLES, "reviews": TEXTS}, TITLED),
    "an answer beside ticked options": (
        {
            "What matters": ["Look of the frame, Price of it all", "Look of the frame"] * 3,
            "Tell us more": [None, *TEXTS[1:]],
        },
        [None, *TEXTS[1:]],
    ),
    "two columns that take turns": (
        {"content": TEXTS[:3] + [None] * 3, "review": [None] * 3 + TEXTS[3:]},
        TEXTS,
    ),
    "pros and cons": (
        {"review_advice": OTHER_PROSE, "review_pros": TEXTS, "review_cons": TEXTS[::-1]},
        [f"{pro}\n\n{con}" for pro, con in zip(TEXTS, TEXTS[::-1], strict=True)],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_text_is_the_prose_that_most_rows_have(case):
    columns, expected = CASES[case]
    assert texts(columns) == expected


def test_two_unlike_columns_of_prose_are_refused_with_their_values():
    columns = {"first one": TEXTS, "second": OTHER_PROSE}
    with pytest.raises(InputError) as refusal:
        texts(columns)
    for part in ("--text-column 'first one'", "--text-column second", TEXTS[0], OTHER_PROSE[0]):
        assert part in str(refusal.value)
    assert texts(columns, text_column="first one+second")[0] == f"{TEXTS[0]}\n\n{OTHER_PROSE[0]}"


def test_a_file_without_a_header_shows_each_column(tmp_path):
    rows = [
        f"4,10{n},{time},{text}"
        for n, (time, text) in enumerate(zip(written(), TEXTS, strict=True))
    ]
    with pytest.raises(
        InputError, match="--time-column 3 --text-column 4 --score-column 1"
    ) as refusal:
        read(tmp_path / "export.csv", "\n".join(rows))
    assert f"\n  2: '100', '101'\n  3: '{written()[0]}'" in str(refusal.value)


def test_a_file_without_a_header_is_read_where_it_leaves_no_choice(tmp_path):
    rows = [f"ann,{time},{text},1200" for time, text in zip(written(), TEXTS, strict=True)]
    assert read(tmp_path / "export.csv", "\n".join(rows))["text"] == TEXTS


def test_what_reddit_puts_in_a_posts_place_is_no_text():
    removed = [
        "[ Removed by Reddit on account of violating the [content policy](/help/contentpolicy). ]",
        "[ Removed by moderator ]",
        "[deleted by user]",
        "[removed]",
    ]
    kept = ["[removed] the lid and it works", "[Deleted scenes were better]"]
    assert texts({"text": removed + kept}) == [None] * 4 + kept
    assert texts({"title": TITLES, "selftext": removed + TEXTS[4:]}) == TITLES[:4] + TITLED[4:]


def test_the_reading_tells_columns_zone_scale_and_a_first_post():
    columns = {"cid": range(6), "Date (PST)": written("%F %T", -7), "stars": 5, "by": "ann"}
    reading = read_columns(columns | {"title": TITLES, "review": TEXTS, "os": "ios"}).reading
    assert reading.lines() == [
        "time: Date (PST) (in America/Los_Angeles)",
        "text: title + review; sentiment: stars (1 to 5)",
        "id: cid; author: by; topic: (all)",
        "attributes: os",
    ]
    assert reading.first_post == f"2024-03-13 21:10:05 UTC, by 'ann', sentiment 1, {TITLED[0]!r}"
