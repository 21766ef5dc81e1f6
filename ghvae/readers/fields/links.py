"""A post's address: from a column, or built from its id where the platform is known."""

from dataclasses import dataclass

import polars as pl

from ghvae.readers.fields.cells import as_text, without

MAX_URL_CHARACTERS = 2_000

_WEB = r"^(?i:https?)://[^\s/?#@<>\"\\\p{C}]+([/?#][^\s<>\"\\\p{C}]*)?$"
# What an id must look like, and the address that it gives.
BUILT = {
    "X": (r"^([0-9]{1,20})$", "https://x.com/i/status/${1}"),
    "Bluesky": (
        r"^at://([\w:.%-]+)/app\.bsky\.feed\.post/([\w:.~-]+)$",
        "https://bsky.app/profile/${1}/post/${2}",
    ),
    "Reddit": (r"^(/r/[^\s]+)$", "https://www.reddit.com${1}"),
    "YouTube": (r"^([\w-]{11}) (Ug[\w.-]+)$", "https://www.youtube.com/watch?v=${1}&lc=${2}"),
}


@dataclass(frozen=True)
class Links:
    columns: tuple[str, ...]  # of addresses, or of the ids that give one
    platform: str | None = None

    def describe(self) -> str:
        return " + ".join(self.columns) + (f" (on {self.platform})" if self.platform else "")

    def read(self, cells: pl.DataFrame) -> pl.Series:
        """NULL for all but http and https, and for an address with a password in it."""
        parts = [as_text(cells[name]) for name in self.columns]
        written = pl.select(pl.concat_str(parts, separator=" ")).to_series()
        if self.platform:
            written = written.str.replace(*BUILT[self.platform])
        is_link = written.str.contains(_WEB) & (written.str.len_bytes() <= MAX_URL_CHARACTERS)
        return without(written, ~is_link.fill_null(False))
