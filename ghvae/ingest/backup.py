"""Back a home up, and restore it without what was erased since."""

import logging
import shutil
import tarfile
import tempfile
import zlib
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from ghvae.errors import HomeError, InputError
from ghvae.ingest import copies, erasure
from ghvae.ingest.forget import forget_again
from ghvae.ingest.tables import FORGOTTEN
from ghvae.store import manifest
from ghvae.store.files import move_into_place
from ghvae.store.home import Home

log = logging.getLogger(__name__)

# What a run makes anew. Prefect's history and a platform's session would be stale.
_MADE_ANEW = (
    *("warehouse.duckdb*", "export", "report.html", "prefect", "sessions"),
    *("serve.*", "mlflow.db.before-upgrade", ".*"),
)


def back_up(home: Home, target: Path) -> None:
    """Waits for the run in progress, and refuses a damaged home."""
    home.require()
    if target.resolve().is_relative_to(home.path):
        raise InputError(f"{target} is in the home, and would be lost with it. Name another file.")
    draft = target.with_name(f".{target.name}.draft")
    with home.writing() as db:
        left_out = {path for pattern in _MADE_ANEW for path in home.path.glob(pattern)}
        left_out |= {db.folder / name for name in db.manifest.retired}

        def kept(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
            return None if member.issym() or home.path / member.name in left_out else member

        try:
            # Parquet is compressed already.
            with tarfile.open(draft, "w:gz", compresslevel=1) as archive:
                archive.add(home.path, ".", filter=kept)
            copies.save_erasures(db, target)
            move_into_place(draft, target)
        except OSError as error:
            raise InputError(f"{target} cannot be written: {error.strerror}.") from None
        finally:
            draft.unlink(missing_ok=True)
        copies.note_copy(home.path, target)


def restore_home(backup: Path, home: Home, erasures: Path | None, without_erasures: bool) -> int:
    """Return how many posts were erased again. The home appears whole, or not at all."""
    if home.path.exists() and (home.path.is_file() or any(home.path.iterdir())):
        raise InputError(f"{home.path} is not empty. Move it aside, or give --home a new folder.")
    home.path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".ghvae-restore.", dir=home.path.parent) as folder:
        draft = Home(Path(folder, "home"))
        _unpack(backup, draft)
        old_home = manifest.load(draft.path).published_from
        places = map(Path, filter(None, [erasures, copies.erasures_beside(backup), old_home]))
        traces = [] if without_erasures else _read_erasures(places)
        with draft.writing() as db:
            erased = forget_again(db, pl.concat([FORGOTTEN.polars().to_frame(), *traces]))
            erasure.erase_leftovers(db)
        copies.note_copy(draft.path, backup)
        draft.path.replace(home.path)
    return erased


def _unpack(backup: Path, draft: Home) -> None:
    try:
        with tarfile.open(backup) as archive:
            archive.extractall(draft.path, filter="data")
    except (tarfile.TarError, EOFError, zlib.error, OSError) as error:
        cause = str(error).splitlines()[0].rstrip(":")
        raise InputError(f"{backup} cannot be unpacked ({cause}). Try an older backup.") from None
    if not draft.exists():
        raise InputError(f"{backup} holds no home.")
    if damage := draft.verify():
        raise HomeError(f"{backup} is damaged. {damage[0].replace(f'{draft.path}/', '')}")
    for pattern in _MADE_ANEW:
        for path in draft.path.glob(pattern):
            shutil.rmtree(path) if path.is_dir() else path.unlink()


def _read_erasures(places: Iterable[Path]) -> list[pl.DataFrame]:
    """Each place is a home or a file of erasures. A home is read even if it is damaged."""
    schema, traces, has_list = FORGOTTEN.polars(), [], False
    for place in places:
        is_home = (place / manifest.PARTS).is_dir()
        files = (place / manifest.PARTS).glob("forgotten/*.parquet") if is_home else [place]
        try:
            for file in filter(Path.is_file, files):
                traces.append(
                    pl.read_parquet(file.read_bytes(), schema=schema, missing_columns="insert")
                )
            has_list |= is_home or place.is_file()
        except (pl.exceptions.PolarsError, OSError):
            log.warning("The list of erasures in %s is damaged.", place)
    if not has_list:
        raise InputError(
            "The list of what was erased since this backup was not found, so nothing was restored. "
            "Give --erasures the old home or the backup's .erasures file. If `ghvae forget` has "
            "not run since, add --no-erasures."
        )
    return traces
