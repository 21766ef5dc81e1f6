"""Flags that a message offers. Each is tried on the file, and shown only if it works."""

import json
import re
import shlex
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any

from msgspec.structs import replace

from ghvae.errors import InputError
from ghvae.readers.options import ReadOptions

Flags = dict[str, Any]  # fields of ReadOptions
FROM_TEXT: Flags = {"from_text": True}

MAX_OFFERS = 4
MAX_FOLLOW_UPS = 3  # further choices that one offer may lead to
SOME_YEAR = 2020  # stands for the user's own while an offer is tried; it has a February 29

_OF_A_SCALE = {"score_column", "label_column", "score_range"}  # which --from-text would void
_FLAG = re.compile(r"(?<![\w'-])--([a-z]+(?:-[a-z]+)*)(?: LOW HIGH)?")
_IN_SETTINGS = re.compile(r"(Add --.*\. )?\(In a source of ghvae\.toml: (.*)\.\)")


class Choice(InputError):
    """What the user must settle. Raised, it refuses the file; among warnings, it is a hint."""

    def __init__(self, cause: str, *offers: Flags, otherwise: str = "", values: str = "") -> None:
        """`otherwise` is said where no offer works. `values` are lines that show the columns."""
        super().__init__(cause)
        self.offers, self.otherwise, self.values = offers, otherwise, values

    def advice(self, options: ReadOptions, attempt: Callable[[ReadOptions], object]) -> str:
        """The flags to add, or nothing if `attempt` refuses the file with each offer."""
        tried = (_completed(offer, options, attempt, MAX_FOLLOW_UPS) for offer in self.offers)
        working = list(islice(chain.from_iterable(tried), MAX_OFFERS))
        if not working:
            return ""
        flags, keys = (" or ".join(map(way, working)) for way in (_as_flags, _as_toml))
        return f"Add {flags}. (In a source of ghvae.toml: {keys}.)"


def _completed(
    offer: Flags, options: ReadOptions, attempt: Callable[[ReadOptions], object], depth: int
) -> Iterator[Flags]:
    """The offer, with whatever else the file then needs."""
    try:
        attempt(replace(options, **offer))
    except InputError as error:
        further = error.offers if isinstance(error, Choice) and depth else ()
        tried = (
            _completed(offer | more, options, attempt, depth - 1)
            for more in further
            if offer.keys().isdisjoint(more)
            and not ("from_text" in more and _OF_A_SCALE & {*offer})
        )
        yield from islice(chain.from_iterable(tried), 2)
    else:
        yield offer


def _as_flags(offer: Flags) -> str:
    words = []
    for key, value in offer.items():
        words.append("--" + key.replace("_", "-"))
        if isinstance(value, tuple):
            words += [f"{end:g}" for end in value]
        elif value is not True:
            words.append("YEAR" if key == "year" else _quoted(value))
    return " ".join(words)


def _quoted(value: str) -> str:
    return f"'{value}'" if "%" in value and shlex.quote(value) == value else shlex.quote(value)


def _as_toml(offer: Flags) -> str:
    return " with ".join(
        "`year`" if key == "year" else f"`{key} = {json.dumps(value, ensure_ascii=False)}`"
        for key, value in offer.items()
    )


def with_keys(message: str) -> str:
    """Add the keys of ghvae.toml that a message's flags stand for, since `serve` has no flags."""
    first, newline, values = message.partition("\n")
    named = dict.fromkeys(flag.replace("-", "_") for flag in _FLAG.findall(first))
    keys = [f"`{key}`" for key in named if key in ReadOptions.__struct_fields__]
    if not keys or "ghvae.toml" in first:
        return message
    return f"{first} (In a source of ghvae.toml: {', '.join(keys)}.){newline}{values}"


def as_keys(message: str) -> str:
    """The message for one who has only ghvae.toml. It is stored, so it shows no column's values."""

    def key(flag: re.Match[str]) -> str:
        name = flag[1].replace("-", "_")
        if name in ("from_text", "keep_repeats", "replace"):
            return f"`{name} = true`"
        return f"`{name}`" if name in ReadOptions.__struct_fields__ else flag[0]

    def place(found: re.Match[str]) -> str:
        if "=" in found[2] or found[2] == "`year`":
            return f"Add {found[2]} to the source's entry in ghvae.toml."
        return (found[1] or "") + "Keys go in the source's entry in ghvae.toml."

    return _FLAG.sub(key, _IN_SETTINGS.sub(place, with_keys(message).partition("\n")[0]))
