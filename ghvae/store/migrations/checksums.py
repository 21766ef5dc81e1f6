"""Give the files of a home their checksums, as they are now."""

from msgspec.structs import replace

from ghvae.store.checksums import checksum
from ghvae.store.transaction import Transaction

FORMAT = 2


def migrate(db: Transaction) -> None:
    for table, parts in db.manifest.tables.items():
        db.manifest.tables[table] = [
            replace(part, checksum=checksum(db.folder / part.name)) for part in parts
        ]
    db.note_models()
