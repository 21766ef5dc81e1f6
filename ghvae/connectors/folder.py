"""A watched folder. The cursor maps each file that has been read to its size and time."""

import glob
import logging
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import psutil

from ghvae.connectors.delivery import Cursor, Delivery
from ghvae.connectors.settings import Source
from ghvae.errors import InputError, SourceError
from ghvae.readers.paths import Found, find, on_disk

log = logging.getLogger(__name__)

SETTLE_SECONDS = 2.0


class _Mark(NamedTuple):
    size: int
    modified_ns: int


def deliveries(source: Source, cursor: Cursor, *, home: Path, scratch: Path) -> Iterator[Delivery]:
    home = home.absolute()
    marks = {path: mark for path in _found(source, home).files if (mark := _mark(path))}
    # Relative keys survive a move of the home.
    keys = {
        path: str(path.relative_to(home) if path.is_relative_to(home) else path) for path in marks
    }
    if gone := cursor.keys() - keys.values():
        yield Delivery(None, dict.fromkeys(gone))

    changed = {
        path: mark
        for path, mark in marks.items()
        if mark.size and list(mark) != cursor.get(keys[path])
    }
    if not changed:
        return
    latest = max(mark.modified_ns for mark in changed.values()) / 1e9
    time.sleep(min(max(latest + SETTLE_SECONDS - time.time(), 0), SETTLE_SECONDS))
    open_for_writing = _open_for_writing()
    for path, mark in changed.items():
        if _mark(path) == mark and str(on_disk(path).resolve()) not in open_for_writing:
            yield Delivery(path, {keys[path]: list(mark)})
        else:
            yield from _unfinished(path, scratch)


def passed_over(source: Source, home: Path) -> list[str]:
    """The names of the files there that are of no kind that holds posts."""
    return [path.name for path in _found(source, home.absolute()).passed_over]


def _found(source: Source, home: Path) -> Found:
    written = Path(source.path or "").expanduser()
    place = home / written
    is_pattern = glob.has_magic(str(written)) and not place.exists()
    if is_pattern:
        place = home.joinpath(*takewhile(lambda part: not glob.has_magic(part), written.parts))
    if not place.exists():
        raise SourceError(f"{place} does not exist. Create it, or fix the source's `path`.")
    descends = not is_pattern or "**" in written.parts
    if descends and home.resolve().is_relative_to(place.resolve()):
        raise SourceError(f"{place} holds the home itself. Watch a folder of posts alone.")
    try:
        return find(str(Path(glob.escape(str(home))) / written if is_pattern else place))
    except InputError as error:
        raise SourceError(str(error)) from None


def _mark(path: Path) -> _Mark | None:
    try:
        stat = on_disk(path).stat()
    except FileNotFoundError:
        return None
    return _Mark(stat.st_size, stat.st_mtime_ns)


def _open_for_writing() -> set[str]:
    """Files that a process of this machine is writing, as far as the system will tell."""
    paths = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            files = process.open_files()
            paths |= {file.path for file in files if getattr(file, "mode", "r") != "r"}
    return paths


def _unfinished(path: Path, scratch: Path) -> Iterator[Delivery]:
    """Deliver the whole lines of a file that is still growing, as a collector's log always is.

    A cut line could be stored in place of its post, which would then be dropped as a repeat. The
    cursor stays, so the file is read again.
    """
    suffix = path.suffix.lower()
    if on_disk(path) != path or suffix not in (".jsonl", ".ndjson", ".csv", ".tsv"):
        log.warning("%s is still being written; the next poll reads it.", path)
        return
    scratch.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        copy = Path(folder, path.name)
        with suppress(FileNotFoundError):
            if _copy_whole_records(path, copy, quoted=suffix in (".csv", ".tsv")):
                yield Delivery(copy, {})


def _copy_whole_records(path: Path, copy: Path, *, quoted: bool) -> bool:
    """Copy up to the last line end outside quotes. Return whether there is anything to read."""
    whole = records = quotes = 0
    with path.open("rb") as original, copy.open("wb") as target:
        size = os.fstat(original.fileno()).st_size
        while target.tell() < size and (line := original.readline(2**20)):
            if b"\0" in line:  # UTF-16, whose lines do not end at a byte
                return False
            target.write(line)
            quotes += line.count(b'"') if quoted else 0
            if line.endswith(b"\n") and quotes % 2 == 0:
                whole, records = target.tell(), records + 1
        target.truncate(whole)
    return records > (1 if quoted else 0)  # a header alone holds no post
