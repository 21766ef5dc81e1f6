"""Tell whether the files of a home are still as they were written."""

import zlib
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from msgspec import Struct, field

from ghvae.errors import HomeError
from ghvae.store.manifest import PARTS, RESTORE, Manifest, Part, model_path


class Files(Struct, frozen=True):
    """Other files that the home cannot do without, such as its own scorers."""

    files: dict[str, int] = field(default_factory=dict)  # checksums, by path within the home


class PublishedFiles(Struct, frozen=True):
    """The warehouse and the exports, which a publication makes again if they are damaged."""

    published_files: dict[str, int] = field(default_factory=dict)


def checksum(path: Path) -> int:
    """CRC-32, which is sure to notice a flipped bit. An unchanged file is read once a process."""
    status = path.stat()
    return _checksum(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=10_000)
def _checksum(path: Path, *version: int) -> int:
    total = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            total = zlib.crc32(block, total)
    return total


def fault(path: Path, expected: int | None, size: int | None = None) -> str | None:
    """What is wrong with a file, as a sentence. A home of format 1 knows only sizes."""
    try:
        if size not in (None, found := path.stat().st_size):
            return f"{path} is damaged: it has {found:,} bytes, and was written with {size:,}."
        if expected is not None and checksum(path) != expected:
            return f"{path} is damaged: its checksum is not the one that it was written with."
    except FileNotFoundError:
        return f"{path} is missing."
    except OSError as error:
        return f"{path} cannot be read: {error.strerror}."
    return None


def require_intact(folder: Path, parts: Iterable[Part]) -> None:
    for part in parts:
        if found := fault(folder / part.name, part.checksum, part.size):
            raise HomeError(f"{found} {RESTORE}")


def faults(home: Path, listed: Manifest) -> list[str]:
    """One sentence for each table's, model's or scorer's file that is missing or damaged."""
    files = [
        *((home / PARTS / p.name, p.checksum, p.size) for ps in listed.tables.values() for p in ps),
        *((model_path(home, version), value, None) for version, value in listed.models.items()),
        *((home / name, value, None) for name, value in listed.record(Files).files.items()),
    ]
    return [found for file in files if (found := fault(*file))]


def published_faults(home: Path, listed: Manifest) -> dict[str, str]:
    """The same for the published files, by their names."""
    files = listed.record(PublishedFiles).published_files
    return {name: found for name, value in files.items() if (found := fault(home / name, value))}
