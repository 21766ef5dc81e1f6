"""What a column's name says about its role. Case, spaces and punctuation do not count.

A name is a usual one for the role, or is made of words that suggest it. `review_description` and
`Hit Sentence` suggest text; `developer_response_text` does not, since it is about something other
than the post.
"""

import re
import unicodedata
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from ghvae.errors import InputError
from ghvae.sources.options import ReadOptions

MAX_NAME_CHARACTERS = 200  # that are looked at

_WHAT = "(post|tweet|status|comment|message|review|toot|record|item|submission)"
_CLASS = "(p|prob|proba|probability|score|sentiment|roberta|bert|vader)?"

# Best first. The order is fixed, since a change would read a source's next file by other columns.
_USUAL = {
    "id": f"idstr id {_WHAT}id(str)? id{_WHAT} uri 微博id mid",
    "time": f"""createdutc createdat {_WHAT}?created(at|on|time|date|utc)?(utc|iso)?
        完整日期 (微博)?发布时间 {_WHAT}?(datetime|timestamp)(utc|ms)?
        (date|time)?(published|posted|publish|publication|creation|create|pub)(at|on|date|time)?
        date(created|utc) {_WHAT}?date {_WHAT}?time(utc)? 日期 时间 日時 datum fecha(hora)? data
        zeit(punkt|stempel)? day ts at epoch unixtime""",
    "clock": f"time timeofday uhrzeit zeit hora heure 时间 {_WHAT}(created)?time created?time",
    "zone": "time?zone(name|offset)? tz(name|offset)? (utc|gmt)offset zeitzone 时区",
    "text": f"""fulltext text {_WHAT}(text|content|body) rawcontent body selftext content
        tweets? message comment post review caption (微博)?(正文|(中文)?内容) texte texto testo
        tekst inhalt kommentar comentario commentaire mensaje nachricht 本文 textoriginal
        textdisplay sentence snippet clean(ed)?(text|tweet)""",
    "title": f"""title headline {_WHAT}(title|headline|summary) subject summary titel titre titulo
        标题""",
    "topic": "topic topicname brand ticker thema tema sujet 主题",
    "author": """author (author|user)?(username|screenname|handle) authorname user (author|user)id
        account(acct|name)? 发布人账号 用户昵称 用户id autor auteur""",
    "score": f"""sentimentscore (vader|sentiment)?compound(score)? (sentiment)?polarity(score)?
        score sentimentvalue vader(score)? sentiment {_WHAT}sentiment(score)?""",
    "label": """sentiment(label|class|category) sentiment label [a-z]+sentiment polarity
        情感(倾向)? sentimiento sentimento stimmung tonalit(y|e|at)""",
    "stars": "stars starrating rating reviewrating overall",
    "verdict": "votedup (is|do|would|reviews?do)?recommend(ed|s|ation)?(ind)? ispositive",
    "positive": f"{_CLASS}pos(itive)?{_CLASS}",
    "negative": f"{_CLASS}neg(ative)?{_CLASS}",
    "repost": "is(retweet|repost|reblog) retweetedstatusid(str)?",
    "url": f"""permalink(url)? {_WHAT}(url|link|permalink) url link (direct|web|share|twitter)url
        (original|mention|article)(url|link) 链接""",
    # Beside one of these, `score` counts votes even where it happens to lie within -1 and 1.
    "votes": "subreddit(id)? upvoteratio ups numcomments",
}
_PATTERNS = {role: [re.compile(name) for name in names.split()] for role, names in _USUAL.items()}
_ANY_USUAL = re.compile("|".join(" ".join(_USUAL.values()).split()))
_WRAPPER = re.compile(rf"^({_WHAT}|data|_source|node)\.(?=\D)")


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


