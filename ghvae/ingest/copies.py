"""The reports and backups that were written outside the home, where no erasure reaches."""

import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING

from ghvae.store.files import write_atomically

if TYPE_CHECKING:
    from ghvae.store.transaction import Transaction

log = logging.getLogger(__name__)

FILE_NAME = "copies.txt"
NAMES_SHOWN = 20


def note_copy(home: Path, path: Path) -> None:
    """Takes no lock, since a report is written while a run goes on."""
    if path.resolve() not in copies(home):
        (home / FILE_NAME).touch(0o600)
        with (home / FILE_NAME).open("ab") as listing:
            listing.write(os.fsencode(path.resolve()) + b"\n")


def copies(home: Path) -> list[Path]:
    """Those that are still where they were written."""
    listing = home / FILE_NAME
    lines = listing.read_bytes().splitlines() if listing.exists() else []
    paths = dict.fromkeys(Path(os.fsdecode(line)) for line in lines)
    return [path for path in paths if os.path.isfile(path)]  # noqa: PTH113 (it never raises)


def outside_the_home(home: Path) -> list[str]:
    """What to tell a person who erases something."""
    return [f"Not changed, since it is outside the home: {path}" for path in copies(home)]


def listed(label: str, names: list[str]) -> list[str]:
    """A line of names, if there are any."""
    shown, rest = names[:NAMES_SHOWN], names[NAMES_SHOWN:]
    more = f" and {len(rest):,} more" if rest else ""
    return [f"{label}: {', '.join(shown)}{more}"] if names else []


def erasures_beside(backup: Path) -> Path:
    return backup.with_name(f"{backup.name}.erasures")


def save_erasures(db: "Transaction", backup: Path) -> None:
    """Keep `forgotten` beside a backup, so that a restore has it even if the home is lost."""
    write_atomically(erasures_beside(backup), db.write("from forgotten").read_bytes())


def update_backups(db: "Transaction") -> None:
    for path in copies(db.home):
        try:
            if erasures_beside(path).exists():
                save_erasures(db, path)
        except OSError as error:
            log.warning("%s cannot be updated: %s.", erasures_beside(path), error.strerror)
