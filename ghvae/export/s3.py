"""The tables as Parquet on S3-compatible storage.

An object is written once, and `manifest.json` lists those of one publication. Replacing the
manifest is the step that readers see.
"""

import json
import re
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import boto3
import pyarrow as pa
import pyarrow.parquet as pq
from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from ghvae.export.publication import CopyError, Publication, layout
from ghvae.export.settings import Destination
from ghvae.store.catalog import TABLES
from ghvae.store.schema import Table

MANIFEST = "manifest.json"
ROWS_A_GROUP = 65_536
EMPTY = "0" * 32  # a table without rows has one object, so that readers find its columns

_OURS = re.compile(r"[0-9a-f]{32}-[0-9a-f]{8}\.parquet")
_CONFIG = Config(
    connect_timeout=10,
    read_timeout=30,
    retries={"total_max_attempts": 2},
    # Many compatible servers refuse the newer checksums that boto3 sends by default.
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
)


def publish(destination: Destination, publication: Publication) -> None:
    bucket, _, prefix = destination.address.place.partition("/")
    prefix = f"{prefix.strip('/')}/".lstrip("/")
    try:
        session = boto3.Session()
        with closing(
            session.client("s3", endpoint_url=destination.endpoint_url, config=_CONFIG)
        ) as s3:
            _publish(s3, bucket, prefix, publication)
    except (BotoCoreError, Boto3Error, ClientError) as error:
        raise CopyError(str(error)) from None


def _publish(s3: Any, bucket: str, prefix: str, publication: Publication) -> None:
    _require_ours(s3, bucket, prefix, publication.home_id)
    present = _objects(s3, bucket, prefix)
    tables = {}
    for table in publication.tables:
        parts: list[str | None] = [*publication.files(table)] or [None]
        files = {f"{table.name}/{file or EMPTY}-{layout(table)}.parquet": file for file in parts}
        for name, file in files.items():
            if name not in present:
                path = _write(publication, table, file)
                s3.upload_file(str(path), bucket, prefix + name)
                path.unlink()
        tables[table.name] = {
            "comment": table.meaning,
            "columns": [
                {"name": c.name, "type": c.type, "comment": c.meaning} for c in table.columns
            ],
            "files": [f"s3://{bucket}/{prefix}{name}" for name in files],
        }
        present -= files.keys()
    manifest = {
        "home_id": publication.home_id,
        "published_at": datetime.now(UTC).isoformat(),
        "tables": tables,
    }
    s3.put_object(
        Bucket=bucket,
        Key=prefix + MANIFEST,
        Body=json.dumps(manifest, indent=1).encode(),
        ContentType="application/json",
    )
    # At once, since a replaced object may hold a post that was erased.
    for name in sorted(present):
        _delete(s3, bucket, prefix + name)


def _delete(s3: Any, bucket: str, key: str) -> None:
    """In a bucket with versioning, a delete that names no version only hides the object."""
    version = s3.head_object(Bucket=bucket, Key=key).get("VersionId")
    s3.delete_object(Bucket=bucket, Key=key, **({"VersionId": version} if version else {}))


def _require_ours(s3: Any, bucket: str, prefix: str, home_id: str) -> None:
    try:
        content = s3.get_object(Bucket=bucket, Key=prefix + MANIFEST)["Body"].read()
    except s3.exceptions.NoSuchKey:
        return
    if json.dumps(home_id).encode() not in content:
        raise CopyError(
            f"Its {MANIFEST} is not this home's. Give each home its own prefix, or delete that "
            "object to have this home replace the copy."
        )


def _objects(s3: Any, bucket: str, prefix: str) -> set[str]:
    """The objects that a publication wrote. Others under the prefix are left alone."""
    pages = s3.get_paginator("list_objects_v2")
    return {
        item["Key"].removeprefix(prefix)
        for name, table in TABLES.items()
        if table.published
        for page in pages.paginate(Bucket=bucket, Prefix=f"{prefix}{name}/")
        for item in page.get("Contents", ())
        if _OURS.fullmatch(item["Key"].removeprefix(f"{prefix}{name}/"))
    }


def _write(publication: Publication, table: Table, file: str | None) -> Path:
    """One of the home's files, with today's columns and their comments."""
    batches = publication.query(f"from {publication.rows_of(table, file)}").to_arrow_reader(
        ROWS_A_GROUP
    )
    meanings = {column.name: column.meaning for column in table.columns}
    schema = pa.schema(
        [field.with_metadata({"comment": meanings[field.name]}) for field in batches.schema],
        {"comment": table.meaning},
    )
    path = publication.db.draft(".parquet")
    with pq.ParquetWriter(path, schema, compression="zstd") as writer:
        for batch in batches:
            writer.write_batch(batch)
    return path