POSTS = _set("post tweet status comment message review toot submission mention feedback")
PEOPLE = _set(
    """author user username reviewer commenter sender from owner poster creator uploader customer
    consumer member profile account influencer nickname screenname buyer guest"""
)
# A name with one of these words is about something other than the post.
OTHER_THINGS = _set(
    """reply replies replied response answer developer dev seller parent root quoted quote retweeted
    referenced mentioned video product item company business place hotel restaurant app game movie
    book channel thread conversation forum group page source query search topic image photo media
    thumbnail avatar attachment attachments entities translated translation order ticket session"""
)
# Times of the export, of a later change, or of what the post is about.
_OTHER_TIMES = _set(
    """scraped scrape scraping crawled crawl fetched fetch collected collection retrieved retrieval
    indexed exported export extracted extraction imported ingested inserted loaded downloaded added
    processed captured seen deleted expires last first joined birth experience event visit visited
    stay stayed travel trip flown purchase purchased release released start end played zone"""
)
_CHANGED = _set("updated update edited edit modified changed")
CREATED = _set(
    """created create creation published publish publication pub posted submit submitted sent
    written reviewed commented taken"""
)
_TIMES = _set(
    """date time datetime timestamp ts dt epoch unix unixtime utc gmt millis when ctime fecha datum
    tanggal waktu tarih дата"""
)
_TEXTS = [  # best first
    _set("text txt body content contents"),
    _set("comment message msg review post tweet"),
    _set("comments reviews feedback verbatim opinion ulasan komentar yorum avis"),
    _set("sentence snippet excerpt"),
    _set("description desc caption"),
]
_MAY_OWN_TEXT = _set("user customer guest reply")
_NOT_TEXT = _set(
    """id ids url link count num number type date time at language lang length title rating score
    label name status sentiment format"""
)
_NAMING = _set("name username nickname nick screen screenname handle display full unique login")
_NOT_OWN_RATING = _set("average avg mean total count counts num number max best worst scale id")
_NOT_A_LABEL = _set("confidence conf prob probability gold reason id count model")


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
def squash(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name).casefold()
    return "".join(filter(str.isalnum, letters))


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    """`reviewerID` is `reviewer` and `id`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name)
    return tuple(map(squash, re.findall(r"[^\W_]+", spaced[:MAX_NAME_CHARACTERS])))


def is_of_the_post(name: str) -> bool:
    """Whether a column is about the post itself, and not its author, its subject or a reply."""
    said = {word.removesuffix("s") for word in words(_WRAPPER.sub("", name))} | {*words(name)[1:]}
    return not said & (PEOPLE | OTHER_THINGS)


def candidates(role: str, columns: Sequence[str], weakest: Claim = Claim.WEAK) -> list[str]:
    """The columns that are named like this role, best first."""
    ranked = {name: _ranks(name)[role] for name in columns if role in _ranks(name)}
    named = [name for name, rank in ranked.items() if rank.claim <= weakest]
    return sorted(named, key=ranked.__getitem__)


def rank(role: str, name: str) -> Rank | None:
    return _ranks(name).get(role)


@lru_cache(maxsize=8192)
def _ranks(name: str) -> dict[str, Rank]:
    # A unit in brackets, as in `Date (UTC)`, and a wrapper, as in `data.text`, do not count.
    bare = re.sub(r"[(\[].*[)\]]$", "", name[:MAX_NAME_CHARACTERS])
    ranks = _worded_ranks(bare)
    ranks |= {role: Rank(Claim.NESTED, place) for role, place in _inner_places(bare).items()}
    for role, place in _usual_places(_WRAPPER.sub("", bare)).items():
        ranks[role] = Rank(Claim.USUAL, place + len(_PATTERNS[role]))
    return ranks | {role: Rank(Claim.USUAL, place) for role, place in _usual_places(bare).items()}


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
    elif set(spoken) & (PEOPLE | OTHER_THINGS) <= _MAY_OWN_TEXT and _text_rank(spoken):
        # `user_review` is the post, and so is `reply_text` in a file of replies.
        found["text"] = None if _TEXTS[-1].intersection(spoken) else Rank(Claim.WEAK, 0)
    if is_of_the_post(" ".join(word for word in spoken if word not in PEOPLE)):
        found |= _sentiment_ranks(set(spoken))
    return {role: one for role, one in found.items() if one}


def _time_rank(spoken: Sequence[str]) -> Rank | None:
    said = set(spoken)
    is_in_words = any(sign in word for word in spoken for sign in ("时间", "日期", "日時"))
    if not (said & (_TIMES | CREATED | _CHANGED) or is_in_words):
        return None
    if said & _CHANGED:
        return Rank(Claim.WEAK, 0)
    if said & _OTHER_TIMES:
        return None
    return Rank(Claim.WORDED, 0 if said & (CREATED | POSTS) else 1)


def is_another_time(name: str) -> bool:
    """Whether a column's times, by its name, are not when the post was written."""
    return bool(set(words(name)) & _OTHER_TIMES) or not is_of_the_post(name)


