"""Where in a JSON value the posts are, and where in a post its fields."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import chain, count, islice
from typing import Any

from ghvae.readers.exports.records import Record
from ghvae.readers.fields import names
from ghvae.readers.fields.flags import roles_named
from ghvae.readers.formats.header import MOMENT
from ghvae.readers.formats.json.cells import NESTED, encodable, is_boxed
from ghvae.readers.options import ReadOptions

MAX_COLUMN_DEPTH = 8
MAX_ENVELOPE_DEPTH = 6
SEARCHED_ITEMS = 20  # of a list, for further lists

Paths = dict[str, tuple[str, ...]]  # the keys that lead to each column


def are_flat(contents: Sequence[Any]) -> bool:
    """Whether all are objects of single values, as in most large files."""
    if set(map(type, contents)) != {dict}:
        return False
    return NESTED.isdisjoint(map(type, chain.from_iterable(map(dict.values, contents))))


def unwrap(content: Any, options: ReadOptions) -> Iterable[Any]:
    """The records that a value holds: itself, a page's list, or a frame as pandas writes it."""
    if isinstance(content, list):
        return content
    if not isinstance(content, dict) or are_flat([content]):
        return [content]
    nested = {key: inner for key, inner in content.items() if isinstance(inner, dict | list)}
    if isinstance(content.get("columns"), list) and isinstance(content.get("data"), list):
        header = list(map(str, content["columns"]))
        return [
            dict(zip(header, row, strict=True))
            if isinstance(row, list) and len(row) == len(header)
            else row
            for row in content["data"]
        ]
    if _names_a_post(content.keys() - nested.keys(), options):
        return [content]
    if len(nested) == len(content) and _names_a_post(content, options):
        columns = {
            name: cells if isinstance(cells, dict) else dict(enumerate(cells))
            for name, cells in nested.items()
        }
        rows = next(iter(columns.values()))
        if all(cells.keys() == rows.keys() for cells in columns.values()):
            return [{name: cells[row] for name, cells in columns.items()} for row in rows]
    return _page(content, options, MAX_ENVELOPE_DEPTH) or [content]


def _page(content: Record, options: ReadOptions, depth: int) -> list[Any]:
    """The posts inside an envelope such as {"meta": ..., "posts": [...]}, or keyed by their ids."""
    is_post = partial(_is_post, options=options)
    values = list(content.values())
    lists = [items for items in values if isinstance(items, list) and any(map(is_post, items[:3]))]
    if lists:
        # A thread's first post stands beside the list of its replies.
        fields = next(item for item in lists[0] if isinstance(item, dict)).keys()
        openers = [
            one for one in values if is_post(one) and 2 * len(one.keys() & fields) > len(one)
        ]
        return list(chain(openers, *lists))
    if _is_keyed(content) and any(map(is_post, values[:3])) and any(map(is_post, values[-3:])):
        return values
    inner = (value for value in values if depth and isinstance(value, dict))
    return [post for value in inner for post in _page(value, options, depth - 1)]


def _is_keyed(content: Record) -> bool:
    """Whether it maps ids to records, and is not a record of parts such as `user` and `post`."""
    if not content or not all(isinstance(value, dict) for value in content.values()):
        return False
    first, last = next(iter(content)), next(reversed(content))
    if len(content) == 1:
        return any(map(str.isdigit, first))
    shared = content[first].keys() & content[last].keys()
    return 2 * len(shared) > len(content[first].keys() | content[last].keys()) or first.isdigit()


def _is_post(item: Any, options: ReadOptions) -> bool:
    return isinstance(item, dict) and _names_a_post(paths_of([item]), options)


def _names_a_post(keys: Iterable[str], options: ReadOptions) -> bool:
    return _has_time_and_content(frozenset(islice(keys, 200)), options)


@lru_cache(maxsize=1024)
def _has_time_and_content(keys: frozenset[str], options: ReadOptions) -> bool:
    roles = roles_named(list(keys), options, names.WEAK)
    return "time" in roles and bool(
        roles & {"text", "title", "score", "label", "stars", "positive"}
    )


def inner_lists(records: Sequence[Record], options: ReadOptions) -> list[tuple[str, ...]]:
    """The paths at which these records hold lists of posts: a video's comments, or replies.

    Posts are known by their fields' names or, failing that, by a date and a sentence.
    """
    found = (
        path
        for record in records
        for path, items in _lists(record, ())
        if any(_is_post(item, options) or _looks_like_a_post(item) for item in items[:3])
    )
    return list(dict.fromkeys(found))


def is_envelope(records: Sequence[Record], options: ReadOptions) -> bool:
    """Whether records that hold posts are no posts themselves: they have no body, or no time."""
    paths = paths_of([{k: v for k, v in one.items() if type(v) is not list} for one in records])
    has_body = "text" in roles_named(list(paths), options, names.NESTED)
    is_unnamed = not _names_a_post(paths, options) and any(map(_looks_like_a_post, records))
    is_reviewed = "stars" in roles_named(list(paths), options) and _names_a_post(paths, options)
    return not (has_body or is_unnamed or is_reviewed)


def _lists(record: Record, outer: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], list[Any]]]:
    for key, value in islice(record.items(), 200):
        if isinstance(value, list):
            yield (*outer, key), value
            for item in value[:SEARCHED_ITEMS] if len(outer) < MAX_ENVELOPE_DEPTH else ():
                yield from _lists(item, (*outer, key)) if isinstance(item, dict) else ()
        elif isinstance(value, dict) and len(outer) < MAX_ENVELOPE_DEPTH:
            yield from _lists(value, (*outer, key))


def _looks_like_a_post(item: Any) -> bool:
    values = (
        [str(one) for one in item.values() if type(one) not in NESTED]
        if isinstance(item, dict)
        else []
    )
    dates = [one for one in values if len(one) < 40 and MOMENT.search(one)]
    return bool(dates) and any(one.count(" ") >= 3 and one not in dates for one in values)


def records_at(content: Any, path: Sequence[str]) -> Iterator[Any]:
    """What lies at this path, through any lists on the way."""
    if isinstance(content, list):
        for item in content:
            yield from records_at(item, path)
    elif not path:
        yield from (
            content.values() if isinstance(content, dict) and _is_keyed(content) else [content]
        )
    elif isinstance(content, dict) and content.get(path[0]) is not None:
        yield from records_at(content[path[0]], path[1:])


def values_at(path: tuple[str, ...], records: list[Any]) -> list[Any]:
    for key in path:
        if key.isdigit():
            records = [
                dict(zip(map(str, count()), one, strict=False)) if isinstance(one, list) else one
                for one in records
            ]
        records = [one.get(key) if isinstance(one, dict) else None for one in records]
    return records


def paths_of(records: Sequence[Record], outer: tuple[str, ...] = ()) -> Paths:
    objects: dict[str, list[Record]] = {}
    for record in () if len(outer) + 1 == MAX_COLUMN_DEPTH or are_flat(records) else records:
        for key, value in record.items():
            if type(value) is dict and not is_boxed(value):
                objects.setdefault(key, []).append(value)
    paths: Paths = {}
    for key in dict.fromkeys(chain.from_iterable(records)):
        path, inner = (*outer, key), objects.get(key, [])
        if not inner or any(not isinstance(one.get(key), dict | None) for one in records):
            paths[encodable(".".join(path))] = path
        paths |= paths_of(inner, path) if inner else {}
    return paths
