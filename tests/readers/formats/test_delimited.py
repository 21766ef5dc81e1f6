import bz2
import csv
import gzip
import io
import lzma

import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from ghvae.errors import InputError
from ghvae.readers.batch import Context
from ghvae.readers.formats import delimited, text
from tests.readers.reading import read, utc

HEADER = ["id", "created_at", "text", "score"]
ROWS = [
    ["1213457310665842689", "2024-03-01 08:15:30", 'Très bon café; "vraiment", merci', "0.5"],
    ["1213457310665842691", "2024-03-02 09:00:00", "two\nlines", "-0.25"],
    ["1213457310665842693", "2024-03-03 10:00:00", "Größe für alle | schön", "1"],
]


def written(rows=(HEADER, *ROWS), **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return out.getvalue()


CLEAN = written()
WAYS = {
    "clean": CLEAN,
    "semicolons and decimal commas": written(
        [HEADER, *([*row[:3], row[3].replace(".", ",")] for row in ROWS)], delimiter=";"
    ),
    "tabs": written(delimiter="\t"),
    "pipes": written(delimiter="|"),
    "all quoted": written(quoting=csv.QUOTE_ALL),
    "backslashes": CLEAN.replace('""', '\\"'),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "crcrlf": CLEAN.replace("\n", "\r\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "title": "Mentions, March\nDate,2024-03-04\n\n" + CLEAN,
    "blank lines above": "\n" * 70 + CLEAN,
    "padded title": "Mentions,,,\n,,,\n" + CLEAN,
    "sep line": "sep=;\n" + written(delimiter=";"),
    "empty rows": written([HEADER, [], ROWS[0], [""] * 4, *ROWS[1:], [], []]),
    "other header": written([[" Tweet ID", "Created At", "TEXT", "Sentiment-Score"], *ROWS]),
    "joined files": written([HEADER, ROWS[0]]) + "\ufeff" + written([HEADER, *ROWS[1:]]),
    "index column": written([["", *HEADER], *([at, *row] for at, row in enumerate(ROWS))]),
    "trailing separator": written([HEADER, *([*row, ""] for row in ROWS)]),
    "empty cells left out": written([[*HEADER, "note"], *ROWS]),
    "guarded ids": written([HEADER, *([f'="{row[0]}"', *row[1:]] for row in ROWS)]),
    "padded ids": written([HEADER, *([f"{row[0]}\t", *row[1:]] for row in ROWS)]),
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
    "nul": CLEAN.replace("two", "t\0wo"),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")},
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zstd in two frames": b"".join(
        zstandard.compress(part.encode()) for part in (CLEAN[:40], CLEAN[40:])
    ),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "posts [1].csv"


@pytest.mark.parametrize("way", WAYS)
def test_every_way_of_saving_gives_the_same_posts(path, way):
    result = read(path, WAYS[way])
    assert result.posts.select("id", "created_at", "text", "sentiment").rows() == [
        (ROWS[0][0], utc(2024, 3, 1, 8, 15, 30), ROWS[0][2], 0.5),
        (ROWS[1][0], utc(2024, 3, 2, 9), ROWS[1][2], -0.25),
        (ROWS[2][0], utc(2024, 3, 3, 10), ROWS[2][2], 1),
    ]
    assert result.rejected.is_empty()


def test_weibo_in_gb18030_and_beijing_time(path):
    content = "微博id,发布时间,微博正文\n7\t,2019年02月04日 10:48,今天的天气很好，我们都很开心\n"
    result = read(path, content.encode("gb18030"))
    assert result.posts.select("id", "created_at", "text").rows() == [
        ("7", utc(2019, 2, 4, 2, 48), "今天的天气很好，我们都很开心")
    ]
    upgraded = Context(scales={"all": "text (upgraded)"})  # whose stored posts are in its zone
    assert read(path, context=upgraded)["created_at"] == [utc(2019, 2, 4, 10, 48)]


def test_a_stray_byte_costs_one_character(path):
    result = read(path, (CLEAN + written(ROWS) * 9).encode().replace(b"two", b"t\xffo", 1))
    assert result["text"][:3] == [ROWS[0][2], "t\ufffdo\nlines", ROWS[2][2]]
    assert "--encoding" in result.warned


def test_an_encoding_that_shows_only_late(path, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 1000)
    content = written([HEADER, *[ROWS[1]] * 100, ROWS[0]]).encode("cp1252")
    assert read(path, content)["text"][-1] == ROWS[0][2]


@pytest.mark.parametrize(
    ("encoding", "post"),
    [
        ("cp1251", "После обновления приложение не открывается"),
        ("cp932", "アップデートの後、アプリが開かなくなりました"),
        ("cp949", "업데이트 이후로 앱이 열리지 않습니다"),
    ],
)
def test_what_windows_saves_in_other_scripts(path, encoding, post):
    assert read(path, f"date,text\n2024-03-01,{post}\n".encode(encoding))["text"] == [post]


def test_the_encoding_flag_wins(path):
    content = "date,text\n2024-03-01,Привет\n".encode("cp1251")
    assert read(path, content, encoding="cp1251")["text"] == ["Привет"]


def test_bad_rows_are_rejected_with_their_line(path):
    result = read(
        path,
        "Title\nid,created_at,text,score\n"
        '1,2024-03-01,"a\nb",0.1\n'
        "2,2024-03-01,too, many,0.1\n"
        "3,2024-03-01\n"
        "4,soon,c,0.1\n"
        "5,2024-03-01,d,high\n"
        "6,2024-03-01,e,0.2\n"
        '7,2024-03-01,"cut o',
    )
    assert result["id"] == ["1", "6"]
    assert result.rejected.rows() == [
        (5, "the header has 4 cells, and this row 5", "2,2024-03-01,too, many,0.1"),
        (6, "the header has 4 cells, and this row 2", "3,2024-03-01"),
        (7, "the time 'soon' is unreadable", "4,soon,c,0.1"),
        (8, "score is not a number from -1 to 1 ('high')", "5,2024-03-01,d,high"),
        (10, "a quote is not closed", '7,2024-03-01,"cut o'),
    ]


def test_a_row_that_lacks_a_middle_cell_is_not_shifted(path):
    result = read(path, "date,text,lang\n2024-03-01,good,en\n2024-03-01,en\n")
    assert (result["text"], result.rejected_lines) == (["good"], [3])


@pytest.mark.parametrize(
    "texts",
    [
        ['a 5" screen', "fine", 'a 7" one'],
        ['"Great" service', "fine", "fine too"],
        ['"never closed', "fine", "fine too"],
        ['"opened here', "fine", 'closed here"'],
    ],
)
def test_a_stray_quote_swallows_no_neighbour(path, texts):
    rows = "".join(f"{at}\t2024-03-01\t{one}\t0.5\n" for at, one in enumerate(texts))
    assert read(path, "\t".join(HEADER) + "\n" + rows)["text"] == texts


def test_a_cell_of_several_lines_with_dates_and_commas_is_one_cell(path):
    cell = "Filed today:\nsold 9,750 shares on 2020-11-10, and so holds 92,000"
    assert read(path, written([HEADER[:3], [1, "2024-03-01", cell]]))["text"] == [cell]


def test_columns_without_a_header_are_named_by_position(path):
    content = '"0","11","Mon Apr 06 22:19:45 PDT 2009","ugh"\n"4","12","2009-04-07","yay"\n'
    with pytest.raises(InputError, match=r"(?s)--time-column 3 .*1: '0', '4'.*4: 'ugh', 'yay'"):
        read(path, content)
    result = read(path, content, time_column="3", label_column="1", text_column="4")
    assert result["sentiment"] == [-1, 1]
    assert result["created_at"][0] == utc(2009, 4, 7, 5, 19, 45)


def test_a_repeated_column_name_is_refused_where_the_columns_differ(path):
    content = "date,text,text\n2024-03-01,first,second\n"
    with pytest.raises(InputError, match=r"--text-column text or --text-column text\.1"):
        read(path, content)
    assert read(path, content.replace("second", "first"))["text"] == ["first"]
    assert read(path, content, text_column="text.1")["text"] == ["second"]


@pytest.mark.parametrize("content", ["", "\n\n", "id,created_at,text\n", "[]", "\ufeff"])
def test_a_file_without_rows_holds_no_posts(path, content):
    result = read(path, content)
    assert (result.reading.records, result.warned) == (0, "It holds no posts.")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(CLEAN.encode())[:-20], "cut off"),
        (zstandard.compress(CLEAN.encode())[:-20], "cut off"),
        (b"BZh9 is no bzip2", "damaged"),
        (b"PAR1 and no more", "cut off"),
        (b"PK\x03\x04 and no more", "workbook"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4, "not text"),
        ("<!DOCTYPE html><p>Sign in</p>", "HTML"),
        ("who,what\ncook,good\n", "--time-column"),
        ("date,what\n2024-03-01,good\n", "--text-column"),
        ("date,text\nsoon,good\n", "--date-format"),
        ("date,text\n2024-03-01,a,b\n", "no row can be read. Line 2"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_an_unreadable_file_is_named_with_the_cause(path, content, cause):
    with pytest.raises(InputError, match=cause) as raised:
        read(path, content)
    assert str(raised.value).startswith(str(path))


@pytest.mark.parametrize(
    ("options", "flag"),
    [
        ({"encoding": "klingon"}, "--encoding"),
        ({"encoding": "hex"}, "--encoding"),
        ({"timezone": "Mars/Olympus"}, "--timezone"),
        ({"score_range": (1, -1)}, "--score-range"),
        ({"score_range": (1, 1)}, "--score-range"),
        ({"year": 24}, "--year"),
        ({"text_column": "nothing"}, "--text-column"),
        ({"score_column": "score", "label_column": "text"}, "not both"),
    ],
)
def test_an_unusable_option_is_named(path, options, flag):
    with pytest.raises(InputError, match=flag):
        read(path, CLEAN, **options)


def test_an_endless_line_is_refused(path, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 1000)
    monkeypatch.setattr(delimited, "MAX_RECORD_BYTES", 5000)
    with pytest.raises(InputError, match="line 6 is longer"):
        read(path, CLEAN + "x" * 10_000)


@pytest.mark.slow
@settings(derandomize=True, deadline=None, max_examples=25)
@given(
    texts=st.lists(st.text('a",;\n é😀', max_size=12), min_size=1, max_size=12),
    separator=st.sampled_from(",;\t"),
    block_bytes=st.integers(60, 300),
)
def test_cells_and_lines_survive_any_cut_into_blocks(
    tmp_path_factory, texts, separator, block_bytes
):
    rows = [HEADER, *([at, "2024-03-01", f"<{one}>", 0.5] for at, one in enumerate(texts))]
    content = written([*rows, ["x", "never", "last", 0]], delimiter=separator)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "BLOCK_BYTES", block_bytes)
        path = tmp_path_factory.mktemp("cut") / "posts.csv"
        result = read(path, content.replace("\n", "\r\n"), encoding="utf-8")
    assert result["text"] == [f"<{one}>" for one in texts]
    assert result.rejected_lines == [content.count("\n")]
