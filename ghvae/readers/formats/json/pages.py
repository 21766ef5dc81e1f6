"""An envelope that is too large to hold, such as a chat's whole history, as a run of pages."""

import json
import re
from contextlib import suppress
from typing import Any

_KEY = re.compile(r'[\s,]*("(?:[^"\\]|\\.){0,1000}")\s*:\s*')
_NEXT_ITEM = re.compile(r"[\s,]*(?=\{)")
_DECODER = json.JSONDecoder(strict=False)


def take_page(text: str) -> tuple[dict[str, Any], str] | None:
    """Of an unfinished object: its open list's whole items but the last, and the text less those.

    The items come under the same keys as in the object. None if it stops in no list of objects.
    """
    keys, start = _open_list(text)
    items, ends = [], [start]
    with suppress(ValueError):
        while keys and (gap := _NEXT_ITEM.match(text, ends[-1])):
            item, end = _DECODER.raw_decode(text, gap.end())
            items.append(item)
            ends.append(end)
    if len(items) < 2:
        return None
    page: Any = items[:-1]
    for key in reversed(keys):
        page = {key: page}
    return page, text[:start] + text[ends[-2] :].lstrip(" \t\n,")


def _open_list(text: str) -> tuple[list[str], int]:
    """The keys that lead to the list in which the text stops, and where its items start."""
    keys, at = [], 0
    while text.startswith("{", at):
        at += 1
        while key := _KEY.match(text, at):
            try:
                _, at = _DECODER.raw_decode(text, key.end())
            except ValueError:
                keys.append(_DECODER.decode(key[1]))
                at = key.end()
                break
        else:
            return [], 0
    return (keys, at + 1) if text.startswith("[", at) else ([], 0)


def last_page(envelope: dict[str, Any]) -> dict[str, Any]:
    """Without the envelope's own title and time, which the other pages lack too."""
    return {key: value for key, value in envelope.items() if isinstance(value, dict | list)}
