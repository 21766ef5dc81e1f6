"""What a message offers works when it is followed, and what is left out is in no message."""

import re
import shlex
import tomllib

import pytest

from ghvae.errors import InputError
from ghvae.readers.advice import as_keys
from tests.readers.reading import offers, read
from tests.readers.tables import TEXTS, read_columns, written


def refusal(columns, **options):
    with pytest.raises(InputError) as raised:
        read_columns(columns, **options)
    return str(raised.value)


def test_an_offer_comes_with_all_else_that_the_file_needs():
    message = refusal({"flown": ["March 2024"] * 6, "text": TEXTS})
    flags = shlex.split(re.search(r"Add (.*)\. \(", message)[1])
    assert flags == ["--time-column", "flown", "--date-format", "%B %Y"]
    assert read_columns({"flown": ["March 2024"], "text": "a"}, **offers(message)[0])["text"] == [
        "a"
    ]


def test_a_flag_that_would_fail_is_not_offered():
    message = refusal({"date": ["Jan 5, 2024 10:00 CST"], "text": "a"})
    assert "--timezone America/Chicago or --timezone Asia/Shanghai. (" in message
    assert "--from-text" not in refusal({"date": written(), "rating": [1, 2, 3, 5, 6, 7]})


def test_a_watched_source_gets_keys_to_paste_and_no_values():
    message = as_keys(refusal({"date": written(), "timestamp": written(hours=900), "text": TEXTS}))
    assert message.endswith(
        'Add `time_column = "timestamp"` or `time_column = "date"` to the source\'s entry in '
        "ghvae.toml."
    )


def test_each_key_of_a_watched_source_s_advice_is_toml():
    message = as_keys(
        refusal({"date": written(), "text": TEXTS, "score": [0.1 * n for n in range(6)]})
    )
    assert [tomllib.loads(span) for span in re.findall("`(.*?)`", message)] == [
        {"score_range": [0, 1]},
        {"score_range": [-1, 1]},
        {"from_text": True},
    ]


SECRETS = ("ann@example.com", "5550100", "hunter2")


@pytest.mark.parametrize(
    "content",
    [
        "date,text,email,phone,note,os\n2024-03-01,fine,bo@example.com,1,a,ios\n"
        "soon,kept,ann@example.com,5550100,hunter2,ios\n"
        "ann@example.com,shifted,,,,ios\n"
        "2024-03-01,too,many,ann@example.com,5550100,hunter2,ios\n",
        '{"date": "2024-03-01", "text": "fine", "email": "bo@example.com", "os": "ios"}\n'
        '{"date": "soon", "text": "kept", "phone": 5550100, "user": {"bio": "hunter2"}}\n'
        '{"date": "ann@example.com", "text": "shifted"}\n'
        '{"date": "2024-03-01", "email": "ann@example.com", "phone": 5550100, "note": "hunter2\n',
    ],
    ids=["csv", "json"],
)
def test_what_is_left_out_is_in_no_rejected_row(tmp_path, content):
    result = read(tmp_path / "export", content, drop_column=("note",))
    assert result.rejected.height == 3
    assert "kept" in result.rejected["raw"][0]
    stored = str([result.rejected.rows(), result.posts.rows(), result.reading])
    assert [secret for secret in SECRETS if secret in stored] == []


def test_what_is_left_out_is_in_no_refusal():
    columns = dict(zip(["contact", "phone", "note"], SECRETS, strict=True)) | {"text": TEXTS}
    message = refusal(columns, drop_column=("note",))
    assert TEXTS[0] in message
    assert [secret for secret in SECRETS if secret in message] == []


def test_email_addresses_are_not_taken_for_authors():
    columns = {"date": written(), "text": TEXTS, "Username": SECRETS[0]}
    result = read_columns(columns)
    assert set(result["author"]) == {None}
    assert result.reading.mapping["left out"] == "Username (personal)"
