"""Parquet, frames and workbooks."""

import zipfile
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from ghvae.errors import InputError
from ghvae.readers.batch import Context
from ghvae.readers.formats import columnar, workbook
from ghvae.readers.options import ReadOptions
from ghvae.readers.read import read_file
from tests.readers.reading import read, read_table, utc

INDIA = timezone(timedelta(hours=5, minutes=30))
TABLE = pa.table(
    {
        "id": pa.array([2**63 + 1, None], pa.uint64()),
        "created_at": pa.array([utc(2024, 3, 1, 8)] * 2, pa.timestamp("ns", "+05:30")),
        "topic": pa.array(["Acme", None]).dictionary_encode(),
        "score": [Decimal("0.5"), None],
        "user": [{"name": "cook"}, None],
        "text": [["a list is no text"], []],
    }
)
POSTS = [
    (str(2**63 + 1), "Acme", utc(2024, 3, 1, 8), None, "cook", 0.5, 0.5, None, None, None),
    (None, "all", utc(2024, 3, 1, 8), None, None, None, None, None, None, None),
]


def test_parquet_and_frames_of_any_type(tmp_path):
    pq.write_table(TABLE, tmp_path / "posts")
    assert read(tmp_path / "posts").posts.rows() == POSTS
    assert read_table(TABLE).posts.rows() == POSTS
    assert (
        read_table(
            pl.DataFrame(TABLE.set_column(1, "date", [[utc(2024, 3, 1, 8)] * 2])).lazy()
        ).posts.rows()
        == POSTS
    )


def test_a_flagged_column_of_lists_is_refused():
    with pytest.raises(InputError, match="'text' holds lists"):
        read_table(TABLE, text_column="text")


def test_pandas_with_times_as_index_and_mixed_objects():
    index = pd.DatetimeIndex([datetime(2024, 3, 1, 13, 30, tzinfo=INDIA)] * 2)
    result = read_table(pd.DataFrame({"id": [1, "b"], "score": [0.5, None], 7: 0}, index))
    assert result.posts.select("id", "created_at", "sentiment").rows() == [
        ("1", utc(2024, 3, 1, 8), 0.5),
        ("b", utc(2024, 3, 1, 8), None),
    ]


def test_what_is_no_table_is_refused():
    with pytest.raises(InputError, match="not a Polars, pandas or Arrow table"):
        read_table("posts.csv")


def test_parquet_whose_text_is_not_utf8_is_refused(tmp_path):
    text = pa.array([b"caf\xe9"]).view(pa.string())
    pq.write_table(pa.table({"date": ["2024-03-01"], "text": text}), tmp_path / "posts")
    with pytest.raises(InputError, match="damaged"):
        read(tmp_path / "posts")


def test_a_partitions_folder_gives_its_column(tmp_path):
    frame = pl.DataFrame({"topic": ["A/B"], "date": [date(2024, 3, 1)], "score": [0.5]})
    pq.write_to_dataset(frame.to_arrow(), tmp_path, partition_cols=["topic"])
    assert read(next(tmp_path.rglob("*.parquet")))["topic"] == ["A/B"]


def test_parquet_streams_and_numbers_its_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(columnar, "CHUNK_ROWS", 4)
    days = [date(2024, 3, 1)] * 9 + [None]
    pl.DataFrame({"date": days, "score": 0.5}).write_parquet(tmp_path / "posts")
    _, batches = read_file(tmp_path / "posts", ReadOptions(), Context())
    assert [(len(one.posts), one.rejected["line"].to_pylist()) for one in batches] == [
        (4, []),
        (4, []),
        (1, [10]),
    ]


def save_workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd hh:mm"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 1, row)
    return path


def test_a_workbook_with_a_title_mixed_cells_and_several_sheets(tmp_path):
    header = ["ID", "Date", "Text", "Score"]
    path = save_workbook(
        tmp_path / "posts.xlsx",
        About=[["Exported by hand"]],
        Empty=[],
        March=[
            [],
            ["Mentions"],
            header,
            [123456789012, datetime(2024, 3, 1, 8, 15, 30), "a", 0.123456789],
            [],
            ["b7", "2024-03-02 09:00", 404, "-0,5"],
            [3, "soon", "c", 0],
        ],
        April=[header[::-1], [1, "d", 45383.5, 4]],
    )
    result = read(path)
    assert result.posts.select("id", "created_at", "text", "sentiment").rows() == [
        ("123456789012", utc(2024, 3, 1, 8, 15, 30), "a", 0.123456789),
        ("b7", utc(2024, 3, 2, 9), "404", -0.5),
        ("4", utc(2024, 4, 1, 12), "d", 1),
    ]
    assert result.rejected_lines == [7]
    assert "not ['About']" in result.warned


def test_a_workbook_with_date_and_clock_apart(tmp_path):
    rows = [["Date", "Time", "Text"], [date(2024, 3, 1), time(8, 15), "a"]]
    assert read(save_workbook(tmp_path / "a.xlsx", A=rows))["created_at"] == [
        utc(2024, 3, 1, 8, 15)
    ]


def test_a_workbook_has_rounded_its_long_ids(tmp_path):
    rows = [[1213457310665842689 + at, date(2024, 3, 1), f"post {at}"] for at in range(3)]
    result = read(save_workbook(tmp_path / "a.xlsx", A=[["id", "date", "text"], *rows]))
    assert result["id"] == [None] * 3


def test_archives_and_huge_workbooks_are_refused(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "posts.zip", "w") as archive:
        archive.writestr("posts.csv", "date,text\n")
    with pytest.raises(InputError, match="Unpack it"):
        read(tmp_path / "posts.zip")
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "date"), sheet.write("XFD1048576", "stray")
    with pytest.raises(InputError, match="XFD1048576"):
        read(tmp_path / "far.xlsx")
    monkeypatch.setattr(workbook, "MAX_UNPACKED_BYTES", 100)
    with pytest.raises(InputError, match="Save it as CSV"):
        read(save_workbook(tmp_path / "a.xlsx", A=[["date"]]))
