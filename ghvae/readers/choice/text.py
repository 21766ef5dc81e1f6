"""The text is the column of prose that most rows have, joined with the post's own title."""

from collections.abc import Sequence

import polars as pl

from ghvae.readers.choice.sample import Sample
from ghvae.readers.fields import names, vocabulary
from ghvae.readers.fields.cells import as_text
from ghvae.readers.fields.names import Claim

# A column is no match for another that has more than twice its filled rows or distinct values.
MIN_SHARE_OF_RIVAL = 0.5
MIN_SHARED_WORDS = 0.5  # of the shorter text, for two columns to be versions of one


def choose_text(sample: Sample, free: Sequence[str]) -> tuple[str, ...]:
    """One column, or a title and a body; none if the table has no text."""
    titles = [name for name in names.candidates("title", free) if sample.profile(name).is_written]
    named = names.candidates("text", free)
    written = [name for name in named if sample.profile(name).is_written]
    usual = names.candidates("text", written, Claim.NESTED)
    if not usual and (sides := _pros_and_cons(sample, free)):
        return (*[name for name in titles if _is_own_title(sample, name, sides[0])][:1], *sides)
    # `comment` may count comments and `post` may be a link, but a usual name may also start empty.
    body = _best_named(sample, written, titles) or _unnamed_prose(sample, free, named, titles)
    if body is None:
        usual = names.candidates("text", free, Claim.NESTED)
        empty = [name for name in usual if not sample.profile(name).filled]
        return (*titles[:1], *empty[:1]) or tuple(usual[:1]) or _prose_of_a_thing(sample, free)
    if body == "selftext" and "title" in free:
        return "title", body
    title = next((name for name in titles if _is_own_title(sample, name, body)), None)
    return (title, body) if title else (body,)


def _pros_and_cons(sample: Sample, free: Sequence[str]) -> tuple[str, ...]:
    sides = [
        [name for name in free if side & {*names.words(name)} and sample.profile(name).is_prose]
        for side in (vocabulary.PROS, vocabulary.CONS)
    ]
    return tuple(side[0] for side in sides) if all(sides) else ()


def _best_named(sample: Sample, written: list[str], titles: list[str]) -> str | None:
    if not written:
        return None
    best = written[0]
    for rival in written[1:]:
        if _beats(sample, rival, best, titles):
            best = rival
    rank = names.rank("text", best)
    if rank and rank.claim >= Claim.WORDED:
        _refuse_rivals(sample, best, [one for one in written if names.rank("text", one) == rank])
    return best


def _beats(sample: Sample, rival: str, best: str, titles: list[str]) -> bool:
    """Whether a column with a weaker name has plainly better values."""
    ours, theirs = sample.profile(best), sample.profile(rival)
    if not theirs.is_prose or "reply" in names.words(rival):
        return False
    if (
        ours.share(r"^[\x21-\x7e]+$") > 0.9
        and len(ours.values) >= ours.filled * sample.spread.height > 4
    ):
        return True  # single words, such as a kind or a domain
    # A post that is only a title has no body, and that is no fault of the column.
    lacks_rows = not titles and ours.filled < MIN_SHARE_OF_RIVAL * theirs.filled
    repeats = ours.distinct < MIN_SHARE_OF_RIVAL * min(theirs.distinct, len(ours.values))
    return lacks_rows or repeats


def _unnamed_prose(
    sample: Sample, free: Sequence[str], named: list[str], titles: list[str]
) -> str | None:
    if any(
        not sample.profile(name).filled for name in names.candidates("text", named, Claim.USUAL)
    ):
        return None
    prose = [
        name
        for name in free
        if name not in titles
        and names.is_of_the_post(name)
        and sample.cells[name].dtype == pl.String
        and sample.profile(name).is_prose
        and sample.profile(name).distinct >= min(len(sample.profile(name).values) / 5, 3)
    ]
    if not prose:
        return None
    best = max(prose, key=lambda name: (sample.profile(name).distinct, _length(sample, name)))
    _refuse_rivals(sample, best, prose)
    return best


def _prose_of_a_thing(sample: Sample, free: Sequence[str]) -> tuple[str, ...]:
    """Where each row is another video or ticket, and nothing else is written, those are posts."""
    prose = [
        name
        for name in free
        if vocabulary.PEOPLE.isdisjoint(names.words(name))
        and any(kind.intersection(names.words(name)) for kind in vocabulary.TEXTS)
        and sample.profile(name).is_prose
        and 2 * sample.profile(name).distinct > len(sample.profile(name).values)
    ]
    if prose:
        _refuse_rivals(sample, prose[0], prose)
    return tuple(prose[:1])


def _length(sample: Sample, name: str) -> int:
    return int(sample.profile(name).values.str.len_chars().sum())


def _refuse_rivals(sample: Sample, best: str, others: Sequence[str]) -> None:
    ours = sample.profile(best)
    rivals = [
        name
        for name in others
        if name != best
        and name != f"{best}.1"
        and sample.profile(name).is_prose
        and sample.profile(name).distinct >= MIN_SHARE_OF_RIVAL * ours.distinct
        and _length(sample, name) >= _length(sample, best) / 4
        and not _are_versions(sample, best, name)
    ]
    if rivals:
        both = "+".join(name for name in others if name in (best, rivals[0]))
        advice = f" To read two together, add --text-column '{both}'."
        raise sample.ambiguous("text", [name for name in others if name in (best, *rivals)], advice)


def _are_versions(sample: Sample, one: str, other: str) -> bool:
    """Whether two columns say the same, as a text and its cleaned copy do."""
    first, second = (
        as_text(sample.spread[name]).str.to_lowercase().str.extract_all(r"\w+").list.unique()
        for name in (one, other)
    )
    fewest = pl.select(pl.min_horizontal(first.list.len(), second.list.len())).to_series()
    shared = first.list.set_intersection(second).list.len()
    alike = (shared >= MIN_SHARED_WORDS * fewest).drop_nulls()
    return 2 * alike.sum() > len(alike)


def _is_own_title(sample: Sample, title: str, body: str) -> bool:
    """A game's or a thread's title is shared by many posts, and is not what their authors wrote."""
    titles, bodies = (as_text(sample.spread[name]) for name in (title, body))
    bodies = bodies.filter(titles.is_not_null())
    return titles.drop_nulls().n_unique() > MIN_SHARE_OF_RIVAL * bodies.n_unique()
