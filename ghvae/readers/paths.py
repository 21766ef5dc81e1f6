"""From what the user typed to a list of files."""

import glob
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path

from ghvae.errors import InputError

_DATA = {".csv", ".tsv", ".tab", ".txt", ".json", ".jsonl", ".ndjson", ".parquet", ".pq"}
_WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".ods"}
_COMPRESSED = {".gz", ".zst", ".zstd", ".bz2", ".xz"}
_NOTES = {"readme", "license", "licence"}
_UNFINISHED = (".tmp", ".part", ".partial", ".crdownload", ".lock", ".swp", "~")


def expand(paths: Sequence[str]) -> list[Path]:
    """The files that these files, folders and globs name: each once, in a stable order."""
    files: dict[Path, Path] = {}
    for written in paths:
        found = list(_named_by(written))
        if not found:
            raise InputError(
                f"{written} holds no file of posts. ghvae reads CSV, TSV, xlsx, JSON, JSON Lines "
                "and Parquet; name a file itself if its suffix is another."
            )
        for file in found:
            files.setdefault(file.resolve(), file)
    return list(files.values())


def _named_by(written: str) -> Iterator[Path]:
    path = Path(written).expanduser()
    try:
        if path.is_dir():
            yield from _within(path)
        elif path.is_file():
            yield path
        elif path.exists():
            raise InputError(f"{written} is a pipe or a device. Save the posts to a file first.")
        elif glob.has_magic(written):
            yield from _matching(path)
        else:
            raise InputError(f"{written} does not exist. Check the path.")
    except OSError as error:
        raise InputError(f"{error.filename} cannot be opened: {error.strerror}.") from None


def _matching(pattern: Path) -> Iterator[Path]:
    fixed = Path(*takewhile(lambda part: not glob.has_magic(part), pattern.parts))
    for match in sorted(map(Path, glob.glob(str(pattern), recursive=True))):  # noqa: PTH207
        steps = takewhile(lambda step: step != fixed, [match, *match.parents])
        if any(_is_hidden(step) or _is_home(step) for step in steps):
            continue
        if match.is_dir():
            yield from _within(match)
        elif match.is_file() and (pattern.suffix or _is_data(match)):
            yield match


def _within(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if _is_hidden(path):
            continue
        if path.is_dir():
            if not path.is_symlink() and not _is_home(path):
                yield from _within(path)
        elif path.is_file() and _is_data(path):
            yield path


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
