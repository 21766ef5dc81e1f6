"""The tables in PostgreSQL. A publication is one transaction.

The database itself records which of the home's files it holds, so a copy that was restored from a
backup, or missed some runs, catches up from where it really is.
"""

import json
from collections.abc import Sequence
from contextlib import closing
from typing import Any

import psycopg2
from psycopg2.extensions import parse_dsn

from ghvae.export.changes import Chunk, bucket, changed, tally
from ghvae.export.publication import CopyError, Publication, layout
from ghvae.export.settings import Destination
from ghvae.sql import relation
from ghvae.store.catalog import TABLES
from ghvae.store.schema import Column, Table

# Each gives way to the URL's own. Without them, a server that goes silent would hold the home.
_CONNECTION = {
    "connect_timeout": 10,
    "keepalives_idle": 30,
    "tcp_user_timeout": 60_000,
    "application_name": "ghvae",
    "client_encoding": "UTF8",
}
_SESSION = """
set local timezone = 'UTC';
set local datestyle = 'ISO';
set local extra_float_digits = 3;
set local lock_timeout = '30s';
set local statement_timeout = '30min'
"""
_KEY_MAY_BE_NULL = ("rejected_rows",)  # which a primary key may not
_TYPES = {"VARCHAR": "text", "DOUBLE": "double precision", "MAP(VARCHAR, VARCHAR)": "jsonb"}


def publish(destination: Destination, publication: Publication) -> None:
    address = destination.address
    try:
        given = parse_dsn(f"postgresql://{address.place}?{address.query}".rstrip("?"))
    except psycopg2.Error:
        # Its text would quote the URL.
        raise CopyError("Its `url` is not one that PostgreSQL's client can read.") from None
    login = {"user": address.user, "password": address.password}
    keywords = _CONNECTION | {key: value for key, value in login.items() if value} | given
    try:
        with closing(psycopg2.connect(**keywords)) as connection, connection:
            _publish(connection.cursor(), destination.schema, publication)
    except psycopg2.Error as error:
        # The later lines quote the row, which may be a post.
        raise CopyError(" ".join(str(error).strip().partition("\n")[0].split())) from None


def _publish(cursor: Any, schema: str | None, publication: Publication) -> None:
    cursor.execute(_SESSION)
    _enter(cursor, schema)
    layouts = _layouts(cursor, publication.home_id)
    for table in publication.tables:
        _define(cursor, table, layouts.get(table.name))
        layouts[table.name] = layout(table)
        _update(cursor, publication, table)
    # A table that is no longer copied must not keep posts that are erased later.
    for name in layouts.keys() & TABLES.keys() - {table.name for table in publication.tables}:
        _clear(cursor, TABLES[name])
    _add_key(cursor, "ghvae_publication", ["home_id"])
    cursor.execute("delete from ghvae_publication")
    cursor.execute(
        "insert into ghvae_publication values (%s, clock_timestamp(), %s)",
        [publication.home_id, json.dumps(layouts)],
    )


def _enter(cursor: Any, schema: str | None) -> None:
    """Make one schema the only one in sight, so that no other's `posts` is taken for ours."""
    schema = schema or _value(cursor, "select current_schema()") or "public"
    quoted = _value(cursor, "select quote_ident(%s)", [schema])
    if not _value(cursor, "select to_regnamespace(%s)", [quoted]):
        cursor.execute(f"create schema {quoted}")
    cursor.execute("select set_config('search_path', %s, true)", [quoted])


def _layouts(cursor: Any, home_id: str) -> dict[str, str]:
    """The tables that earlier publications made."""
    if not (_exists(cursor, "ghvae_publication") and _exists(cursor, "ghvae_files")):
        cursor.execute(relation("export/bookkeeping"))
    cursor.execute("select home_id, layouts from ghvae_publication for update")
    owner, layouts = cursor.fetchone() or (home_id, {})
    if owner not in (home_id, ""):
        raise CopyError(
            "It holds the tables of another home. Give each home its own `schema`, or have this "
            "home replace them with: update ghvae_publication set home_id = ''"
        )
    return layouts


def _define(cursor: Any, table: Table, known_layout: str | None) -> None:
    if not _exists(cursor, table.name):
        cursor.execute(f"create table {table.name} ({', '.join(map(_declared, table.columns))})")
        if "day" in table.names:
            cursor.execute(f"create index on {table.name} (day)")
    elif known_layout is None:
        raise CopyError(
            f"It has a table {table.name} that ghvae did not make, and which was left as it is. "
            "Give the copy its own `schema`."
        )
    elif known_layout == layout(table):
        return
    else:
        added = ", ".join(f"add column if not exists {_declared(c)}" for c in table.columns)
        cursor.execute(f"alter table {table.name} {added}")
    _clear(cursor, table)
    cursor.execute(f"comment on table {table.name} is %s", [table.meaning])
    for column in table.columns:
        cursor.execute(f'comment on column {table.name}."{column.name}" is %s', [column.meaning])


def _clear(cursor: Any, table: Table) -> None:
    cursor.execute("delete from ghvae_files where table_name = %s", [table.name])
    if _exists(cursor, table.name):
        _add_key(cursor, table.name, table.key)
        cursor.execute(f"delete from {table.name}")  # `truncate` would show in older snapshots too


