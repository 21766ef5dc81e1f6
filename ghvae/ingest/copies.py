"""The reports and backups that were written outside the home, where no erasure reaches."""

import os
from pathlib import Path

FILE_NAME = "copies.txt"


def note_copy(home: Path, path: Path) -> None:
    """Takes no lock, since a report is written while a run goes on."""
    if path.resolve() not in copies(home):
        with (home / FILE_NAME).open("ab") as listing:
            listing.write(os.fsencode(path.resolve()) + b"\n")


def copies(home: Path) -> list[Path]:
    """Those that are still where they were written."""
    listing = home / FILE_NAME
    lines = listing.read_bytes().splitlines() if listing.exists() else []
    paths = dict.fromkeys(Path(os.fsdecode(line)) for line in lines)
    return [path for path in paths if os.path.isfile(path)]  # noqa: PTH113 (it never raises)
