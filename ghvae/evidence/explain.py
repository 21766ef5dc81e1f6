"""The evidence for one event, from a tally of all its posts and a sample of them."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ghvae.evidence.campaign import Row, find_campaign
from ghvae.evidence.copies import group_copies
from ghvae.evidence.terms import Term, find_terms
from ghvae.evidence.words import Words

MOODS = ("very negative", "negative", "neutral", "positive", "very positive")
EXAMPLES = 5


@dataclass(frozen=True)
class Period:
    """All the posts with sentiment of the days before an event, or of its own days."""

    posts_a_day: float
    sentiment: float
    intensity: float
    moods: list[float]  # the share of each of MOODS


def explain(kind: str, before: Period, during: Period, sample: pl.DataFrame | None) -> list[Row]:
    """Rows of the evidence columns; a column that does not apply is left out.

    `sample` has id, day, during, text, author, sentiment and intensity, in a fixed order. It is
    None where the posts have neither text nor author.
    """
    measure = "intensity" if kind == "polarisation" else "sentiment"
    items: dict[str, list[Row]] = {}
    if sample is not None:
        usual = getattr(before, measure)
        sample = sample.with_columns(value=pl.col(measure) - usual)
        change, surge = getattr(during, measure) - usual, during.posts_a_day / before.posts_a_day
        items = _from_sample(sample, change, surge, two_sided=measure == "intensity")
    items["distribution"] = [
        {"item": mood, "before": was, "during": now}
        for mood, was, now in zip(MOODS, before.moods, during.moods, strict=True)
    ]
    items["overall"] = [
        {"item": "mean sentiment", "before": before.sentiment, "during": during.sentiment},
        {"item": "mean intensity", "before": before.intensity, "during": during.intensity},
        {"item": "posts a day", "before": before.posts_a_day, "during": during.posts_a_day},
    ]
    return [
        {"kind": name, "rank": rank, **row}
        for name, rows in items.items()
        for rank, row in enumerate(rows, 1)
    ]


def _from_sample(
    sample: pl.DataFrame, change: float, surge: float, two_sided: bool
) -> dict[str, list[Row]]:
    sample = sample.with_columns(pull=pl.col("value") * np.sign(change))
    if sample.filter("during")["text"].is_null().all():
        return find_campaign(sample.with_columns(group=None), change)
    words = Words.of(sample["text"])
    has_text = pl.col("text").is_not_null()
    sample = sample.with_columns(group=pl.when(has_text).then(pl.Series(group_copies(words))))
    # n near-copies count as the root of n: a post that spreads matters, but cannot swamp.
    weights = sample.select(has_text / pl.len().over("group", "during").sqrt()).to_series()
    terms = find_terms(words, sample["during"].to_numpy(), weights.to_numpy())
    return find_campaign(sample, change) | {
        "term": _term_rows(sample, terms, surge),
        "post": _example_rows(sample, terms, two_sided),
    }


def _term_rows(sample: pl.DataFrame, terms: list[Term], surge: float) -> list[Row]:
    """Terms that rose and pull the way of the change, then other risers, then those that fell."""
    during, sentiment, pull = (sample[c].to_numpy() for c in ("during", "sentiment", "pull"))
    has_text = sample["text"].is_not_null().to_numpy()

    def place(term: Term) -> int:
        return 2 if term.strength < 0 else int(pull[term.posts & during].sum() <= 0)

    rows = [
        {
            "item": term.text,
            "before": term.posts[has_text & ~during].mean(),
            "during": term.posts[has_text & during].mean(),
            "sentiment": sentiment[term.posts & (during == (term.strength > 0))].mean(),
        }
        for term in sorted(terms, key=place)
    ]
    # A surge thins out every usual term. One has fallen only if half as many posts a day hold it.
    return [row for row in rows if not row["during"] <= row["before"] < 2 * surge * row["during"]]


def _example_rows(sample: pl.DataFrame, terms: list[Term], two_sided: bool) -> list[Row]:
    """Posts that pull the way of the change and use its terms, no two of them alike."""
    rising = [term for term in terms if term.strength > 0]
    posts = (
        sample.with_row_index()
        .filter("during")
        .with_columns(copies=pl.len().over("group"))
        .with_columns(share=pl.col("copies") / pl.len())
        .filter(pl.col("text").is_not_null(), pl.col("pull") > 0)
        .unique("group", keep="first", maintain_order=True)
    )
    holds = np.array([term.posts[posts["index"].to_numpy()] for term in rising], dtype=float)
    holds = holds.reshape(len(rising), len(posts))
    untold = np.array([term.strength / rising[0].strength for term in rising])
    # A long post holds more terms and a stronger score by its length alone.
    length = np.maximum(posts["text"].str.len_chars().to_numpy() / 200, 1)
    appeal = np.sqrt(posts["pull"].to_numpy() * posts["copies"].to_numpy()) / length
    # Where most of these posts use the terms, the others are the usual chatter.
    if 2 * posts["copies"].to_numpy() @ holds.any(axis=0) > posts["copies"].sum():
        appeal *= holds.any(axis=0)
    positive = posts["sentiment"].to_numpy() > 0

    rows: list[Row] = []
    for turn in range(min(EXAMPLES, int(np.count_nonzero(appeal)))):
        score = appeal * (0.1 + untold @ holds)
        camp = score * (positive == bool(turn % 2))
        best = int((camp if two_sided and camp.any() else score).round(9).argmax())
        post = posts.row(best, named=True)
        rows.append(
            {
                "item": post["text"],
                "during": post["share"] if post["copies"] > 1 else None,
                "sentiment": post["sentiment"],
                "post_id": post["id"],
            }
        )
        appeal[best] = 0
        untold *= 1 - holds[:, best] / 2
    return rows
