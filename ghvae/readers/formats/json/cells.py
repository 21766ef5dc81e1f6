"""JSON values as columns. No number passes through a float on its way, so ids stay whole."""

import json
from contextlib import suppress
from typing import Any

import polars as pl

NESTED = {dict, list}

_TYPES = {str: pl.String, int: pl.Int64, float: pl.Float64}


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
    return encodable(json.dumps(content, ensure_ascii=False, default=float))


def encodable(text: str) -> str:
    """Replace the half of an emoji that a cut at 140 characters leaves."""
    return (
        text
        if text.isascii()
        else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    )
