"""Which columns give a post's link, its reach and its attributes."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

import polars as pl

from ghvae.errors import InputError
from ghvae.readers.choice.sample import DATE, EPOCH, MOST, Sample
from ghvae.readers.exports.x import SNOWFLAKE_EPOCH
from ghvae.readers.fields import names, vocabulary
from ghvae.readers.fields.attributes import MAX_ATTRIBUTES, MAX_KEY_CHARACTERS
from ghvae.readers.fields.cells import as_text
from ghvae.readers.fields.links import BUILT, Links
from ghvae.readers.fields.reach import as_count
from ghvae.readers.fields.vocabulary import squash


class Attributes(NamedTuple):
    columns: tuple[str, ...] = ()
    asked: tuple[str, ...] = ()
    personal: tuple[str, ...] = ()  # left out
    surplus: tuple[str, ...] = ()  # left out for lack of room


def choose_links(
    sample: Sample, free: Sequence[str], id_column: str | None, instants: pl.Series
) -> Links | None:
    """`instants` are the times of the sample's first rows."""

    def holds_own_links(name: str) -> bool:
        """One address for many posts is that of their video or product."""
        profile = sample[name]
        is_media = profile.share(r"(?i)\.(png|jpe?g|gif|webp|mp4)(\?|$)") >= 0.5
        return profile.is_varied and not is_media and profile.share("(?i)^https?://") > 0

    for name in names.candidates("url", free):
        if sample[name].share(BUILT["Reddit"][0]) >= MOST:
            return Links((name,), "Reddit")
        if holds_own_links(name):
            return Links((name,))
    if id_column and (built := _links_from_ids(sample, id_column, instants)):
        return built
    unnamed = [
        name
        for name in free
        if names.is_of_the_post(re.sub("(?i)source", "", name))
        and sample[name].distinct >= max(MOST * sample.spread.height, 2)
        and holds_own_links(name)
    ]
    return Links((unnamed[0],)) if len(unnamed) == 1 else None


def _links_from_ids(sample: Sample, name: str, instants: pl.Series) -> Links | None:
    ids = sample[name]
    if ids.share(BUILT["Bluesky"][0]) >= MOST:
        return Links((name,), "Bluesky")
    videos = [other for other in sample.columns if squash(other).endswith("videoid")]
    if videos and ids.share("^Ug") >= MOST:
        return Links((videos[0], name), "YouTube")
    # An id of X holds its post's time, which no other platform's does by the same count.
    numbers = as_text(sample.cells[name].head(len(instants))).cast(pl.Int64, strict=False)
    seconds = numbers // 2**22 // 1000 + int(SNOWFLAKE_EPOCH.timestamp())
    agree = ((seconds - instants.dt.epoch("s")).abs() < 2 * 86_400) & (numbers > 10**14)
    is_named = "tweet" in names.words(name) and ids.share(r"^\d{10,}$") >= MOST
    return Links((name,), "X") if is_named or agree.sum() >= MOST * len(numbers) else None


def choose_reach(sample: Sample, free: Sequence[str]) -> tuple[str, ...]:
    """A post's audience; else the sum of one count of each reaction; else its author's."""

    def counting(pattern: str, about: Collection[str] = ()) -> str | None:
        for name in free:
            said = names.words(re.sub(r"(?i)comment(?=\.)", "", name))
            core = "".join(w for w in said if w not in vocabulary.AROUND_A_COUNT and w not in about)
            if re.fullmatch(f"({pattern})(count)?", core):
                values = sample[name].values
                if len(values) and as_count(values).count() >= MOST * len(values):
                    return name
        return None

    if audience := next(filter(None, map(counting, vocabulary.AUDIENCES)), None):
        return (audience,)
    likes, *others = vocabulary.REACTIONS
    likes += "|score" if names.candidates("votes", sample.table.columns) else ""
    reactions = tuple(filter(None, map(counting, [likes, *others])))
    return reactions or tuple(
        filter(None, [counting("followers?|subscribers?", vocabulary.PEOPLE)])
    )


def choose_attributes(
    sample: Sample, free: Sequence[str], asked: tuple[str, ...], has: Collection[str]
) -> Attributes:
    """`has` are the roles that the post has, whose other spellings would add nothing."""
    if len(asked) > MAX_ATTRIBUTES:
        raise InputError(f"--keep-column takes at most {MAX_ATTRIBUTES} columns.")
    others = [
        name
        for name in free
        if name not in asked
        and len(name) <= MAX_KEY_CHARACTERS
        and not (sample.is_dropped(name) or _adds_nothing(sample, name, has))
    ]
    personal = list(filter(sample.is_personal, others))
    others = [name for name in others if name not in personal]
    ranked = sorted(others, key=lambda name: (-_use_as_a_slice(sample, name), name.count(".")))
    kept = {*asked, *ranked[: MAX_ATTRIBUTES - len(asked)]}
    return Attributes(
        tuple(name for name in sample.columns if name in kept),
        asked,
        tuple(name for name in personal if sample[name].filled),
        tuple(name for name in others if name not in kept and sample[name].filled),
    )


def _adds_nothing(sample: Sample, name: str, has: Collection[str]) -> bool:
    if platform := sample.table.platform:  # the rest is the API's own, unless the user added it
        return name not in platform.attributes.split() and not _is_added_group(sample, name)
    profile, said, roles = sample[name], names.words(name), names.ranks(name)
    is_index = re.fullmatch(r"\d+|Unnamed: \d+|__index_level_\d+__", name)
    if is_index or ("id" in has and names.candidates("id", [name], names.NESTED)):
        return profile.distinct == len(profile.values)
    if "." in name and said and said[0] in vocabulary.PEOPLE:  # a whole profile
        return not re.search(vocabulary.GROUPING, squash(name))
    if profile.is_data or sample.cells[name].dtype == pl.Binary:
        return True
    if "text" in has and "text" in roles and (profile.is_prose or not profile.filled):
        return True
    return "time" in roles and profile.share(rf"{DATE}|{EPOCH}|^\d\d?:\d\d(:\d\d)?$") > 0.5


def _is_added_group(sample: Sample, name: str) -> bool:
    """Whether a dump's field holds a few plain words."""
    if "." in name or names.ranks(name) or not names.is_of_the_post(name):
        return False
    profile = sample[name]
    is_plain = profile.share(r"^(True|False)$|[:/{\[_]|\d{5}|^[-\d.]+$|.{40}") == 0
    return is_plain and profile.distinct > 0 and (profile.distinct <= 2 or not profile.is_varied)


def _use_as_a_slice(sample: Sample, name: str) -> int:
    """Words that sort the posts into groups are of most use, and links and dates of least."""
    profile = sample[name]
    if profile.is_links or profile.share(DATE) > 0.5 > profile.share(r"^v?\d{1,3}(\.\d{1,3})+$"):
        return 0
    if profile.distinct < 2 or (profile.distinct > 2 and profile.is_varied):
        return 1
    return 2 if profile.share(r"^-?[0-9]+$") > 0.5 else 3
