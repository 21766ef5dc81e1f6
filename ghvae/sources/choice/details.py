"""Which columns give a post's link, its reach and its attributes."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

import polars as pl

from ghvae.errors import InputError
from ghvae.sources.choice.sample import DATE, EPOCH, Sample
from ghvae.sources.exports.platforms import SNOWFLAKE_EPOCH
from ghvae.sources.fields import names
from ghvae.sources.fields.attributes import EMAIL, MAX_ATTRIBUTES, MAX_KEY_CHARACTERS
from ghvae.sources.fields.cells import as_text
from ghvae.sources.fields.links import BUILT, Links
from ghvae.sources.fields.reach import as_count
from ghvae.sources.options import ReadOptions

MOST = 0.9  # of rows, for a rule to hold of a column

# Audiences, best first; failing those, a post's reach is the sum of one count of each reaction.
_AUDIENCES = ["reach", "impressions?", "views?|plays?|阅读数", "engagements?|interactions?"]
_REACTIONS = [
    "likes?|liked|favou?rites?|faves?|digg|thumbsup|ups|upvotes?|votes?(up)?|helpful(votes?)?"
    "|useful|reactions?|点赞数?",
    "retweets?|reposts?|reblogs?|shares?|forwards?|转发数",
    "reply|replies|comments?|评论数",
    "quotes?",
]
_FOLLOWERS = "followers?|subscribers?"
_AROUND_A_COUNT = frozenset(
    [
        "count",
        "counts",
        "num",
        "number",
        "n",
        "of",
        "total",
        "public",
        "metrics",
        "statistics",
        "stats",
        "snippet",
        "top",
        "level",
        "actual",
        "post",
        "tweet",
        "review",
        "twitter",
        "estimated",
        "potential",
        "data",
    ]
)
_PERSONAL = frozenset(
    [
        "email",
        "mail",
        "phone",
        "telephone",
        "tel",
        "fax",
        "whatsapp",
        "address",
        "street",
        "postcode",
        "zip",
        "zipcode",
        "postal",
        "ip",
        "ssn",
        "passport",
        "iban",
        "birth",
        "birthday",
        "birthdate",
        "dob",
        "coord",
        "coords",
        "coordinates",
        "lat",
        "latitude",
        "lon",
        "lng",
        "longitude",
        "geo",
        "gps",
        "password",
        "passwd",
        "token",
        "secret",
        "cookie",
        "surname",
        "firstname",
        "lastname",
        "bio",
        "biography",
        "avatar",
        "邮箱",
        "电话",
        "手机号",
        "telefon",
        "telefono",
    ]
)
_PERSONAL_PHRASE = re.compile(
    r"(first|last|full|given|family|real)name|(mobile|cell|card|account|contact)(number|no)$"
    r"|creditcard|apikey|(device|advertising)id$|e?mailaddr|phonenum|ipaddr"
)
_PHONE = r"^(\+\d[\d ().-]{7,}|\(?\d{3}\)?[ .-]\d{3}[ .-]\d{4})$"
_IP = r"^(\d{1,3}\.){3}\d{1,3}$"
# What may be kept of an author: what sorts people into groups, and not what tells who they are.
_GROUPING = re.compile(
    r"country|region|state|city|location|lang|locale|zone|verified|bot$|type|tier|plan|segment|flair"
)


@dataclass(frozen=True)
class Attributes:
    columns: tuple[str, ...] = ()
    asked: tuple[str, ...] = ()
    personal: tuple[str, ...] = ()  # left out
    surplus: tuple[str, ...] = ()  # left out for lack of room


def choose_links(
    sample: Sample, free: Sequence[str], id_column: str | None, instants: pl.Series | None
) -> Links | None:
    """`instants` are the sample's times, and None where links are not to be built from ids."""
    for name in names.candidates("url", free):
        profile = sample.profile(name)
        if profile.share(BUILT["Reddit"][0]) >= MOST:
            return Links((name,), "Reddit")
        # One address for many posts is that of their video or product.
        if profile.share("(?i)^https?://") and 2 * profile.distinct > len(profile.values):
            return Links((name,))
    if id_column is None or instants is None:
        return None
    ids = sample.profile(id_column)
    if ids.share(BUILT["Bluesky"][0]) >= MOST:
        return Links((id_column,), "Bluesky")
    videos = [name for name in sample.columns if names.squash(name).endswith("videoid")]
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


