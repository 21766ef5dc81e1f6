"""From what the user typed to a list of files.

A zip counts as a folder: its member is the path `exports.zip/march.csv`, which `open_binary` opens.
"""

import glob
import zipfile
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from ghvae.errors import InputError

MAX_MEMBERS = 1_000  # of a zip
# Posts unpack to between 3 and 30 times their size.
MAX_UNPACKING_RATIO, FREELY_UNPACKED_BYTES = 100, 32 * 2**20

_DATA = {".csv", ".tsv", ".tab", ".txt", ".json", ".jsonl", ".ndjson", ".parquet", ".pq"}
_WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".ods"}
_COMPRESSED = {".gz", ".zst", ".zstd", ".bz2", ".xz"}
_NOTES = {"readme", "license", "licence"}
_UNFINISHED = (".tmp", ".part", ".partial", ".crdownload", ".lock", ".swp", "~")


class Found(NamedTuple):
    files: list[Path]
    passed_over: list[Path]  # for their suffix; hidden and unfinished files are not listed


def expand(paths: Sequence[str]) -> list[Path]:
    """The files that these files, folders, zips and globs name: each once, in a stable order."""
    files: dict[Path, Path] = {}
    for written in paths:
        found = find(written).files
        if not found:
            raise InputError(
                f"{written} holds no file of posts. ghvae reads CSV, TSV, xlsx, JSON, JSON Lines "
                "and Parquet; name a file itself if its suffix is another."
            )
        for file in found:
            files.setdefault(file.resolve(), file)
    return list(files.values())


def find(written: str) -> Found:
    """The files of posts behind one file, folder, zip or glob, and the other files there."""
    found = Found([], [])
    try:
        for path, is_named in _named_by(written):
            if path.suffix.lower() == ".zip":
                _add_zip(path, found)
            else:
                (found.files if is_named or _is_data(path) else found.passed_over).append(path)
    except OSError as error:
        raise InputError(f"{error.filename} cannot be opened: {error.strerror}.") from None
    return found


def on_disk(path: Path) -> Path:
    """The zip that holds a member, and any other path as it is."""
    zips = (parent for parent in path.parents if parent.suffix.lower() == ".zip")
    return next(filter(Path.is_file, zips), path)


def open_binary(path: Path) -> IO[bytes]:
    archive = on_disk(path)
    if archive == path:
        return path.open("rb")
    members = zip_members(archive)
    if path not in members:
        raise InputError(f"{path} does not exist. Check the path.")
    with zipfile.ZipFile(archive) as opened:
        return opened.open(members[path])


def zip_members(archive: Path) -> dict[Path, zipfile.ZipInfo]:
    """Nothing is unpacked to disk, so a member's name can lead nowhere else."""
    try:
        with zipfile.ZipFile(archive) as opened:
            members = [member for member in opened.infolist() if not member.is_dir()]
    except zipfile.BadZipFile:
        raise InputError("it is a zip that is cut off or damaged. Download it again.") from None
    most_bytes = max(FREELY_UNPACKED_BYTES, MAX_UNPACKING_RATIO * archive.stat().st_size)
    if len(members) > MAX_MEMBERS or sum(member.file_size for member in members) > most_bytes:
        raise InputError(
            f"it is a zip of over {MAX_MEMBERS:,} files, or unpacks to over {MAX_UNPACKING_RATIO} "
            "times its size. If that is intended, unpack it first."
        )
    methods = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
    if any(member.flag_bits & 1 or member.compress_type not in methods for member in members):
        raise InputError("it is a zip with a password or a rare compression. Unpack it first.")
    by_path = {}
    for member in members:
        parts = [part for part in PurePosixPath(member.filename).parts if part.strip("./")]
        by_path[archive.joinpath(*parts)] = member
    if len(by_path) < len(members):
        raise InputError("it is a zip in which two files have one name. Unpack it first.")
    return by_path


def _add_zip(archive: Path, found: Found) -> None:
    try:
        members = sorted(zip_members(archive))
    except InputError:  # reading it says why, and does not hold up the files beside it
        found.files.append(archive)
        return
    for path in members:
        if not any(_is_hidden(Path(part)) for part in path.relative_to(archive).parts):
            (found.files if _is_data(path) else found.passed_over).append(path)


def _named_by(written: str) -> Iterator[tuple[Path, bool]]:
    """Each file, and whether the user named it or its suffix."""
    path = Path(written).expanduser()
    if path.is_dir():
        yield from _within(path)
    elif path.exists() and not path.is_file():
        raise InputError(f"{written} is a pipe or a device. Save the posts to a file first.")
    elif on_disk(path).is_file():
        yield path, True
    elif glob.has_magic(written):
        yield from _matching(path)
    else:
        raise InputError(f"{written} does not exist. Check the path.")


def _matching(pattern: Path) -> Iterator[tuple[Path, bool]]:
    fixed = Path(*takewhile(lambda part: not glob.has_magic(part), pattern.parts))
    for match in sorted(map(Path, glob.glob(str(pattern), recursive=True))):  # noqa: PTH207
        steps = takewhile(lambda step: step != fixed, [match, *match.parents])
        if any(_is_hidden(step) or _is_home(step) for step in steps):
            continue
        if match.is_dir():
            yield from _within(match)
        elif match.is_file():
            yield match, bool(pattern.suffix)


def _within(folder: Path) -> Iterator[tuple[Path, bool]]:
    for path in sorted(folder.iterdir()):
        if _is_hidden(path):
            continue
        if path.is_file():
            yield path, False
        elif path.is_dir() and not path.is_symlink() and not _is_home(path):
            yield from _within(path)


def _is_hidden(path: Path) -> bool:
    """Dot files, Excel's locks, Spark's markers and downloads in progress."""
    markers = (".", "~$", "_SUCCESS", "_metadata", "_common_metadata", "_temporary", "__MACOSX")
    return path.name.startswith(markers) or path.name.endswith(_UNFINISHED)


def _is_data(path: Path) -> bool:
    return path.suffix.lower() in _DATA | _WORKBOOKS | _COMPRESSED and (
        path.stem.lower() not in _NOTES
    )


def _is_home(folder: Path) -> bool:
    marks = ("warehouse.duckdb", "manifest.json", ".lock")
    return sum((folder / mark).exists() for mark in marks) >= 2