def _text_rank(spoken: Sequence[str]) -> Rank | None:
    if spoken[-1] in _NOT_TEXT or spoken[0] in ("num", "n", "is", "has"):
        return None
    places = [place for place, kind in enumerate(_TEXTS) if kind.intersection(spoken)]
    if not places and any(sign in word for word in spoken for sign in ("内容", "正文", "评论")):
        places = [0]
    # `Opening Text` is less of the post than `Hit Sentence`, and `clean_body` than `body_text`.
    is_part = bool({"opening", "clean", "cleaned", "short", "preview"}.intersection(spoken))
    return Rank(Claim.WORDED, places[0] + len(_TEXTS) * is_part) if places else None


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
    if spelling in ("name", "by", "uniqueid", "displayname"):
        return Rank(Claim.WORDED, 1)
    if spelling in ("uid", "steamid"):
        return Rank(Claim.WORDED, 2)
    people = [at for at, word in enumerate(spoken) if word in PEOPLE]
    if not people or OTHER_THINGS.intersection(spoken):
        return None
    rest = set(spoken[people[-1] + 1 :]) - {"meta"}
    if rest <= _NAMING:
        return Rank(Claim.WORDED, 0)
    if all(word in _NAMING or word.endswith("id") for word in rest):
        return Rank(Claim.WORDED, 1 if "unique" in rest else 2)
    return None


def _sentiment_ranks(said: set[str]) -> dict[str, Rank]:
    ranks = {}
    rated = said & {"rating", "ratings", "star", "stars", "rate", "评分", "星级", "bewertung"}
    if (rated or {"review", "score"} <= said) and not said & _NOT_OWN_RATING:
        # `rating_service` rates a part, and `engagement_rate` is no rating.
        plain = POSTS | PEOPLE | _set("reviews overall score value im given numeric of out 5")
        if said - rated <= plain:
            ranks["stars"] = Rank(Claim.WORDED, len(said))
    if said & {"sentiment", "sentimen", "tone", "tonality"} and not said & _NOT_A_LABEL:
        ranks["label"] = Rank(Claim.WORDED, len(said))
    return ranks


def flagged(options: ReadOptions) -> dict[str, str]:
    """The column that the user gave for each role."""
    roles = ("id", "time", "text", "topic", "author", "score", "label", "url", "reach", "watch")
    return {role: name for role in roles if (name := getattr(options, f"{role}_column"))}


def meant(wanted: str, columns: Sequence[str]) -> list[str]:
    """The columns that a flag may mean. A nested field goes by its path, or by the end of it."""
    if wanted in columns:
        return [wanted]
    if alike := [name for name in columns if squash(name) == squash(wanted) != ""]:
        return alike[:1]
    inner = [name for name in columns if name.casefold().endswith("." + wanted.casefold())]
    # The path may also start at the envelope, as in `reviews.voted_up`.
    outer = [name for name in columns if wanted.endswith("." + name)]
    return inner or sorted(outer, key=len)[-1:]


def resolve(role: str, wanted: str, columns: Sequence[str]) -> str:
    """The column that a flag means."""
    found = meant(wanted, columns)
    if len(found) > 1:
        raise InputError(
            f"--{role}-column {wanted} may mean {' or '.join(map(repr, found[:5]))}. "
            "Give the whole path."
        )
    if not found:
        raise InputError(f"it has no column {wanted!r} for --{role}-column. {listed(columns)}")
    return found[0]


def header_likeness(cells: Sequence[str], options: ReadOptions) -> int:
    """How many roles these cells would name as a header. The time, which all need, counts twice."""
    roles = roles_named(cells, options) - {"zone", "url", "verdict"}
    return len(roles) + ("time" in roles)


def roles_named(
    cells: Sequence[str], options: ReadOptions, weakest: Claim = Claim.USUAL
) -> set[str]:
    headings = [
        cell for cell in cells if 0 < len(cell) <= MAX_NAME_CHARACTERS and not cell.isdigit()
    ]
    named = {
        role for one in headings for role, rank in _ranks(one).items() if rank.claim <= weakest
    }
    return (named - {"clock"}) | {
        role for role, wanted in flagged(options).items() if meant(wanted, headings)
    }


def listed(columns: Sequence[str]) -> str:
    shown = ", ".join(repr(name[:60]) for name in columns[:40])
    return f"Its columns are {shown}{', and more' if len(columns) > 40 else ''}."


def has_a_role(name: str) -> bool:
    return bool(_ranks(name))


def by_subject(columns: Sequence[str], text: Sequence[str]) -> list[str]:
    """Beside `comment_text`, `comment_date` is the post's time and `post_date` is not."""
    subject = POSTS.intersection(words(text[-1])) if text else frozenset()
    if not any(subject.intersection(words(name)) for name in columns):
        return list(columns)
    return [
        name
        for name in columns
        if subject.intersection(words(name)) or not POSTS.intersection(words(name))
    ]
