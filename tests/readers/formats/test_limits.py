"""A small file may hold a vast one."""

import bz2
import gzip
import lzma

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import zstandard

from ghvae.errors import InputError
from ghvae.readers.batch import Context
from ghvae.readers.formats import parquet, text
from ghvae.readers.options import ReadOptions
from ghvae.readers.read import read_file
from tests.readers.reading import read


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zstandard.compress])
def test_equal_rows_over_and_over_are_refused_and_posts_are_not(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(text, "FREELY_UNPACKED_BYTES", 2**14)
    with pytest.raises(InputError, match="over 100 times its size"):
        read(tmp_path / "rows", pack(b"date,score\n" + b"2024-03-01,0.5\n" * 20_000))
    rows = "".join(f"{1_700_000_000 + n * n},-0.{n}\n" for n in range(3_000))
    assert read(tmp_path / "rows", pack(f"date,score\n{rows}".encode())).posts.height == 3_000


def repeated(path, n_rows, words, keeps_dictionary=False):
    texts = pa.DictionaryArray.from_arrays(pa.repeat(0, n_rows), [words])
    table = pa.table({"timestamp": pa.repeat(1_700_000_000, n_rows), "text": texts})
    pq.write_table(table, path, store_schema=keeps_dictionary)
    return path


@pytest.mark.parametrize("keeps_dictionary", [False, True])
def test_a_repeated_text_counts_each_time_towards_a_chunk(tmp_path, monkeypatch, keeps_dictionary):
    monkeypatch.setattr(parquet, "CHUNK_BYTES", 2**20)
    path = repeated(tmp_path / "rows", 1_000, "word " * 1_000, keeps_dictionary)
    _, batches = read_file(path, ReadOptions(), Context())
    sizes = [batch.posts["text"].str.len_bytes().sum() for batch in batches]
    assert sum(sizes) == 1_000 * 4_999
    assert max(sizes) < 2 * parquet.CHUNK_BYTES


@pytest.mark.parametrize(
    ("limit", "n_rows", "words", "cause"),
    [
        ("FREELY_UNPACKED_ROWS", 500_000, "a", "rows a byte"),
        ("FREELY_UNPACKED_BYTES", 10_000, "a " * 1_000, "times its size"),
    ],
    ids=["rows", "bytes"],
)
def test_parquet_of_equal_rows_is_refused(tmp_path, monkeypatch, limit, n_rows, words, cause):
    monkeypatch.setattr(parquet, limit, 1_000)
    with pytest.raises(InputError, match=cause):
        read(repeated(tmp_path / "rows", n_rows, words))


def test_the_first_batch_has_a_last_row_without_a_line_end(tmp_path):
    for content in (
        "date,score\n2024-03-01,0.5\n2024-03-02,1",
        '{"ts":1700000000,"score":1}\n' * 2,
    ):
        (tmp_path / "rows").write_text(content.strip())
        _, batches = read_file(tmp_path / "rows", ReadOptions(), Context())
        assert next(batches).posts.height == 2
