from ghvae.store.connections import borrow

STATE = """
select current_setting('memory_limit'), current_setting('preserve_insertion_order'),
    (select count(*) from duckdb_tables()), (select count(*) from duckdb_views() where not internal)
"""


def test_an_instance_comes_back_as_new_and_is_never_lent_twice():
    first, second = borrow(), borrow()
    assert first is not second
    db = first.connect()
    fresh = db.execute(STATE).fetchall()
    db.execute("set memory_limit = '99MB'; set preserve_insertion_order = false")
    db.execute("create table a (b int); create temp table c (d int); create view e as from a")
    first.give_back()
    assert borrow() is first
    assert first.connect().execute(STATE).fetchall() == fresh


def test_an_instance_with_a_file_still_attached_is_not_lent_again(tmp_path):
    instance = borrow()
    instance.connect().execute(f"attach '{tmp_path}/half.duckdb' as next")
    instance.give_back()
    assert borrow() is not instance
