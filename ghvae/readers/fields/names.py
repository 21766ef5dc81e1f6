"""What a column's name says about its role. Case, spaces and punctuation do not count.

A name is a usual one for the role, or is made of words that suggest it. `review_description` and
`Hit Sentence` suggest text; `developer_response_text` does not, since it is about something other
than the post.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from ghvae.readers.fields import vocabulary
from ghvae.readers.fields.vocabulary import CREATED, OTHER_THINGS, PEOPLE, POSTS, squash

MAX_NAME_CHARACTERS = 200  # that are looked at

_PATTERNS = {
    role: [re.compile(name) for name in names.split()] for role, names in vocabulary.USUAL.items()
}
_ANY_USUAL = re.compile("|".join(" ".join(vocabulary.USUAL.values()).split()))
# Roles and names that count only at the top of a record.
_TOO_GENERAL = {"topic", "product", "repost", "clock", "positive", "negative"}
_VAGUE = {"label", "score", "data", "day"}
_ACCOUNTS = (".*(昵称|用户名|作者)", "name|by|uniqueid|displayname", "uid|steamid")
_OF_TEXT = POSTS.union(*vocabulary.TEXTS[:3])
_LAST_RESORT = 1_000
_WRAPPER = re.compile(rf"^({vocabulary.WHAT}|data|_source|node)\.(?=\D)")


# How strongly a name claims a role; lower is stronger. These are the weakest rank of each kind: a
# usual name, a usual name inside an object, a name whose words suggest the role, and a last resort.
USUAL, NESTED, WORDED, WEAK = 99, 999, 1_999, 2_999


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


def is_another_time(name: str) -> bool:
    """Whether a column's times, by its name, are not when the post was written."""
    return bool(vocabulary.OTHER_TIMES.intersection(words(name))) or not is_of_the_post(name)


def is_derived(name: str) -> bool:
    """Whether a column holds a part or a cleaned copy of the text."""
    return bool(vocabulary.DERIVED.intersection(words(name)))


def is_of_reviews(name: str) -> bool:
    return any(
        word.startswith(("review", "helpful", "product", "recommend")) for word in words(name)
    )


def candidates(role: str, columns: Sequence[str], weakest: int = WEAK) -> list[str]:
    """The columns that are named like this role, best first."""
    named = [name for name in columns if ranks(name).get(role, WEAK + 1) <= weakest]
    return sorted(named, key=lambda name: ranks(name)[role])


@lru_cache(maxsize=8192)
def ranks(name: str) -> dict[str, int]:
    # A unit in brackets, as in `Date (UTC)`, and a wrapper, as in `data.text`, do not count.
    bare = re.sub(r"[(\[].*[)\]]$", "", name[:MAX_NAME_CHARACTERS])
    unboxed = re.sub(r"\.(label|value|rendered)$", "", bare)  # as a feed boxes each value
    wrapped = _usual_places(_WRAPPER.sub("", bare)).items()
    return (
        {role: NESTED + 1 + place for role, place in _worded_places(unboxed).items()}
        | _inner_places(unboxed, bare)
        | {role: place + len(_PATTERNS[role]) for role, place in wrapped}
        | _usual_places(bare)
    )


def _usual_places(name: str) -> dict[str, int]:
    spelling = squash(name)
    places: dict[str, int] = {}
    for role, patterns in _PATTERNS.items() if _ANY_USUAL.fullmatch(spelling) else ():
        for place, pattern in enumerate(patterns):
            if pattern.fullmatch(spelling):
                places.setdefault(role, place)
    return places


def _inner_places(unboxed: str, name: str) -> dict[str, int]:
    """Of `snippet.publishedAt`, or of `content.label`."""
    *outer, inner = re.split("[./]", unboxed)
    is_inside = inner != name and is_of_the_post(".".join(outer))
    if not is_inside or "".join(outer)[-1:].isdigit() or squash(inner) in _VAGUE:
        return {}
    places = _usual_places(inner).items()
    depth = 100 * min(len(outer) + 1, 9)
    return {role: depth + place for role, place in places if role not in _TOO_GENERAL}


