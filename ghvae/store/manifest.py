"""The list of a home's Parquet files. Replacing it is the one step that commits a change."""

import re
import zlib
from datetime import date
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct, field

from ghvae.errors import HomeError
from ghvae.store.files import write_atomically

FORMAT = 3
FILE_NAME = "manifest.json"
PARTS = "parquet"
RESTORE = "Restore the home from a backup, with `ghvae restore`."

State = TypeVar("State", bound=Struct)

# The last key is the CRC-32 of the bytes before it, so no change of a JSON library can upset it.
_SEALED = re.compile(rb'(?P<body>.*),"checksum":(?P<checksum>\d+)}\s*', re.DOTALL)


class Part(Struct, frozen=True, forbid_unknown_fields=True):
    """One Parquet file. It never changes once it is listed."""

    name: str  # relative to the home's PARTS folder
    rows: int
    size: int
    first_day: date | None = None
    last_day: date | None = None
    checksum: int | None = None

    def overlaps(self, first: date, last: date) -> bool:
        return (self.first_day or date.min) <= last and first <= (self.last_day or date.max)


class Manifest(Struct, forbid_unknown_fields=True):
    format: int = FORMAT
    tables: dict[str, list[Part]] = field(default_factory=dict)
    # Replaced parts that a reader may still use, each with the Unix time at which it may be
    # deleted. That is set by the first publication without it.
    retired: dict[str, int | None] = field(default_factory=dict)
    erasing: bool = False  # the next publication leaves no trace of replaced rows
    unpublished: str | None = None  # the command that has committed, and has yet to publish
    publications: int = 0
    published_from: str = ""  # the home's path then, which the warehouse's view spells out
    state: dict[str, Any] = field(default_factory=dict)
    models: dict[int, int] = field(default_factory=dict)  # the checksum of each version's weights

    def save(self, home: Path) -> None:
        body = msgspec.json.encode(self).removesuffix(b"}")
        write_atomically(home / FILE_NAME, b'%b,"checksum":%d}' % (body, zlib.crc32(body)))

    def record(self, kind: type[State]) -> State:
        """A subject's record of small facts. Its fields are keys of `state`."""
        return msgspec.convert(self.state, kind)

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
                f"{path} has format {found}, and this ghvae reads up to {FORMAT}. "
                "Upgrade ghvae; the home was not touched."
            )
        return _checked(content)
    except NotADirectoryError:
        raise HomeError(f"The home {home} is a file. Give --home a folder.") from None
    except PermissionError:
        raise HomeError(f"The home {home} is another user's. Run ghvae as its owner.") from None
    except FileNotFoundError:
        if not any((home / PARTS).glob("*/*.parquet")):
            return Manifest()
        problem = "is missing"
    except (msgspec.DecodeError, ValueError) as error:
        problem = f"is damaged ({error})"
    raise HomeError(f"{path} {problem}. Nothing was touched. {RESTORE}")


def _checked(content: bytes) -> Manifest:
    if sealed := _SEALED.fullmatch(content):
        if zlib.crc32(sealed["body"]) != int(sealed["checksum"]):
            raise ValueError("its checksum is not the one that it was written with")
        return msgspec.json.decode(sealed["body"] + b"}", type=Manifest)
    listed = msgspec.json.decode(content, type=Manifest)
    if listed.format == FORMAT:
        raise ValueError("it has no checksum")
    # An older format has none, but each of its files lies in its table's folder.
    for table, parts in listed.tables.items():
        if stray := next((p.name for p in parts if not p.name.startswith(f"{table}/")), None):
            raise ValueError(f"it lists {stray} under {table!r}")
    return listed
