"""The exclusion rule that would remove a campaign, found from a sample of posts."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from ghvae.exclusions.rules import account, as_toml, cashtags, hashtags, plain_text, takes
from ghvae.exclusions.settings import Exclusion

MAX_COLLATERAL = 0.02  # the share of ordinary posts that a suggested rule may take
MIN_SHARE = 0.1  # of the event's posts, that it must take
MIN_OF_CHANGE = 0.5  # the share of the change of mean sentiment that must go with them
MIN_ERRORS = 3  # standard errors; a smaller change comes and goes with any posts, by chance
# A shorter kind of rule wins unless another takes this many times its posts.
CLEARLY_MORE = 1.25
MIN_POSTS = 3  # with a word or author, for it to be listed
MIN_GROWTH = 20  # of its share of the posts
MIN_GAIN = 0.1  # a further word must add this share to the posts that those before it take
MOST_WORDS, MOST_AUTHORS = 8, 30
# Of the posts that words take: the share with a link or tags, over that of ordinary posts.
PROMOTIONAL = 0.4
COMPLAINING = 0.1  # the same, of the share that is negative

_DURING = pl.col("during")
_PROMOTES = pl.col("text").str.contains(r"(?i)https?://|www\.|t\.me/|(?:^|\s)[#$]\pL")
_OF_INCIDENTS_TOO = {"words", "max_hashtags"}
_WORD = r"\b\pL{4,}\b"


def suggest_rule(
    sample: pl.DataFrame, topic: str | None = None, campaign: bool = True
) -> str | None:
    """The rule as TOML, or None if none takes the change and spares ordinary posts.

    `sample` has `during`, `text`, `author` and `sentiment`, for posts before and during an event.
    A real incident has words and hashtags of its own too. So unless the event is known to be a
    `campaign`, those are suggested only if their posts advertise, and are no complaints.
    """
    if sample["during"].n_unique() < 2:
        return None
    best, most = None, 0.0
    for conditions in _candidates(sample, campaign):
        taken = sample.with_columns(taken=takes(Exclusion(name="campaign", **conditions)))
        share = _share(taken.filter(_DURING), pl.col("taken"))
        if (
            share >= max(MIN_SHARE, CLEARLY_MORE * most)
            and _share(taken.filter(~_DURING), pl.col("taken")) <= MAX_COLLATERAL
            and _removes_change(taken)
            and (campaign or _OF_INCIDENTS_TOO.isdisjoint(conditions) or _advertises(taken))
        ):
            best, most = conditions, share
    topics = [topic] if topic else []
    return as_toml(Exclusion(name="campaign", topics=topics, **best)) if best else None


def _candidates(sample: pl.DataFrame, campaign: bool) -> Iterator[dict[str, Any]]:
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
    if not campaign:
        if not _has_more_ads(sample):
            return
        sample = sample.filter(~_DURING | _PROMOTES)
    without_links = plain_text(text).str.replace_all(r"https?://\S+|@\w+", "/")
    if words := _covering(_new_items(sample, without_links.str.extract_all(_WORD))):
        texts = sample.filter(_DURING).select(without_links).to_series()
        yield {"words": [_phrase_around(word, texts) for word in words]}


def _new_items(sample: pl.DataFrame, items: pl.Expr) -> pl.DataFrame:
    """A row for each post of the event and item of it that ordinary posts all but lack."""
    before, during = (
        side.sum().over("item") / sample.select(side.sum()).item() for side in (~_DURING, _DURING)
    )
    return (
        sample.select("during", post=pl.int_range(pl.len()), item=items.list.unique())
        .explode("item")
        .drop_nulls("item")
        .filter(
            _DURING,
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


def _has_more_ads(sample: pl.DataFrame) -> bool:
    """A quick test that spares most real incidents the search for words."""
    before, during = (_share(sample.filter(during=side), _PROMOTES) for side in (False, True))
    return during - before >= MIN_SHARE * PROMOTIONAL


def _advertises(sample: pl.DataFrame) -> bool:
    ordinary, taken = sample.filter(~_DURING), sample.filter(_DURING, pl.col("taken"))
    negative = pl.col("sentiment") < 0
    complains = _share(taken, negative) - _share(ordinary, negative) > COMPLAINING
    return not complains and _share(taken, _PROMOTES) - _share(ordinary, _PROMOTES) >= PROMOTIONAL
