"""A program written against the first release keeps working."""

from ghvae.store.catalog import TABLES
from tests.pipeline import query
from tests.promises.released import FOLDER, unpack
from tests.promises.surface import surface

COLUMNS = """
select table_name, column_name, data_type from duckdb_columns() where database_name = 'home'
"""


def test_every_command_flag_setting_name_and_entry_point_remains():
    promised = (FOLDER / "surface.txt").read_text().splitlines()
    today = set(surface())
    assert len(promised) > 150 and [fact for fact in promised if fact not in today] == []


def test_every_table_and_column_remains_with_its_type(tmp_path):
    promised = set(query(unpack(tmp_path), COLUMNS).rows())
    today = {
        (name, column.name, column.type.replace("TIMESTAMPTZ", "TIMESTAMP WITH TIME ZONE"))
        for name, table in TABLES.items()
        for column in table.columns
        if table.published
    }
    assert len(promised) > 100 and promised - today == set()
