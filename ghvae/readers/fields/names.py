"""What a column's name says about its role. Case, spaces and punctuation do not count.

A name is a usual one for the role, or is made of words that suggest it. `review_description` and
`Hit Sentence` suggest text; `developer_response_text` does not, since it is about something other
than the post.
"""

import re
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from ghvae.readers.fields import vocabulary
from ghvae.readers.fields.vocabulary import CREATED, OTHER_THINGS, PEOPLE, POSTS, squash

MAX_NAME_CHARACTERS = 200  # that are looked at

_PATTERNS = {
    role: [re.compile(name) for name in names.split()] for role, names in vocabulary.USUAL.items()
}
_ANY_USUAL = re.compile("|".join(" ".join(vocabulary.USUAL.values()).split()))
_WRAPPER = re.compile(rf"^({vocabulary.WHAT}|data|_source|node)\.(?=\D)")


class Claim(IntEnum):
    """How strongly a name claims a role. Lower is stronger."""

    USUAL = 0
    NESTED = 1  # a usual name inside an object
    WORDED = 2
    WEAK = 3  # only if nothing else claims the role


class Rank(NamedTuple):
    claim: Claim
    place: int


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    """`reviewerID` is `reviewer` and `id`, also once a database has made it `reviewerid`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name)
    written = map(squash, re.findall(r"[^\W_]+", spaced[:MAX_NAME_CHARACTERS]))
    return tuple(part for word in written for part in _known_parts(word) or [word])


@lru_cache(maxsize=4096)
def _known_parts(letters: str) -> tuple[str, ...]:
    if letters in vocabulary.KNOWN:
        return (letters,)
    for end in range(len(letters) - 2, 2, -1):
        if letters[:end] in vocabulary.KNOWN and (rest := _known_parts(letters[end:])):
            return (letters[:end], *rest)
    return ()


def is_of_the_post(name: str) -> bool:
    """Whether a column is about the post itself, and not its author, its subject or a reply."""
    said = {word.removesuffix("s") for word in words(_WRAPPER.sub("", name))} | {*words(name)[1:]}
    return not said & (PEOPLE | OTHER_THINGS)


def candidates(role: str, columns: Sequence[str], weakest: Claim = Claim.WEAK) -> list[str]:
    """The columns that are named like this role, best first."""
    ranked = {name: ranks(name)[role] for name in columns if role in ranks(name)}
    named = [name for name, rank in ranked.items() if rank.claim <= weakest]
    return sorted(named, key=ranked.__getitem__)


def rank(role: str, name: str) -> Rank | None:
    return ranks(name).get(role)


@lru_cache(maxsize=8192)
def ranks(name: str) -> dict[str, Rank]:
    # A unit in brackets, as in `Date (UTC)`, and a wrapper, as in `data.text`, do not count.
    bare = re.sub(r"[(\[].*[)\]]$", "", name[:MAX_NAME_CHARACTERS])
    found = _worded_ranks(bare)
    found |= {role: Rank(Claim.NESTED, place) for role, place in _inner_places(bare).items()}
    for role, place in _usual_places(_WRAPPER.sub("", bare)).items():
        found[role] = Rank(Claim.USUAL, place + len(_PATTERNS[role]))
    return found | {role: Rank(Claim.USUAL, place) for role, place in _usual_places(bare).items()}


def _usual_places(name: str) -> dict[str, int]:
    spelling = squash(name)
    places: dict[str, int] = {}
    for role, patterns in _PATTERNS.items() if _ANY_USUAL.fullmatch(spelling) else ():
        for place, pattern in enumerate(patterns):
            if pattern.fullmatch(spelling):
                places.setdefault(role, place)
    return places


def _inner_places(name: str) -> dict[str, int]:
    """Of `snippet.publishedAt`, or of `content.label`, where a feed boxes each value."""
    *outer, inner = re.split("[./]", re.sub(r"\.(label|value|rendered)$", "", name))
    if inner == name or not is_of_the_post(".".join(outer)) or "".join(outer)[-1:].isdigit():
        return {}
    too_general = {"topic", "repost", "clock", "positive", "negative"}
    if squash(inner) in ("label", "score", "data", "day"):
        return {}
    places = _usual_places(inner).items()
    return {role: 100 * len(outer) + place for role, place in places if role not in too_general}


def _worded_ranks(name: str) -> dict[str, Rank]:
    spoken = words(re.sub(r"\.(label|value|rendered)$", "", name))
    if not spoken:
        return {}
    found = {"author": _author_rank(spoken, squash(name))}
    if is_of_the_post(name):
        found |= {"time": _time_rank(spoken), "text": _text_rank(spoken), "id": _id_rank(spoken)}
    elif set(spoken) & (PEOPLE | OTHER_THINGS) <= vocabulary.MAY_OWN_TEXT and _text_rank(spoken):
        # `user_review` is the post, and so is `reply_text` in a file of replies.
        found["text"] = None if vocabulary.TEXTS[-1].intersection(spoken) else Rank(Claim.WEAK, 0)
    if is_of_the_post(" ".join(word for word in spoken if word not in PEOPLE)):
        found |= _sentiment_ranks(set(spoken))
    return {role: one for role, one in found.items() if one}


def _time_rank(spoken: Sequence[str]) -> Rank | None:
    said = set(spoken)
    is_in_words = any(sign in word for word in spoken for sign in ("时间", "日期", "日時"))
    if not (said & (vocabulary.TIMES | CREATED | vocabulary.CHANGED) or is_in_words):
        return None
    if said & vocabulary.CHANGED:
        return Rank(Claim.WEAK, 0)
    if said & vocabulary.OTHER_TIMES:
        return None
    return Rank(Claim.WORDED, 0 if said & (CREATED | POSTS | vocabulary.RATINGS) else 1)


def is_another_time(name: str) -> bool:
    """Whether a column's times, by its name, are not when the post was written."""
    return bool(set(words(name)) & vocabulary.OTHER_TIMES) or not is_of_the_post(name)


