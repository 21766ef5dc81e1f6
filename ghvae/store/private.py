"""A home and all in it belong to its owner alone, as does the secret that its servers ask for."""

import os
import secrets
import stat
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ghvae.errors import HomeError

SECRET = "secret"
UMASK = 0o077

_umask_lock = threading.Lock()
_umasks: list[int] = []


def make_home(home: Path) -> None:
    """Create the folder and its secret if they are missing, and close it to other users."""
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        mode = home.stat().st_mode
        if mode & stat.S_ISVTX:
            raise HomeError(f"{home} is shared by all users. Give --home a folder of its own.")
        if mode & UMASK:
            # Bottom up, so that the next command goes on where a killed one stopped.
            for folder, _, files in os.walk(home, topdown=False):
                for name in (*files, "."):
                    _restrict(Path(folder, name))
        if not (home / SECRET).exists():
            _write_secret(home / SECRET)
        _restrict(home / SECRET)
    except OSError as error:
        raise HomeError(f"The home {home} cannot be written: {error.strerror}.") from error


def secret(home: Path) -> str:
    """The password of the user `ghvae` on this home's servers. The home is made if need be."""
    make_home(home)
    text = (home / SECRET).read_text("ascii", errors="replace").strip()
    if not (text and text.isascii() and text.isprintable()):
        raise HomeError(f"{home / SECRET} is damaged. Delete it, and a new secret is made.")
    return text


@contextmanager
def private_files() -> Iterator[None]:
    """Only the owner can read what is created within, by us or by a library.

    Threads share the umask, so the last one to leave puts back what the first one found.
    """
    with _umask_lock:
        _umasks.append(os.umask(UMASK))
    try:
        yield
    finally:
        with _umask_lock:
            os.umask(_umasks.pop())


def _restrict(path: Path) -> None:
    # Another user's file, such as one dropped into an inbox, is guarded by the home's own mode.
    with suppress(FileNotFoundError, PermissionError):
        mode = path.lstat().st_mode
        if mode & UMASK and not stat.S_ISLNK(mode):
            path.chmod(stat.S_IMODE(mode) & ~UMASK)


def _write_secret(path: Path) -> None:
    with tempfile.NamedTemporaryFile("w", dir=path.parent, prefix=".secret.") as draft:
        print(secrets.token_hex(24), file=draft, flush=True)
        os.fsync(draft.fileno())
        with suppress(FileExistsError):  # of two processes that race, the first one's stays
            os.link(draft.name, path)
