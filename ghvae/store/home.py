"""The folder that holds everything, and the lock that gives it one writer at a time."""

import errno
import logging
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb

from ghvae.errors import HomeError
from ghvae.store import checksums, manifest
from ghvae.store.files import write_atomically
from ghvae.store.manifest import Manifest, model_path
from ghvae.store.private import make_home, private_files
from ghvae.store.session import Session
from ghvae.store.transaction import Transaction

if TYPE_CHECKING:
    from filelock import BaseFileLock

log = logging.getLogger(__name__)

LOCK_WAIT_SECONDS = 6 * 3600
MIN_FREE_BYTES = 32 << 20
FULL = "The disk that holds {} is full. Free some space and run again; nothing stored was lost."


class Home:
    def __init__(self, path: Path | str) -> None:
        # A path has lost one of an address's two slashes, and may have been made absolute.
        if address := re.search(r"(?:^|/)([a-z][a-z0-9]+):/", Path(path).as_posix()):
            raise HomeError(
                f"A home is a folder on a disk, and cannot be at a {address[1]}:// address. "
                "Give --home a folder; `[[publish]]` sends the results to S3 or PostgreSQL."
            )
        self.path = Path(path).expanduser().resolve()
        if "?" in str(self.path):
            raise HomeError(f"DuckDB cannot write under a path with a ?, as {self.path} is.")
        self.warehouse = self.path / "warehouse.duckdb"
        self.scratch = self.path / ".scratch"
        self._lock_file = self.path / ".lock"
        self._held_back: Manifest | None = None  # within `one_commit`
        self._command: str | None = None  # within `working`, until it has published

    def exists(self) -> bool:
        """Whether a run has written here. A home that cannot be opened is refused."""
        manifest.load(self.path)
        return (self.path / manifest.FILE_NAME).exists()

    def require(self) -> None:
        if not self.exists():
            raise HomeError(
                f"There is no home at {self.path}. Start one with `ghvae run FILE` or "
                "`ghvae demo`, or name yours with --home."
            )

    def require_space(self) -> None:
        existing = next(path for path in (self.path, *self.path.parents) if path.exists())
        if shutil.disk_usage(existing).free < MIN_FREE_BYTES:
            raise HomeError(FULL.format(self.path))

    @contextmanager
    def reading(self, upgrade: bool = True) -> Iterator[Session]:
        """The tables as last committed. Takes no lock and writes nothing, but for an upgrade."""
        if upgrade:
            self.upgrade()
        with self._explained(), closing(Session(self.path, self._manifest())) as session:
            yield session

    @contextmanager
    def writing(self) -> Iterator[Transaction]:
        """Changes that are committed together on a clean exit, or not at all."""
        with (
            self.locked(),
            closing(Transaction(self.path, self._manifest(), self.scratch, self._save)) as db,
        ):
            yield db
            db.commit()

    @contextmanager
    def one_commit(self, dry_run: bool = False) -> Iterator[None]:
        """Join the transactions within into one commit, which a dry run leaves out.

        Each sees those before it, through this object only. Publish afterwards, not within.
        """
        with self.locked():
            before, changed = self._held_back, self._manifest()
            try:
                self._held_back = changed
                yield
                changed = self._held_back
            finally:
                self._held_back = before
            if not dry_run and changed != self._manifest():
                self._save(changed)

    @contextmanager
    def working(self, command: str) -> Iterator[None]:
        """Hold the home for a command. Its commits name it as unpublished, until `finish`."""
        with self.locked():
            self._command = command
            try:
                yield
            finally:
                self._command = None

    def finish(self) -> None:
        """All that was committed has been published."""
        self._command = None
        with self.writing() as db:
            db.manifest.unpublished = None

    def interrupted(self) -> str | None:
        """The command that committed and did not publish, unless it is still at work."""
        from filelock import FileLock, Timeout

        if manifest.load(self.path).unpublished:
            with self._explained(), suppress(Timeout), FileLock(self._lock_file, 0, mode=0o600):
                return manifest.load(self.path).unpublished
        return None

    def upgrade(self) -> None:
        """Bring a home of an older format to today's."""
        if self._manifest().format < manifest.FORMAT:
            with self.locked():
                pass

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the home, unless it is damaged.

        A process may nest this; the kernel frees the lock if it dies.
        """
        with self._explained(), private_files():
            manifest.load(self.path)  # refuse a newer format before touching anything
            make_home(self.path)
            lock = self._acquired()
            outermost = lock.lock_counter == 1
            try:
                if outermost:
                    self._open()
                yield
            finally:
                if outermost:
                    shutil.rmtree(self.scratch, ignore_errors=True)
                lock.release()

    def save_model(self, version: int, weights: bytes) -> None:
        write_atomically(model_path(self.path, version), weights)

    def load_model(self, version: int) -> bytes:
        path = model_path(self.path, version)
        if fault := checksums.fault(path, self._manifest().models.get(version)):
            raise HomeError(f"{fault} {manifest.RESTORE}")
        return path.read_bytes()

    def verify(self, published: bool = False) -> list[str]:
        """Name each listed file that is missing or damaged, and each published one if asked."""
        listed = manifest.load(self.path)
        while True:
            found = checksums.faults(self.path, listed)
            # A publication replaces its files before it commits their checksums.
            if published and not listed.unpublished:
                faults = checksums.published_faults(self.path, listed)
                found += [
                    f"{fault} The next run writes it again."
                    for name, fault in faults.items()
                    if (self.path / name).exists()
                ]
            # A run may have replaced and deleted a file meanwhile.
            if not found or listed == (listed := manifest.load(self.path)):
                return found

    def require_intact(self) -> None:
        if damage := self.verify():
            more = f" `ghvae status` names {len(damage) - 1:,} more." * (len(damage) > 1)
            raise HomeError(f"{damage[0]}{more} {manifest.RESTORE}")

    def sweep(self) -> None:
        """Delete the parts that the manifest no longer names. For the holder of the lock."""
        assert self._held_back is None, "the parts of an open commit are not listed yet"
        listed = manifest.load(self.path)
        kept = {*listed.retired, *(part.name for parts in listed.tables.values() for part in parts)}
        for path in (self.path / manifest.PARTS).glob(f"*/{'[0-9a-f]' * 32}.parquet"):
            if f"{path.parent.name}/{path.name}" not in kept:
                path.unlink()

    def _manifest(self) -> Manifest:
        return self._held_back.copy() if self._held_back else manifest.load(self.path)

    def _save(self, changed: Manifest) -> None:
        if self._held_back:
            self._held_back = changed.copy()
        else:
            changed.unpublished = self._command or changed.unpublished
            changed.save(self.path)

    def _acquired(self) -> "BaseFileLock":
        from filelock import FileLock, Timeout

        lock = FileLock(self._lock_file, is_singleton=True)
        try:
            lock.acquire(timeout=0)
        except Timeout:
            log.warning("Another run is using %s; waiting for it to finish.", self.path)
            try:
                lock.acquire(timeout=LOCK_WAIT_SECONDS, poll_interval=0.2)
            except Timeout:
                raise HomeError(
                    f"Another run has held {self.path} for {LOCK_WAIT_SECONDS // 3600} hours. "
                    "Let it finish or stop it, then run again."
                ) from None
        return lock

    def _open(self) -> None:
        """What the first holder of the lock does: check, clear leftovers, and upgrade."""
        self.require_intact()
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.scratch.mkdir(exist_ok=True)
        if not self.exists():
            Manifest().save(self.path)
        self.sweep()
        if manifest.load(self.path).format < manifest.FORMAT:
            from ghvae.migration.step import migrate

            migrate(self)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, duckdb.Error) as error:
            codes = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
            if any(os.strerror(code) in str(error) for code in codes):
                raise HomeError(FULL.format(self.path)) from error
            if isinstance(error, duckdb.Error):
                self.require_intact()
            of_files = isinstance(error, OSError | duckdb.IOException | duckdb.TransactionException)
            if not of_files or str(self.path) not in str(error):
                raise
            raise HomeError(
                f"The home cannot be used: {str(error).splitlines()[0]}. Check its permissions; "
                "if files are missing or damaged, restore it from a backup."
            ) from error