def _add_key(cursor: Any, name: str, key: Sequence[str]) -> None:
    """PostgreSQL refuses to delete from a replicated table whose rows it cannot identify."""
    target = "with target as (select %s::regclass as oid)"
    if _value(cursor, f"{target} {relation('export/has_identity')}", [name]):
        return
    if name in _KEY_MAY_BE_NULL:
        cursor.execute(f"alter table {name} replica identity full")
    else:
        cursor.execute(f"alter table {name} add primary key ({_names(key)})")


def _update(cursor: Any, publication: Publication, table: Table) -> None:
    files = publication.files(table)
    cursor.execute("select file from ghvae_files where table_name = %s", [table.name])
    held = {file for (file,) in cursor.fetchall()}
    if held == set(files):
        return
    cursor.execute(
        "delete from ghvae_files where table_name = %s and file != all(%s) returning tally",
        [table.name, files],
    )
    replaced = [json.loads(text) for (text,) in cursor.fetchall()]
    new = {
        file: tally(publication, table, _storable(table, publication.rows_of(table, file)))
        for file in files
        if file not in held
    }
    cursor.executemany(
        "insert into ghvae_files values (%s, %s, %s)",
        [(table.name, file, json.dumps(counts)) for file, counts in new.items()],
    )
    is_empty = not _value(cursor, f"select exists (select from {table.name})")
    for chunk in changed(table, new.values(), replaced):
        if is_empty:
            _send(cursor, publication, table, chunk, into=table.name)
        else:
            # A temporary table would need another grant. No reader or replica sees this one.
            cursor.execute(f"create unlogged table ghvae_sent (like {table.name})")
            _send(cursor, publication, table, chunk, into="ghvae_sent")
            _merge(cursor, table, chunk)
            cursor.execute("drop table ghvae_sent")


def _send(cursor: Any, publication: Publication, table: Table, chunk: Chunk, into: str) -> None:
    rows = _storable(table, publication.rows_between(table, chunk.first_day, chunk.last_day))
    values = ", ".join(map(_as_text, table.columns))
    path = publication.db.draft(".csv")
    publication.query(
        f"""
        copy (select {values} from {rows} where {bucket(table)} in $1)
        to $2 (format csv, header false, force_quote *)
        """,
        [chunk.buckets, str(path)],
    )
    with path.open("rb") as file:
        cursor.copy_expert(f"copy {into} ({_names(table.names)}) from stdin (format csv)", file)
    path.unlink()


def _merge(cursor: Any, table: Table, chunk: Chunk) -> None:
    """Make the chunk's buckets equal to ghvae_sent. A row that is the same is not touched."""
    in_chunk = f"{bucket(table)} = any(%(buckets)s)"
    if "day" in table.names:
        in_chunk += " and day between %(first_day)s and %(last_day)s"
    names = _names(table.names)
    sent, held = (f"row({_names(table.names, side)})::text" for side in ("sent.", "held."))
    same_key = f"({_names(table.key, 'sent.')}) = ({_names(table.key, 'held.')})"
    statements = [
        "analyze ghvae_sent",
        f"delete from {table.name} as held where {in_chunk} "
        f"and not exists (select from ghvae_sent as sent where {sent} = {held})",
        # A row that has moved to another day still has its key in a later chunk.
        f"delete from {table.name} as held using ghvae_sent as sent "
        f"where {same_key} and {sent} != {held}",
        f"insert into {table.name} ({names}) select {names} from ghvae_sent "
        f"except all select {names} from {table.name} where {in_chunk}",
    ]
    cursor.execute(";".join(statements), chunk._asdict())


def _storable(table: Table, rows: str) -> str:
    """The rows, less the one character that PostgreSQL's text cannot hold."""

    def clean(text: str) -> str:
        return f"replace({text}, chr(0), chr(65533))"

    def value(column: Column) -> str:
        name = f'"{column.name}"'
        entry = f"{{key: {clean('e.key')}, value: {clean('e.value')}}}"
        return {
            "VARCHAR": clean(name),
            "VARCHAR[]": f"[{clean('e')} for e in {name}]",
            "MAP(VARCHAR, VARCHAR)": f"map_from_entries([{entry} for e in map_entries({name})])",
        }.get(column.type, name)

    values = ", ".join(f'{value(column)} as "{column.name}"' for column in table.columns)
    return f"(select {values} from {rows})"


def _as_text(column: Column) -> str:
    """A value as PostgreSQL reads it."""
    name = f'"{column.name}"'
    if column.type.startswith("MAP"):
        return f"to_json({name})"
    if column.type.endswith("[]"):
        element = (
            r"""coalesce('"' || regexp_replace(e::text, '["\\]', '\\\0', 'g') || '"', 'NULL')"""
        )
        return f"'{{' || array_to_string([{element} for e in {name}], ',') || '}}'"
    return name


def _declared(column: Column) -> str:
    element = column.type.removesuffix("[]")
    return f'"{column.name}" {_TYPES.get(element, element)}{"[]" * (element != column.type)}'


def _names(names: Sequence[str], prefix: str = "") -> str:
    return ", ".join(f'{prefix}"{name}"' for name in names)


def _exists(cursor: Any, table: str) -> bool:
    return _value(cursor, "select to_regclass(%s) is not null", [table])


def _value(cursor: Any, sql: str, params: list[Any] | None = None) -> Any:
    cursor.execute(sql, params)
    return cursor.fetchone()[0]
