import duckdb
import polars as pl

from ghvae.themes.spans import query


def test_reading_a_large_topics_placements_needs_little_memory(tmp_path):
    """Pairing each placement with each vector of its topic would fill a disk."""
    db = duckdb.connect(config={"threads": 1})
    rows = """
        select 'a' as topic, i::varchar as id, to_timestamp(i) as created_at, 'en' as language,
            date '2024-01-01' + (i // 3000)::int as day, 'text ' || i as text, i
        from range(400000) as numbers (i)"""
    vectors = "select topic, day, md5(text) as text_digest, repeat('v', 384)::blob as vector"
    tables = {"posts": rows, "vectors": f"{vectors} from ({rows}) where i % 16 = 0"}
    for name, select in tables.items():
        paths = [str(tmp_path / f"{name}{part}.parquet") for part in (0, 1)]
        for part, path in enumerate(paths):  # of several files, DuckDB reads no statistics
            db.sql(select).filter(f"dayofmonth(day) % 2 = {part}").write_parquet(path)
        db.read_parquet(paths).create_view(f"span_{name}")
    wanted = db.sql("select *, id as post_id, 't' as theme_id, 1 as fit from span_posts").pl()
    db.register("wanted", wanted.filter(pl.col("i") % 64 == 0).to_arrow())
    db.execute("set memory_limit = '256MB'; set temp_directory = ''")

    found = db.sql(query("read")).pl()

    assert found["text"].to_list() == [f"text {i}" for i in range(0, 400_000, 64)]
