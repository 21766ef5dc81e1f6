"""The usual names of columns, best first. Case, spaces and punctuation do not count."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from ghvae.errors import InputError
from ghvae.sources.options import ReadOptions

_WHAT = "(post|tweet|status|comment|message|review|toot|record|item|submission)"
_CLASS = "(p|prob|proba|probability|score|sentiment|roberta|bert|vader)?"

_NAMES = {
    "id": f"idstr id {_WHAT}id(str)? id{_WHAT} uri 微博id mid",
    "time": f"""createdutc createdat {_WHAT}?created(at|on|time|date|utc)?(utc|iso)?
        完整日期 (微博)?发布时间 {_WHAT}?(datetime|timestamp)(utc|ms)?
        (date|time)?(published|posted|publish|publication|creation|create|pub)(at|on|date|time)?
        date(created|utc) {_WHAT}?date {_WHAT}?time(utc)? 日期 时间 日時 datum fecha(hora)? data
        zeit(punkt|stempel)? day ts at epoch unixtime""",
    "clock": "time timeofday uhrzeit zeit hora heure 时间",
    "text": f"""fulltext text {_WHAT}(text|content|body) rawcontent body selftext content
        tweets? message comment post review caption (微博)?(正文|(中文)?内容) texte texto testo
        tekst inhalt kommentar comentario commentaire mensaje nachricht 本文 textoriginal
        textdisplay sentence snippet clean(ed)?(text|tweet) title headline""",
    "topic": "topic topicname brand ticker thema tema sujet 主题",
    "author": """author (author|user)?(username|screenname|handle) authorname user (author|user)id
        account(acct|name)? 发布人账号 用户昵称 用户id autor auteur name""",
    "score": f"""sentimentscore (vader|sentiment)?compound(score)? (sentiment)?polarity(score)?
        score sentimentvalue vader(score)? sentiment {_WHAT}sentiment(score)?""",
    "label": """sentiment(label|class|category) sentiment label [a-z]+sentiment polarity
        情感(倾向)? sentimiento sentimento stimmung tonalit(y|e|at)""",
    "stars": "stars starrating rating reviewrating overall",
    "positive": f"{_CLASS}pos(itive)?{_CLASS}",
    "negative": f"{_CLASS}neg(ative)?{_CLASS}",
    "repost": "is(retweet|repost|reblog) retweetedstatusid(str)?",
    # Beside one of these, `score` counts votes even where it happens to lie within -1 and 1.
    "votes": "subreddit(id)? upvoteratio ups numcomments",
}
_WRAPPER = re.compile(rf"^({_WHAT}|data|_source|node)\.(?=\D)")
_ANY = re.compile("|".join(" ".join(_NAMES.values()).split()))
_PATTERNS = {role: [re.compile(name) for name in names.split()] for role, names in _NAMES.items()}


@lru_cache(maxsize=4096)
def squash(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name).casefold()
    return "".join(filter(str.isalnum, letters))


def candidates(role: str, columns: Sequence[str]) -> list[str]:
    """The columns that are named like this role, best first."""
    named = [name for name in columns if role in _ranks(name[:200])]
    return sorted(named, key=lambda name: _ranks(name[:200])[role])


@lru_cache(maxsize=4096)
def _ranks(name: str) -> dict[str, tuple[int, int]]:
    """For each role that a name suits, how far down the role's names it comes."""
    # A unit in brackets, as in `Date (UTC)`, and a wrapper, as in `data.text`, do not count.
    bare = re.sub(r"[(\[].*[)\]]$", "", name)
    ranks: dict[str, tuple[int, int]] = {}
    for wrapped, spelling in enumerate(map(squash, (bare, _WRAPPER.sub("", bare)))):
        for role, patterns in _PATTERNS.items() if _ANY.fullmatch(spelling) else ():
            for place, pattern in enumerate(patterns):
                if pattern.fullmatch(spelling):
                    ranks.setdefault(role, (wrapped, place))
    return ranks


def flagged(options: ReadOptions) -> dict[str, str]:
    """The column that the user gave for each role."""
    roles = ("id", "time", "text", "topic", "author", "score", "label")
    return {role: name for role in roles if (name := getattr(options, f"{role}_column"))}


def resolve(role: str, wanted: str, columns: Sequence[str]) -> str:
    """The column that a flag means."""
    if wanted in columns:
        return wanted
    for name in columns:
        if squash(name) == squash(wanted) != "":
            return name
    raise InputError(f"it has no column {wanted!r} for --{role}-column. {listed(columns)}")


def header_likeness(cells: Sequence[str], options: ReadOptions) -> int:
    """How many roles these cells would name as a header. The time, which all need, counts twice."""
    roles = roles_named(cells, options)
    return len(roles) + ("time" in roles)


def roles_named(cells: Sequence[str], options: ReadOptions) -> set[str]:
    words = [cell for cell in cells if 0 < len(cell) <= 200 and not cell.isdigit()]
    named = {role for word in words for role in _ranks(word)} - {"clock"}
    return named | {
        role for role, name in flagged(options).items() if squash(name) in map(squash, words)
    }


def listed(columns: Sequence[str]) -> str:
    shown = ", ".join(repr(name[:40]) for name in columns[:30])
    return f"Its columns are {shown}{', and more' if len(columns) > 30 else ''}."
