"""Add entries to `ghvae.toml` and remove them, keeping the rest as its owner wrote it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tomlkit
from filelock import FileLock

from ghvae.config import FILE_NAME, load_settings, settings_from
from ghvae.store.files import write_atomically
from ghvae.store.private import private_files


def as_toml(section: str, entry: dict[str, Any]) -> str:
    return tomlkit.dumps({section: [entry]})


def add_entry(home: Path, section: str, entry: dict[str, Any]) -> None:
    """Add a table to a section such as `[[sources]]`."""
    with _editing(home) as document:
        document.setdefault(section, tomlkit.aot()).append(entry)


def remove_entries(home: Path, section: str, key: str, value: Any) -> None:
    """Remove the section's tables in which a key has this value."""
    with _editing(home) as document:
        entries = document.get(section, [])
        for number in reversed(range(len(entries))):
            if entries[number].get(key) == value:
                del entries[number]


@contextmanager
def _editing(home: Path) -> Iterator[Any]:
    """The file is replaced only by one that is valid."""
    path = (home / FILE_NAME).resolve()
    with private_files(), FileLock(home / ".settings.lock"):
        load_settings(home)
        document = tomlkit.parse(path.read_text("utf-8-sig") if path.exists() else "")
        yield document
        settings_from(document.unwrap())
        write_atomically(path, tomlkit.dumps(document).encode())
