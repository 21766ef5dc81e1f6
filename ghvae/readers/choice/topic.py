"""A column that sorts posts into products is their topic."""

from collections.abc import Sequence

import polars as pl

from ghvae.readers.advice import Choice
from ghvae.readers.batch import Context
from ghvae.readers.choice.sample import MOST, Sample
from ghvae.readers.fields import names, vocabulary
from ghvae.readers.fields.names import USUAL
from ghvae.readers.fields.topics import DEFAULT_TOPIC, MAX_TOPIC_CHARACTERS, same_topic, tidy
from ghvae.readers.topic_scale import TopicScale

MAX_PRODUCTS = 50  # more are a shop's range, which is watched as one

_CLIENT = r"(?i)\b(ios|android|iphone|ipad|web|desktop|mobile)$"  # `app` may say what wrote a post


def choose_topic(
    sample: Sample, free: Sequence[str], context: Context, hints: list[Choice]
) -> str | None:
    """Posts go on to the topics that they went to before, since a split would look like drift."""
    usual = sample.first_filled(names.candidates("topic", free, USUAL))
    products = next(
        (n for n in names.candidates("product", free) if _names_things(sample, n)), None
    )
    if products is None or context.keywords or sample.table.platform:
        return usual
    known = set(map(same_topic, context.scales))
    values = _distinct(sample, products)
    offer = {"topic_column": products}
    if usual:
        if known & _distinct(sample, usual) or not _cut_across(sample, usual, products):
            return usual
        if not known & values:
            raise sample.ambiguous("topic", [products, usual])
    is_few = len(values) <= min(MAX_PRODUCTS, max(sample.cells.height // 2, 1))
    together = context.scales.get(DEFAULT_TOPIC)
    is_upgraded = together and TopicScale.parse(together).note
    if not is_upgraded and (known & values or (is_few and not together)):
        return products
    cause = f"the column {products!r} sorts the posts into products"
    if is_few and len(values) > 1 and not is_upgraded:
        cause += f", and earlier posts went to the topic {DEFAULT_TOPIC!r}."
        raise sample.choice(cause, offer, {"topic": DEFAULT_TOPIC}, columns=[products])
    if len(values) > 1 and not sample[products].is_varied:
        hints.append(Choice(f"These are one topic, though {cause}.", offer))
    return None


def shared_titles(sample: Sample, free: Sequence[str]) -> list[Choice]:
    """A title that many posts share may be a game's, and may as well be a thread's."""
    titles = [name for name in free if vocabulary.squash(name) == "title"]
    return [
        Choice(f"These are one topic, though {name!r} may name products.", {"topic_column": name})
        for name in titles
        if 1 < sample[name].distinct <= min(MAX_PRODUCTS, len(sample[name].values) // 3)
    ]


def _names_things(sample: Sample, name: str) -> bool:
    profile = sample[name]
    is_other = profile.is_data or profile.share(f"{_CLIENT}|^(?i:true|false|https?:.*)$") > 0.5
    is_long = profile.share(f"(?s).{{{MAX_TOPIC_CHARACTERS + 1}}}") > 0
    return profile.filled > 0.5 and not (is_other or is_long or sample.is_dropped(name))


def _distinct(sample: Sample, name: str) -> set[str]:
    found: set[str] = set()
    for cells in sample.scan(name):  # a file may be sorted by product
        found.update(map(same_topic, tidy(cells.unique()).drop_nulls()))
        if len(found) > MAX_PRODUCTS:
            break
    return found


def _cut_across(sample: Sample, one: str, other: str) -> bool:
    """Whether neither column's groups lie within the other's, as with aspects and companies."""
    pairs = pl.DataFrame({"one": sample.spread[one], "other": sample.spread[other]}).drop_nulls()
    is_few = sample[other].distinct <= MAX_PRODUCTS
    return is_few and MOST * pairs.n_unique() > max(column.n_unique() for column in pairs)
