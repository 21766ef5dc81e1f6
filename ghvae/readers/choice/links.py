"""Which column gives a post's link, or the id that one is built from."""

from collections.abc import Sequence

import polars as pl

from ghvae.readers.choice.sample import MOST, Sample
from ghvae.readers.exports.x import SNOWFLAKE_EPOCH
from ghvae.readers.fields import names, vocabulary
from ghvae.readers.fields.cells import as_text
from ghvae.readers.fields.links import BUILT, Links
from ghvae.readers.fields.vocabulary import squash

_MEDIA = r"(?i)\.(png|jpe?g|gif|webp|mp4)(\?|$)"


def choose_links(
    sample: Sample, free: Sequence[str], id_column: str | None, instants: pl.Series | None
) -> Links | None:
    """`instants` are the sample's times, and None where links are not to be built from ids."""
    for name in names.candidates("url", free):
        if sample.profile(name).share(BUILT["Reddit"][0]) >= MOST:
            return Links((name,), "Reddit")
        if _holds_own_links(sample, name):
            return Links((name,))
    if id_column and instants is not None and (built := _built(sample, id_column, instants)):
        return built
    unnamed = [
        name
        for name in free
        if (vocabulary.PEOPLE | vocabulary.OTHER_THINGS) & {*names.words(name)} <= {"source"}
        and sample.profile(name).filled >= MOST
        and sample.profile(name).distinct >= max(MOST * len(sample.profile(name).values), 2)
        and sample.profile(name).is_links
        and _holds_own_links(sample, name)
    ]
    return Links((unnamed[0],)) if len(unnamed) == 1 else None


def _holds_own_links(sample: Sample, name: str) -> bool:
    """One address for many posts is that of their video or product."""
    profile = sample.profile(name)
    is_own = 2 * profile.distinct > len(profile.values) and profile.share(_MEDIA) < 0.5
    return is_own and profile.share("(?i)^https?://") > 0


def _built(sample: Sample, id_column: str, instants: pl.Series) -> Links | None:
    ids = sample.profile(id_column)
    if ids.share(BUILT["Bluesky"][0]) >= MOST:
        return Links((id_column,), "Bluesky")
    videos = [name for name in sample.columns if squash(name).endswith("videoid")]
    if videos and ids.share("^Ug") >= MOST:
        return Links((videos[0], id_column), "YouTube")
    is_named = "tweet" in names.words(id_column) and ids.share(r"^\d{10,}$") >= MOST
    is_x = is_named or _tell_their_time(sample.cells[id_column], instants)
    return Links((id_column,), "X") if is_x else None


def _tell_their_time(ids: pl.Series, instants: pl.Series) -> bool:
    """An id of X holds its post's time, which no other platform's does by the same count."""
    numbers = as_text(ids.head(100)).cast(pl.Int64, strict=False)
    told = numbers // 2**22 // 1000 + int(SNOWFLAKE_EPOCH.timestamp())
    agree = ((told - instants.head(100).dt.epoch("s")).abs() < 2 * 86_400) & (numbers > 10**14)
    return agree.sum() >= MOST * len(numbers)
