"""The exclusion rule that would remove a campaign, found from a sample of posts."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from ghvae.exclusions.rules import account, as_toml, cashtags, hashtags, plain_text, takes
from ghvae.exclusions.settings import Exclusion

MAX_COLLATERAL = 0.02  # the share of the posts before the event that a suggested rule may take
MAX_OTHERS = 0.01  # of the posts that it takes: those with no sign of a campaign
MIN_SHARE = 0.1  # of the event's posts, that it must take
MIN_OF_CHANGE = 0.5  # the share of the change of mean sentiment that must go with them
MIN_ERRORS = 3  # standard errors; a smaller change comes and goes with any posts, by chance
# A shorter kind of rule wins unless another takes this many times its posts.
CLEARLY_MORE = 1.25
MIN_POSTS = 3  # with a word or author, for it to be listed
MIN_GROWTH = 20  # of its share of the posts
MIN_GAIN = 0.1  # a further word must add this share to the posts that those before it take
MOST_WORDS, MOST_AUTHORS = 8, 30
MIN_FLOOD = 10  # posts of one author in the event; a person who complains writes fewer

_DURING = pl.col("during")
_PROMOTES = pl.col("text").str.contains(r"(?i)https?://|www\.|t\.me/|(?:^|\s)[#$]\pL")
_IS_CAMPAIGN = pl.col("is_campaign")
_WORD = r"\b\pL{4,}\b"


def suggest_rule(
    sample: pl.DataFrame, topic: str | None = None, campaign: bool = True
) -> str | None:
    """The rule as TOML, or None if none takes the change and spares ordinary posts.

    `sample` has `during`, `text`, `author` and `sentiment`, for posts before and during an event.
    A rule must take the campaign's posts alone, so that it never hides a real complaint. People
    word a real fault alike too, so copies count only if the event is known to be a `campaign`.
    """
    if sample["during"].n_unique() < 2:
        return None
    sample = sample.with_columns(is_campaign=_has_sign_of_campaign(campaign))
    if _share(sample.filter(_DURING), _IS_CAMPAIGN) < MIN_SHARE:
        return None
    best, most = None, 0.0
    for conditions in _candidates(sample):
        taken = sample.with_columns(taken=takes(Exclusion(name="campaign", **conditions)))
        share = _share(taken.filter(_DURING), pl.col("taken"))
        if (
            share >= max(MIN_SHARE, CLEARLY_MORE * most)
            and _share(taken.filter(~_DURING), pl.col("taken")) <= MAX_COLLATERAL
            and _share(taken.filter("taken"), ~_IS_CAMPAIGN) <= MAX_OTHERS
            and _removes_change(taken)
        ):
            best, most = conditions, share
    topics = [topic] if topic else []
    return as_toml(Exclusion(name="campaign", topics=topics, **best)) if best else None


def _has_sign_of_campaign(count_copies: bool) -> pl.Expr:
    """Whether a post advertises without complaining, is one of a flood, or is a copy."""
    text, author = pl.col("text"), account(pl.col("author"))
    advertises = _PROMOTES & (pl.col("sentiment") >= 0)
    floods = author.is_not_null() & (_DURING.sum().over(author) >= MIN_FLOOD)
    letters = plain_text(text).str.replace_all(r"https?://\S+|@\w+|\PL", "")
    is_copy = (
        (letters != "") & ~text.str.starts_with("RT @") & (pl.len().over(letters) >= MIN_POSTS)
    )
    return pl.any_horizontal(advertises, floods, is_copy & count_copies).fill_null(False)


def _candidates(sample: pl.DataFrame) -> Iterator[dict[str, Any]]:
    """The conditions of each kind of rule, the least likely to take innocent posts first."""
    text = pl.col("text")
    authors = _new_items(sample, pl.concat_list(account(pl.col("author"))))
    if len(authors):
        busiest = authors.group_by("item").len().sort("len", "item", descending=[True, False])
        yield {"authors": busiest["item"].head(MOST_AUTHORS).to_list()}
    for key, count in (("max_cashtags", cashtags(text)), ("max_hashtags", hashtags(text))):
        usual = sample.filter(~_DURING).select(count.quantile(1 - MAX_COLLATERAL / 2, "higher"))
        if usual.item() is not None:
            yield {key: max(int(usual.item()), 2)}
    without_links = plain_text(text).str.replace_all(r"https?://\S+|@\w+", "/")
    if words := _covering(_new_items(sample, without_links.str.extract_all(_WORD))):
        texts = sample.filter(_DURING, _IS_CAMPAIGN).select(without_links).to_series()
        yield {"words": [_phrase_around(word, texts) for word in words]}


def _new_items(sample: pl.DataFrame, items: pl.Expr) -> pl.DataFrame:
    """A row for each post of the campaign and item of it that other posts all but lack."""
    before, during = (
        side.sum().over("item") / sample.select(side.sum()).item() for side in (~_DURING, _DURING)
    )
    return (
        sample.select(
            "during", "is_campaign", post=pl.int_range(pl.len()), item=items.list.unique()
        )
        .explode("item")
        .drop_nulls("item")
        .filter(
            _DURING,
            (~_IS_CAMPAIGN).mean().over("item") <= MAX_OTHERS,
            before <= pl.min_horizontal(during / MIN_GROWTH, MAX_COLLATERAL / 2),
            _DURING.sum().over("item") >= MIN_POSTS,
        )
    )


def _covering(words: pl.DataFrame) -> list[str]:
    """Few words that between them are in most of the posts: each adds the most to those before."""
    chosen: list[str] = []
    covered = 0
    while len(words) and len(chosen) < MOST_WORDS:
        counts = words.group_by("item").len()
        word, count = counts.sort("len", pl.col("item").str.len_chars(), "item").row(-1)
        if count < max(MIN_POSTS, MIN_GAIN * covered):
            break
        chosen.append(word)
        covered += count
        words = words.join(words.filter(item=word), on="post", how="anti")
    return chosen


def _phrase_around(word: str, texts: pl.Series) -> str:
    """The word with the neighbours that it always has, since a phrase takes fewer other posts."""
    texts = texts.filter(texts.str.contains(rf"\b{word}\b"))
    for pattern in (rf"\b(\pL+ {word} \pL+)\b", rf"\b({word} \pL+)\b", rf"\b(\pL+ {word})\b"):
        phrases = texts.str.extract(pattern)
        if phrases.n_unique() == 1 and not phrases.has_nulls():
            return phrases[0]
    return word


def _share(posts: pl.DataFrame, condition: pl.Expr) -> float:
    return posts.select(condition.mean()).item() or 0.0


def _removes_change(sample: pl.DataFrame) -> bool:
    """Whether the mean comes back, or else most of a flood that did not move it goes."""

    def change(posts: pl.DataFrame) -> float:
        mood = pl.col("sentiment")
        return posts.select(mood.filter(_DURING).mean() - mood.filter(~_DURING).mean()).item() or 0

    whole, left = change(sample), change(sample.filter(~pl.col("taken")))
    flood = _share(sample.filter(_DURING), pl.col("taken")) >= MIN_OF_CHANGE
    variance = pl.col("sentiment").var() / pl.col("sentiment").count()
    error = float(sample.group_by("during").agg(variance)["sentiment"].sum()) ** 0.5
    clear = abs(whole) >= MIN_ERRORS * error
    return flood or (clear and abs(left) <= (1 - MIN_OF_CHANGE) * abs(whole))
