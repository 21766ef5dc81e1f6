"""What exclusion rules would take, told before they take it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import polars as pl

from ghvae.exclusions.rules import excluded_by
from ghvae.exclusions.settings import Exclusion

EXAMPLES, EXAMPLE_LENGTH, SHOWN_TOPICS = 5, 140, 5


class Preview:
    """Tallies posts batch by batch, so that a history of any size fits in memory."""

    def __init__(self, rules: Sequence[Exclusion]) -> None:
        self.rules = rules
        self._seen: Counter[str] = Counter()  # by topic
        self._taken: dict[str, Counter[str]] = defaultdict(Counter)  # by rule and topic
        self._examples: dict[str, pl.DataFrame] = {}
        self._has_authors = self._has_text = False
        self._given_back = self._newly_taken = 0

    def add(self, posts: pl.DataFrame) -> "Preview":
        """`posts` has topic, text and author. Stored ones also have `excluded_by` and `rule`."""
        if "rule" in posts:
            before, now = posts["excluded_by"].is_not_null(), posts["rule"].is_not_null()
            self._given_back += int((before & ~now).sum())
            self._newly_taken += int((now & ~before).sum())
        else:
            posts = posts.with_columns(rule=excluded_by(self.rules))
        self._has_authors |= posts["author"].count() > 0
        self._has_text |= posts["text"].count() > 0
        self._seen.update(dict(posts["topic"].value_counts().iter_rows()))
        for (name,), taken in posts.drop_nulls("rule").group_by("rule"):
            self._taken[name].update(dict(taken["topic"].value_counts().iter_rows()))
            candidates = taken.select("author", pl.col("text").str.head(EXAMPLE_LENGTH))
            earlier = self._examples.get(name, candidates.clear())
            # The lowest hashes are a fair sample, whatever the order of the batches.
            self._examples[name] = (
                pl.concat([earlier, candidates])
                .unique()
                .sort(pl.struct(pl.all()).hash())
                .head(EXAMPLES)
            )
        return self

    def lines(self) -> Iterator[str]:
        for name in dict.fromkeys(rule.name for rule in self.rules):
            taken = self._taken[name]
            yield f"The rule {name!r} takes {_share(taken.total(), self._seen.total())}"
            if len(self._seen) > 1:
                for topic in sorted(taken, key=lambda topic: (-taken[topic], topic))[:SHOWN_TOPICS]:
                    yield f"  in {topic}: {_share(taken[topic], self._seen[topic])}"
            for author, text in self._examples[name].iter_rows() if taken else ():
                said = " ".join((text or "(no text)").split())
                yield f"  > {author}: {said}" if author else f"  > {said}"
        if not self._has_authors and any(rule.authors for rule in self.rules):
            yield "No post names its author, so `authors` can take none."
        if not self._has_text and any(rule.reads_text for rule in self.rules):
            yield "No post has text, so only `authors` can take any."
        if self._newly_taken or self._given_back:
            yield (
                f"Against the home as it is, {self._newly_taken:,} posts leave the results and "
                f"{self._given_back:,} come back."
            )


def _share(part: int, whole: int) -> str:
    return f"{part:,} of {whole:,} posts ({part / max(whole, 1):.1%})"
