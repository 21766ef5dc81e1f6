"""The whole pipeline on a table of posts, with no server and no file left behind."""

import warnings
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from ghvae.api.detect import loaded_model
from ghvae.api.results import Results
from ghvae.config import Settings, settings_from
from ghvae.detection.mood.champions import add_first_champion
from ghvae.errors import InputError
from ghvae.flows.pipeline import update
from ghvae.ingest.files import ingest_files
from ghvae.ingest.stage import File
from ghvae.readers.formats.columnar import open_frame
from ghvae.readers.options import ReadOptions
from ghvae.report.queries import TABLES
from ghvae.run import Run
from ghvae.store.home import Home
from ghvae.store.snapshot import Snapshot
from ghvae.themes.listing import READ_TABLES

_NAME = "The table"


def monitor(frame: Any, model: Any = None, **options: Any) -> Results:
    """Find the events in a Polars, pandas or Arrow table of posts, as `ghvae run` would.

    `model` and `options` are those of `detect`. Nothing is trained, alerted or published. The
    steps run in a temporary home, whose tables are then held in memory.

    >>> results = ghvae.monitor(pl.read_parquet("posts.parquet"))  # doctest: +SKIP
    >>> results.explain("Acme", "2025-03-29")  # doctest: +SKIP
    """
    options["model"] = options.pop("model_settings", {})
    own = {key: value for key, value in options.items() if key in Settings.__struct_fields__}
    settings = settings_from(own)
    reading = settings_from({key: options[key] for key in options.keys() - own}, ReadOptions)
    given = None if model is None else loaded_model(model)
    with TemporaryDirectory(prefix="ghvae-") as folder:
        path, home = Path(folder, "posts.parquet"), Home(Path(folder, "home"))
        run = Run(home, settings, "monitor")
        try:
            _save(frame, path)
            ingest_files(run, [File(path, reading, _NAME, _NAME)])
        except InputError as error:
            raise InputError(str(error).replace(str(path), _NAME)) from None
        _warn_of_rejected_rows(home)
        add_first_champion(run, given)
        update(run)
        with home.reading() as db:
            snapshot = Snapshot.of(db, (*TABLES, *READ_TABLES))
    return Results(snapshot.reading, settings)


def _save(frame: Any, path: Path) -> None:
    try:
        table = open_frame(frame)
    except InputError as error:
        raise InputError(f"{_NAME} cannot be read: {error}") from None
    chunks = list(table.scan(*table.columns)) if table.columns else []
    if not chunks:
        raise InputError(f"{_NAME} has no rows.")
    pl.concat(chunks, rechunk=False).drop(pl.selectors.object()).write_parquet(path)


def _warn_of_rejected_rows(home: Home) -> None:
    with home.reading() as db:
        if rejected := db.count("rejected_rows"):
            first = db.value("select arg_min(reason, line) from rejected_rows")
            rows = "1 row is not a post" if rejected == 1 else f"{rejected:,} rows are not posts"
            warnings.warn(f"{rows}, and left out. The first: {first}", stacklevel=3)
