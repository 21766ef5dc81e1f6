"""The text is the column of prose that most rows have, joined with the post's own title."""

from collections.abc import Sequence

import polars as pl

from ghvae.readers.choice.sample import Sample
from ghvae.readers.fields import names, vocabulary
from ghvae.readers.fields.cells import as_text
from ghvae.readers.fields.names import NESTED, USUAL


def choose_text(sample: Sample, free: Sequence[str], by_names: bool) -> tuple[str, ...]:
    """The columns to join; none if the table has no text."""
    if "selftext" in free and "title" in free and not {"text", "body"} & set(free):
        return "title", "selftext"  # Reddit's, whose titles repeat in crossposts
    if by_names:
        titles = [name for name in free if vocabulary.squash(name) in ("title", "headline")]
        if text := sample.first_filled(names.candidates("text", free, USUAL) + titles):
            return (text,)
    titles = [name for name in names.candidates("title", free) if sample[name].is_written]
    others = [name for name in free if name not in titles]
    if bodies := _bodies(sample, others, bool(titles)):
        own = [title for title in titles if _is_own_title(sample, title, bodies[0])]
        return *own[:1], *bodies
    # `comment` may count comments and `post` may be a link, but a usual name may also start empty.
    usual = names.candidates("text", free, NESTED)
    empty = [name for name in usual if not sample[name].filled]
    return (*titles[:1], *empty[:1]) or tuple(usual[:1])


def _bodies(sample: Sample, free: Sequence[str], has_title: bool) -> list[str]:
    named = [name for name in names.candidates("text", free) if sample[name].is_written]
    if not names.candidates("text", named, NESTED):
        sides = [
            [name for name in free if side & {*names.words(name)} and sample[name].is_prose]
            for side in (vocabulary.PROS, vocabulary.CONS)
        ]
        if all(sides):
            return [side[0] for side in sides]
    if not named:
        starts_empty = any(not sample[one].filled for one in names.candidates("text", free, USUAL))
        return [] if starts_empty else _unnamed(sample, free, has_title)
    best = named[0]
    for rival in named[1:]:
        best = rival if _beats(sample, rival, best, has_title) else best
    if (rank := names.ranks(best)["text"]) > NESTED:
        _refuse_rivals(sample, best, [one for one in named if names.ranks(one)["text"] == rank])
    return [best]


def _beats(sample: Sample, rival: str, best: str, has_title: bool) -> bool:
    """Whether a column with a weaker name has plainly better values."""
    ours, theirs = sample[best], sample[rival]
    if not theirs.is_prose or "reply" in names.words(rival):
        return False
    is_a_kind = ours.share(r"^[\x21-\x7e]+$") > 0.9 and len(ours.values) > 4  # single words
    # A post that is only a title has no body, and that is no fault of the column.
    lacks_rows = not has_title and 2 * ours.filled < theirs.filled
    return is_a_kind or lacks_rows or 2 * ours.distinct < min(theirs.distinct, len(ours.values))


def _unnamed(sample: Sample, free: Sequence[str], has_title: bool) -> list[str]:
    """Prose under any name: the post's own, or else that of the ticket or video in each row."""
    prose = [name for name in free if sample[name].is_prose and _is_freely_written(sample, name)]
    found = [name for name in prose if names.is_of_the_post(name)]
    if not (found or has_title):
        found = [name for name in prose if not sample.is_personal(name)]
    if not found:
        return []
    best = max(found, key=lambda name: (not names.is_derived(name), _length(sample, name)))
    _refuse_rivals(sample, best, found)
    return [best]


def _is_freely_written(sample: Sample, name: str) -> bool:
    """The ticked options of a survey, and a thread's title, are a few phrases over and over."""
    phrases = sample[name].values.str.replace_all(";", ",").str.split(",").explode()
    return 3 * phrases.str.strip_chars().n_unique() > len(phrases)


def _length(sample: Sample, name: str) -> int:
    return int(sample[name].values.str.len_chars().sum())


def _refuse_rivals(sample: Sample, best: str, others: Sequence[str]) -> None:
    def is_rival(name: str) -> bool:
        is_long = 4 * _length(sample, name) >= _length(sample, best)
        is_varied = 2 * sample[name].distinct >= sample[best].distinct
        return sample[name].is_prose and is_long and is_varied and not _agree(sample, best, name)

    rivals = [name for name in others if name == best or is_rival(name)]
    if len(rivals) > 1:
        raise sample.ambiguous("text", rivals, {"text_column": "+".join(rivals)})


def _agree(sample: Sample, one: str, other: str) -> bool:
    """Whether two columns say the same, as a text and its cleaned copy do."""
    first, second = (
        as_text(sample.spread[name]).str.to_lowercase().str.extract_all(r"\w+").list.unique()
        for name in (one, other)
    )
    fewest = pl.select(pl.min_horizontal(first.list.len(), second.list.len())).to_series()
    alike = (2 * first.list.set_intersection(second).list.len() >= fewest).drop_nulls()
    return 2 * alike.sum() > len(alike)


def _is_own_title(sample: Sample, title: str, body: str) -> bool:
    """A game's or a thread's title is shared by many posts, and is not what their authors wrote."""
    titles, bodies = (as_text(sample.spread[name]) for name in (title, body))
    return 2 * titles.drop_nulls().n_unique() > bodies.filter(titles.is_not_null()).n_unique()