def choose_reach(sample: Sample, free: Sequence[str]) -> tuple[str, ...]:
    """The columns whose sum is a post's reach."""

    def counting(pattern: str, about: Collection[str] = ()) -> str | None:
        for name in free:
            said = [w for w in names.words(name) if w not in _AROUND_A_COUNT and w not in about]
            if "." in name and len(said) > 1 and said[0] == "comment":  # the object's name
                said = said[1:]
            if re.fullmatch(pattern, "".join(said)) and _holds_counts(sample, name):
                return name
        return None

    if audience := next(filter(None, map(counting, _AUDIENCES)), None):
        return (audience,)
    is_voted = names.candidates("votes", sample.table.columns)
    patterns = [("score|" if is_voted else "") + _REACTIONS[0], *_REACTIONS[1:]]
    reactions = tuple(filter(None, map(counting, patterns)))
    return reactions or tuple(filter(None, [counting(_FOLLOWERS, names.PEOPLE)]))


def _holds_counts(sample: Sample, name: str) -> bool:
    values = sample.profile(name).values
    return len(values) > 0 and as_count(values).count() >= MOST * len(values)


def choose_attributes(
    sample: Sample, free: Sequence[str], has: Collection[str], options: ReadOptions
) -> Attributes:
    """`has` are the roles that the post has, whose other spellings would add nothing."""
    asked = tuple(names.resolve("keep", one, sample.columns) for one in options.keep_column or ())
    if len(asked) > MAX_ATTRIBUTES:
        raise InputError(f"--keep-column takes at most {MAX_ATTRIBUTES} columns.")
    dropped = [pattern.casefold() for pattern in options.drop_column or ()]
    others = [
        name
        for name in free
        if name not in asked
        and len(name) <= MAX_KEY_CHARACTERS
        and not any(fnmatchcase(name.casefold(), one) or name.casefold() == one for one in dropped)
        and not _adds_nothing(sample, name, has)
    ]
    personal = [name for name in others if _is_personal(sample, name)]
    others = [name for name in others if name not in personal]
    # Where there is no room for all, those go first whose values sort the posts into groups.
    ranked = sorted(others, key=lambda name: (not _sorts_posts(sample, name), name.count(".")))
    kept = {*asked, *ranked[: MAX_ATTRIBUTES - len(asked)]}
    return Attributes(
        tuple(name for name in sample.columns if name in kept),
        asked,
        tuple(name for name in personal if sample.profile(name).filled),
        tuple(name for name in others if name not in kept and sample.profile(name).filled),
    )


def _adds_nothing(sample: Sample, name: str, has: Collection[str]) -> bool:
    if re.fullmatch(r"\d+|Unnamed: \d+|__index_level_\d+__", name):  # a frame's index
        return sample.profile(name).distinct == len(sample.profile(name).values)
    if sample.table.platform:
        return not (name in sample.table.attributes or _is_added_group(sample, name))
    profile, spoken = sample.profile(name), names.words(name)
    if "." in name and spoken and spoken[0] in names.PEOPLE:  # a whole profile
        return not _GROUPING.search(names.squash(name))
    if profile.is_data or sample.cells[name].dtype == pl.Binary:
        return True
    if "text" in has and names.rank("text", name) and profile.is_prose:
        return True
    if "id" in has and names.candidates("id", [name], names.Claim.NESTED):
        return profile.distinct == len(profile.values)
    return bool(names.rank("time", name)) and profile.share(f"{DATE}|{EPOCH}") > 0.5


def _is_added_group(sample: Sample, name: str) -> bool:
    """Whether a dump's field holds a few plain words, as one that the user added would."""
    if "." in name or names.has_a_role(name) or not names.is_of_the_post(name):
        return False
    profile = sample.profile(name)
    is_plain = profile.share(r"^(True|False)$|[:/{\[_]|\d{5}|^[-\d.]+$|.{40}") == 0
    return is_plain and 0 < profile.distinct <= max(len(profile.values) / 2, 2)


def _is_personal(sample: Sample, name: str) -> bool:
    spoken, profile = set(names.words(name)), sample.profile(name)
    if spoken & _PERSONAL or _PERSONAL_PHRASE.search(names.squash(name)):
        return not spoken & {"country", "region", "verified"}
    if names.rank("author", name):
        return True
    if spoken & names.PEOPLE and not _GROUPING.search(names.squash(name)):
        return profile.is_links or profile.is_prose or bool(spoken & {"id", "name", "image", "url"})
    if spoken & {"version", "build", "release", "ver"}:
        return False
    return profile.share(f"{EMAIL}|{_PHONE}|{_IP}") > 0.5


def _sorts_posts(sample: Sample, name: str) -> bool:
    profile = sample.profile(name)
    return 1 < profile.distinct <= max(len(profile.values) / 2, 2)
