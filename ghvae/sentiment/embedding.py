"""Embed each distinct text once, even across the steps of a run or after a kill.

Vectors wait in HOME/.embedded until the table `vectors` has them. Scoring leaves them there for
that step, and a killed run for the next. Each file is named by its checksum.
"""

import hashlib
import io
import uuid
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

import polars as pl

from ghvae.sentiment import encoder
from ghvae.sentiment.cleaning import clean
from ghvae.sentiment.download import HUB
from ghvae.sentiment.encoder import Packed, Vectors
from ghvae.sentiment.masking import mask

FOLDER = ".embedded"


def embed(texts: Iterable[str], place: str = HUB, names: Iterable[str] = ()) -> Vectors:
    """Vectors of a few texts, such as a query, to compare with those of a topic with `names`."""
    masked = mask(clean(pl.Series(list(texts), dtype=pl.String)), names)
    return encoder.unpack(Embedder(place).packed(masked))


class Embedder:
    def __init__(self, place: str, home: Path | None = None) -> None:
        """`place` is the setting `encoder`. Without a home, nothing is kept."""
        self.place = place
        self._folder = home / FOLDER if home else None
        files = self._folder.glob("*.parquet") if self._folder else ()
        self._files = [file for file in files if file.stem == _digest(file.read_bytes())]

    def packed(self, cleaned: pl.Series) -> Packed:
        """A row a text; zeros for one that has only links and accounts."""
        prepared = encoder.prepare(cleaned)
        texts = pl.DataFrame({"text": prepared, "digest": _digests(prepared)})
        known = self._known(texts["digest"])
        new = texts.filter(pl.col("text") != "", ~pl.col("digest").is_in(known["digest"].implode()))
        if len(new := new.unique(maintain_order=True)):
            vectors = encoder.to_column(encoder.encode(new["text"].to_list(), self.place))
            known = pl.concat([known, self._keep(new.select("digest", vectors))])
        found = texts.join(known, on="digest", how="left", maintain_order="left")
        return encoder.from_column(found["vector"].fill_null(bytes(encoder.WIDTH)))

    def remember(self, cleaned: pl.Series, vectors: pl.Series) -> None:
        """Take vectors that are stored already."""
        self._keep(pl.DataFrame({"digest": _digests(encoder.prepare(cleaned)), "vector": vectors}))

    def _known(self, digests: pl.Series) -> pl.DataFrame:
        if not self._files:
            return pl.DataFrame(schema={"digest": pl.String, "vector": pl.Binary})
        kept = pl.scan_parquet(self._files, glob=False, hive_partitioning=False)
        return kept.filter(pl.col("digest").is_in(digests.implode())).unique("digest").collect()

    def _keep(self, made: pl.DataFrame) -> pl.DataFrame:
        if not self._folder:
            return made
        made.write_parquet(content := io.BytesIO(), compression="uncompressed")
        self._folder.mkdir(exist_ok=True)
        draft = self._folder / uuid.uuid4().hex  # other workers must not see half a file
        draft.write_bytes(content.getvalue())
        self._files.append(draft.replace(self._folder / f"{_digest(content.getvalue())}.parquet"))
        return made


def is_waiting(home: Path) -> bool:
    return any((home / FOLDER).glob("*.parquet"))


def clear_waiting(home: Path, since: datetime | None = None) -> None:
    for file in (home / FOLDER).glob("*"):
        if not since or file.stat().st_mtime >= since.timestamp():
            file.unlink()


def _digests(prepared: pl.Series) -> pl.Series:
    return pl.Series([_digest(text.encode()) for text in prepared.to_list()], dtype=pl.String)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
