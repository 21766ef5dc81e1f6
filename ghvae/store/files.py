"""Writes that survive a crash: all of a file, or none of it."""

import os
from pathlib import Path


def sync(path: Path) -> None:
    """Flush a file or folder to the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def move_into_place(draft: Path, target: Path) -> None:
    sync(draft)
    draft.replace(target)
    sync(target.parent)


def write_atomically(target: Path, content: bytes) -> None:
    """For the holder of the home's lock, whose one draft a later write reuses."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.draft")
    try:
        draft.write_bytes(content)
        move_into_place(draft, target)
    finally:
        draft.unlink(missing_ok=True)
