"""Which columns count a post's audience, or else the reactions to it."""

import re
from collections.abc import Collection, Sequence

from ghvae.readers.choice.sample import MOST, Sample
from ghvae.readers.fields import names, vocabulary
from ghvae.readers.fields.reach import as_count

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
_AROUND_A_COUNT = vocabulary.word_set(
    """count counts num number n of total public metrics statistics stats snippet top level actual
    post tweet review twitter estimated estimate potential data"""
)


def choose_reach(sample: Sample, free: Sequence[str]) -> tuple[str, ...]:
    """The columns whose sum is a post's reach."""

    def counting(pattern: str, about: Collection[str] = ()) -> str | None:
        for name in free:
            said = [w for w in names.words(name) if w not in _AROUND_A_COUNT and w not in about]
            if "." in name and len(said) > 1 and said[0] == "comment":  # the object's name
                said = said[1:]
            if re.fullmatch(f"({pattern})(count)?", "".join(said)) and _holds_counts(sample, name):
                return name
        return None

    if audience := next(filter(None, map(counting, _AUDIENCES)), None):
        return (audience,)
    is_voted = names.candidates("votes", sample.table.columns)
    patterns = [("score|" if is_voted else "") + _REACTIONS[0], *_REACTIONS[1:]]
    reactions = tuple(filter(None, map(counting, patterns)))
    return reactions or tuple(filter(None, [counting(_FOLLOWERS, vocabulary.PEOPLE)]))


def _holds_counts(sample: Sample, name: str) -> bool:
    values = sample.profile(name).values
    return len(values) > 0 and as_count(values).count() >= MOST * len(values)
