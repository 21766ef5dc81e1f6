"""The list of a home's Parquet files. Replacing it is the one step that commits a change."""

from datetime import date
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, field

from ghvae.errors import HomeError
from ghvae.store.files import write_atomically

FORMAT = 2
FILE_NAME = "manifest.json"
PARTS = "parquet"


class Part(Struct, frozen=True):
    """One Parquet file. It never changes once it is listed."""

    name: str  # relative to the home's PARTS folder
    rows: int
    size: int
    first_day: date | None = None
    last_day: date | None = None
    checksum: int | None = None

    def overlaps(self, first: date, last: date) -> bool:
        return (self.first_day or date.min) <= last and first <= (self.last_day or date.max)


class Manifest(Struct):
    format: int = FORMAT
    tables: dict[str, list[Part]] = field(default_factory=dict)
    # Replaced parts that a reader may still use, with the publication that deletes each.
    retired: dict[str, int] = field(default_factory=dict)
    publications: int = 0
    published_from: str = ""  # the home's path then, which the warehouse's view spells out
    state: dict[str, Any] = field(default_factory=dict)
    models: dict[int, int] = field(default_factory=dict)  # the checksum of each version's weights

    def save(self, home: Path) -> None:
        write_atomically(home / FILE_NAME, msgspec.json.encode(self))

    def copy(self) -> "Manifest":
        return msgspec.json.decode(msgspec.json.encode(self), type=Manifest)


def model_path(home: Path, version: int) -> Path:
    return home / "models" / f"{version}.safetensors"


class _Versioned(Struct):
    format: int


def load(home: Path) -> Manifest:
    path = home / FILE_NAME
    try:
        content = path.read_bytes()
        if (found := msgspec.json.decode(content, type=_Versioned).format) > FORMAT:
            raise HomeError(
                f"The home {home} has format {found}, and this ghvae reads up to {FORMAT}. "
                "Upgrade ghvae; the home was not touched."
            )
        return msgspec.json.decode(content, type=Manifest)
    except NotADirectoryError:
        raise HomeError(f"The home {home} is a file. Give --home a folder.") from None
    except FileNotFoundError:
        if not any((home / PARTS).glob("*/*.parquet")):
            return Manifest()
        problem = "is missing"
    except msgspec.DecodeError as error:
        problem = f"is damaged ({error})"
    raise HomeError(f"{path} {problem}. Restore the home from a backup; it was not touched.")