def _worded_places(name: str) -> dict[str, int]:
    spoken = words(name)
    if not spoken:
        return {}
    said, found = set(spoken), {"author": _author_place(spoken, squash(name))}
    if is_of_the_post(name):
        found |= {"time": _time_place(said), "text": _text_place(spoken), "id": _id_place(spoken)}
        found["title"] = 0 if spoken[-1] in vocabulary.TITLES and said & _OF_TEXT else None
    elif said & (PEOPLE | OTHER_THINGS) <= vocabulary.MAY_OWN_TEXT:
        # `user_review` is the post, and so is `reply_text` in a file of replies.
        is_text = _text_place(spoken) is not None and not said & vocabulary.TEXTS[-1]
        found["text"] = _LAST_RESORT if is_text else None
    if is_of_the_post(" ".join(word for word in spoken if word not in PEOPLE)):
        rated = said & vocabulary.RATINGS or (
            "score" in said and said & {"review", "reviewer", "overall"}
        )
        # `rating_service` rates a part, and `engagement_rate` is no rating.
        if rated and said <= vocabulary.RATINGS | vocabulary.AROUND_A_RATING:
            found["stars"] = len(said)
        if said & vocabulary.SENTIMENTS and not said & vocabulary.NOT_A_LABEL:
            found["label"] = len(said)
    return {role: place for role, place in found.items() if place is not None}


def _time_place(said: set[str]) -> int | None:
    if said & vocabulary.CHANGED:
        return _LAST_RESORT
    is_time = said & (vocabulary.TIMES | CREATED) or re.search("时间|日期|日時", "".join(said))
    if not is_time or said & vocabulary.OTHER_TIMES:
        return None
    return 0 if said & (CREATED | POSTS | vocabulary.RATINGS) else 1


def _text_place(spoken: Sequence[str]) -> int | None:
    if spoken[-1] in vocabulary.NOT_TEXT or spoken[0] in ("num", "n", "is", "has"):
        return None
    places = [place for place, kind in enumerate(vocabulary.TEXTS) if kind.intersection(spoken)]
    places += [0] if re.search("内容|正文|评论", "".join(spoken)) else []
    return places[0] + 10 * is_derived(" ".join(spoken)) if places else None


def _id_place(spoken: Sequence[str]) -> int | None:
    last = spoken[-1]
    is_id = last.endswith("id") and last not in ("uid", "did", "paid", "valid", "android")
    if not (is_id or last in ("pk", "shortcode")) or last[:-2] in PEOPLE | OTHER_THINGS:
        return None
    return _LAST_RESORT if "unique" in spoken else len(spoken)  # TikTok's `uniqueId` is a handle


def _author_place(spoken: Sequence[str], spelling: str) -> int | None:
    """A person's name or handle comes first, then a bare `name`, then a person's number."""
    for place, pattern in enumerate(_ACCOUNTS):
        if re.fullmatch(pattern, spelling):
            return place
    people = [at for at, word in enumerate(spoken) if word in PEOPLE]
    if not people or OTHER_THINGS.intersection(spoken):
        return None
    before = set(spoken[: people[-1]]) - vocabulary.FILLERS - PEOPLE - POSTS
    after = set(spoken[people[-1] + 1 :]) - vocabulary.FILLERS - CREATED
    if after <= vocabulary.NAMING and not (CREATED.intersection(spoken) - {"posted"}):
        return _LAST_RESORT if before and not after else 0
    if after and all(word in vocabulary.NAMING or word.endswith("id") for word in after):
        return 1 if "unique" in after else 2
    return None


def of_the_text(
    role: str, columns: Sequence[str], text: Sequence[str], weakest: int = WEAK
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