def _text_rank(spoken: Sequence[str]) -> Rank | None:
    if spoken[-1] in vocabulary.NOT_TEXT or spoken[0] in ("num", "n", "is", "has"):
        return None
    places = [place for place, kind in enumerate(vocabulary.TEXTS) if kind.intersection(spoken)]
    if not places and any(sign in word for word in spoken for sign in ("内容", "正文", "评论")):
        places = [0]
    # `Opening Text` is less of the post than `Hit Sentence`, and `clean_body` than `body_text`.
    is_part = bool({"opening", "clean", "cleaned", "short", "preview"}.intersection(spoken))
    return Rank(Claim.WORDED, places[0] + len(vocabulary.TEXTS) * is_part) if places else None


def _id_rank(spoken: Sequence[str]) -> Rank | None:
    last = spoken[-1]
    is_joined = last.endswith("id") and last not in ("uid", "did", "paid", "valid", "android")
    if not (is_joined or last in ("pk", "shortcode")) or last.removesuffix("id") in (
        PEOPLE | OTHER_THINGS
    ):
        return None
    # TikTok calls an account's handle `uniqueId`.
    return Rank(Claim.WEAK if "unique" in spoken else Claim.WORDED, len(spoken))


def _author_rank(spoken: Sequence[str], spelling: str) -> Rank | None:
    """A person's name or handle comes first, then a bare `name`, then a person's number."""
    if spelling in ("name", "by", "uniqueid", "displayname"):
        return Rank(Claim.WORDED, 1)
    if spelling.endswith(("昵称", "用户名", "作者")):
        return Rank(Claim.WORDED, 0)
    if spelling in ("uid", "steamid"):
        return Rank(Claim.WORDED, 2)
    people = [at for at, word in enumerate(spoken) if word in PEOPLE]
    if not people or OTHER_THINGS.intersection(spoken):
        return None
    before = set(spoken[: people[-1]]) - vocabulary.FILLERS - PEOPLE - POSTS
    after = set(spoken[people[-1] + 1 :]) - vocabulary.FILLERS - CREATED
    if after <= vocabulary.NAMING and not (CREATED.intersection(spoken) - {"posted"}):
        return Rank(Claim.WEAK if before and not after else Claim.WORDED, 0)
    if after and all(word in vocabulary.NAMING or word.endswith("id") for word in after):
        return Rank(Claim.WORDED, 1 if "unique" in after else 2)
    return None


def _sentiment_ranks(said: set[str]) -> dict[str, Rank]:
    found = {}
    rated = said & vocabulary.RATINGS
    # `rating_service` rates a part, and `engagement_rate` is no rating.
    is_plain = said - rated <= vocabulary.AROUND_A_RATING
    if (rated or (said & {"review", "reviewer"} and "score" in said)) and is_plain:
        found["stars"] = Rank(Claim.WORDED, len(said))
    if said & vocabulary.SENTIMENTS and not said & vocabulary.NOT_A_LABEL:
        found["label"] = Rank(Claim.WORDED, len(said))
    return found


def has_a_role(name: str) -> bool:
    return bool(ranks(name))


def of_the_text(
    role: str, columns: Sequence[str], text: Sequence[str], weakest: Claim = Claim.WEAK
) -> list[str]:
    """The candidates for a role that go with this text.

    Beside `comment_text`, `comment_date` is the post's time and `post_date` is not. Beside
    `reply_text`, a reply is no other thing but the post itself.
    """
    said = set(words(text[-1])) if text else set()
    subject, thing = said & POSTS, said & OTHER_THINGS
    plain = {
        " ".join(word for word in words(name) if word not in thing): name
        for name in columns
        if thing.intersection(words(name))
    }
    own = [plain[name] for name in candidates(role, list(plain), weakest)]
    named = list(dict.fromkeys(own + candidates(role, columns, weakest)))
    if any(subject.intersection(words(name)) for name in named):
        return [n for n in named if subject.intersection(words(n)) or POSTS.isdisjoint(words(n))]
    # A comment's own columns may have plain names, beside those of the post that it is under.
    return sorted(named, key=lambda name: "comment" in subject and "post" in words(name))
