"""JSON values as columns. No number passes through a float on its way, so ids stay whole."""

import json
from collections.abc import Collection, Sequence
from contextlib import suppress
from operator import attrgetter
from typing import Any

import msgspec
import polars as pl

from ghvae.readers.formats.table import Chunk

NESTED = {dict, list}

_TYPES = {str: pl.String, int: pl.Int64, float: pl.Float64}


class FlatLines:
    """The quick way for lines that each hold one object, with no key but known ones."""

    def __init__(self, keys: Collection[str], wanted: Sequence[str]) -> None:
        self._fields = {encodable(key): f"field{at}" for at, key in enumerate(keys)}
        self._wanted = wanted
        self._decoder = None
        with suppress(ValueError):  # msgspec takes no key with a quote in it
            row = msgspec.defstruct(
                "Row",
                [
                    (field, Any if key in wanted else msgspec.Raw, None)
                    for key, field in self._fields.items()
                ],
                rename={field: key for key, field in self._fields.items()},
                forbid_unknown_fields=True,
                gc=False,
            )
            self._decoder = msgspec.json.Decoder(row)

    def chunk(self, first: int, lines: bytes) -> Chunk | None:
        try:
            rows = self._decoder.decode_lines(lines) if self._decoder else []
        except (ValueError, RecursionError):
            return None
        if len(rows) != lines.count(b"\n") + 1:
            return None
        cells = {
            name: column(list(map(attrgetter(self._fields[name]), rows))) for name in self._wanted
        }

        def raw(wanted: list[int]) -> list[str]:
            written = lines.split(b"\n")
            return [written[row].decode() for row in wanted]

        return Chunk(pl.DataFrame(cells), pl.int_range(len(rows), eager=True) + first, raw)


def column(values: list[Any]) -> pl.Series:
    """Typed where all values are of one type, else text."""
    kinds = set(map(type, values)) - {type(None)}
    if len(kinds) == 1 and (dtype := _TYPES.get(kinds.pop())):
        with suppress(OverflowError, TypeError, UnicodeEncodeError):
            return pl.Series(values, dtype=dtype)
    return pl.Series([_text(value) for value in values], dtype=pl.String)


def _text(value: Any) -> str | None:
    if type(value) not in NESTED:
        return None if value is None or value != value else encodable(str(value))
    if isinstance(value, dict):
        return _text(*value.values()) if is_boxed(value) else dump(value)
    if _is_rich_text(value):
        return encodable("".join(part if isinstance(part, str) else part["text"] for part in value))
    if _is_in_pieces(value):
        return encodable(" ".join(part.strip() for part in value))
    return dump(value) if len(value) > 1 else _text(value[0] if value else None)


def _is_in_pieces(parts: list[Any]) -> bool:
    """Scrapy gives a text as a list of its paragraphs. A list of tags has no sentence."""
    return all(isinstance(part, str) for part in parts) and any(p.count(" ") >= 3 for p in parts)


def _is_rich_text(parts: list[Any]) -> bool:
    """Plain and styled runs of one text, as Telegram writes them."""
    styled = [part for part in parts if not isinstance(part, str)]
    return bool(styled) and all(
        isinstance(part, dict)
        and isinstance(part.get("text"), str)
        and "type" in part
        and "id" not in part
        for part in styled
    )


def is_boxed(value: dict[str, Any]) -> bool:
    """MongoDB exports a value as {"$date": ...} or {"$numberLong": ...}."""
    return len(value) == 1 and next(iter(value)).startswith("$")


def dump(content: Any) -> str:
    return encodable(json.dumps(content, ensure_ascii=False))


def encodable(text: str) -> str:
    """Replace the half of an emoji that a cut at 140 characters leaves."""
    return (
        text
        if text.isascii()
        else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    )
