"""Where in a JSON value the posts are, and where in a post its fields."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import chain, islice
from typing import Any

from ghvae.sources.exports.platforms import Record
from ghvae.sources.fields.names import roles_named
from ghvae.sources.formats.json.cells import NESTED, encodable, is_boxed
from ghvae.sources.options import ReadOptions

MAX_COLUMN_DEPTH = 4

Paths = dict[str, tuple[str, ...]]  # the keys that lead to each column


def unwrap(content: Any, options: ReadOptions) -> Iterable[Any]:
    """The records that a value holds: itself, a page's list, or a frame as pandas writes it."""
    if isinstance(content, list):
        return content
    if not isinstance(content, dict):
        return [content]
    if NESTED.isdisjoint(map(type, content.values())):
        return [content]
    nested = {key: inner for key, inner in content.items() if isinstance(inner, dict | list)}
    if isinstance(content.get("columns"), list) and isinstance(content.get("data"), list):
        names = list(map(str, content["columns"]))
        return [
            dict(zip(names, row, strict=True))
            if isinstance(row, list) and len(row) == len(names)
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
    return _page(content, options, MAX_COLUMN_DEPTH) or [content]


def _page(content: Record, options: ReadOptions, depth: int) -> list[Any]:
    """The posts inside an envelope such as {"meta": ..., "posts": [...]}, or keyed by their ids."""

    def is_post(item: Any) -> bool:
        paths: Paths = {}
        add_paths(item if isinstance(item, dict) else {}, (), paths)
        return _names_a_post(paths, options)

    values = list(content.values())
    lists = [items for items in values if isinstance(items, list) and any(map(is_post, items[:3]))]
    if lists:
        return list(chain.from_iterable(lists))
    if len(values) > 1 and is_post(values[0]) and is_post(values[-1]):
        return values
    inner = (value for value in values if depth and isinstance(value, dict))
    return [post for value in inner for post in _page(value, options, depth - 1)]


def _names_a_post(keys: Iterable[str], options: ReadOptions) -> bool:
    return _has_time_and_content(frozenset(islice(keys, 200)), options)


@lru_cache(maxsize=1024)
def _has_time_and_content(keys: frozenset[str], options: ReadOptions) -> bool:
    roles = roles_named(list(keys), options)
    return "time" in roles and bool(roles & {"text", "score", "label", "stars", "positive"})


def add_paths(record: Record, outer: tuple[str, ...], paths: Paths) -> None:
    for key, value in record.items():
        path = (*outer, key)
        if isinstance(value, dict) and len(path) < MAX_COLUMN_DEPTH and not is_boxed(value):
            add_paths(value, path, paths)
        else:
            paths.setdefault(encodable(".".join(path)), path)
