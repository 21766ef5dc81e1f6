"""The values of a JSON text, one at a time: lines, the items of an array, or whole documents."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import accumulate, chain, pairwise
from typing import Any

import ijson
import msgspec
import numpy as np

from ghvae.errors import InputError
from ghvae.readers.formats.table import MAX_RECORD_BYTES, Rejection

GROUP_BYTES = 4 * 2**20  # of JSON, which is several times larger as Python objects
MAX_LISTS = 20  # of objects in an envelope that is longer than a record
_PIECE_BYTES = 2**16

_ARCHIVE = r"window\.YTD\.[\w.]+ *= *"  # how X's account archive opens its array
_START = re.compile(rf'\s*(\{{\s*["}}]|\[\s*[{{\]\[]|{_ARCHIVE})'.encode())
_GAP = re.compile(rf"(?:[\s,;]+|{_ARCHIVE})*")
_ESCAPE = re.compile(rb"\\\\|\\x([0-9a-fA-F]{2})")
_NO_BRACKET = bytes(set(range(256)) - set(b"[]{}"))
_NAN = re.compile(rb'": NaN(?=[,}\n])')
_TOO_DEEP = "JSON nested many hundreds of levels deep"


Value = tuple[int, Any]  # its line, and its content
Group = list[Value | Rejection]


def is_json(head: bytes) -> bool:
    return bool(_START.match(head)) or is_lines(head)


def is_lines(head: bytes) -> bool:
    """Whether whole objects stand on lines of their own; the first line may be a cut one."""
    first, *others = [line for line in head[: 2**22].split(b"\n", 50)[:50] if line.strip()] or [b""]
    if re.match(rb"\s*(\[|\{\s*$|window\.)", first):
        return False
    lines = [line for line in [first, *others] if line.lstrip().startswith(b"{")]
    whole = sum(not isinstance(_decode(0, line), Rejection) for line in lines)
    return 2 * whole > len(others) or (whole > 0 and len(lines) > len(others))


@dataclass
class Lines:
    blocks: Iterable[bytes]  # each iteration reads them from the start

    def __iter__(self) -> Iterator[Group]:
        first, rest = 1, b""
        for block, following in pairwise(chain(filter(None, self.blocks), [None])):
            lines = (rest + (block or b"")).split(b"\n")
            _check_size(len(lines[0]), first)  # the others are shorter than a block
            rest = lines.pop() if following or not lines[-1] else b""
            try:
                yield list(enumerate(map(msgspec.json.decode, lines), first))
            except (ValueError, RecursionError):
                yield [_decode(at, line) for at, line in enumerate(lines, first) if line.strip()]
            first += len(lines)


def _decode(number: int, line: bytes) -> Value | Rejection:
    try:
        try:
            return number, msgspec.json.decode(line)
        except ValueError:  # Python writes NaN, and half an emoji, though JSON has neither
            return number, json.loads(_with_json_escapes(line.rstrip(b", \t")), strict=False)
    except ValueError as error:
        reason = f"not valid JSON: {getattr(error, 'msg', 'unreadable value')}"
    except RecursionError:
        reason = _TOO_DEEP
    return Rejection(number, reason, line.decode(errors="replace"))


@dataclass
class Document:
    """An array gives its items. A document that is longer than a record may be is streamed."""

    blocks: Iterable[bytes]

    def __iter__(self) -> Iterator[Group]:
        if any(size > MAX_RECORD_BYTES for size in accumulate(map(len, self.blocks))):
            return self._streamed()
        return _parsed(_with_json_escapes(b"".join(self.blocks)).decode())

    def _streamed(self) -> Iterator[Group]:
        """An envelope, such as a chat's whole history, gives pages of its lists under their keys.

        A value's line is one near its end.
        """
        try:
            for prefix in self._prefixes:
                keys, found = prefix.split(".")[:-1], ijson.sendable_list()
                parser, line, size = ijson.items_coro(found, prefix, multiple_values=True), 1, 0
                for piece in chain(self._pieces(), [b""]):
                    parser.send(piece) if piece else parser.close()
                    line, size = line + piece.count(b"\n"), size + len(piece)
                    _check_size(0 if found or keys else size, line)
                    if found and (size >= GROUP_BYTES or not piece):
                        page = reduce(lambda inner, key: {key: inner}, reversed(keys), found[:])
                        yield [(line, page)] if keys else [(line, item) for item in found]
                        found.clear()
                        size = 0
        except ijson.JSONError as error:
            raise _invalid("it", str(error).partition("\n")[0].strip(". ")) from None

    @cached_property
    def _prefixes(self) -> list[str]:
        """Where ijson finds the values: in the array, at the top, or in an envelope's lists."""
        if not next(self._pieces()).lstrip().startswith(b"{"):
            return ["item"]
        events, lists, size, last = ijson.sendable_list(), dict[str, None](), 0, 0
        parser = ijson.parse_coro(events, multiple_values=True)
        for piece in self._pieces():
            parser.send(piece)
            size += len(piece)
            _check_size(size if len(lists) > MAX_LISTS else size - last, 1)
            for prefix in (prefix for prefix, event, _ in events if event == "end_map"):
                if not prefix and size <= MAX_RECORD_BYTES:
                    return [""]
                if prefix.partition(".item")[1:] == (".item", ""):
                    lists[prefix], last = None, size
            events.clear()
        return list(lists)

    def _pieces(self) -> Iterator[bytes]:
        for number, block in enumerate(self.blocks):
            block = (
                block[max(block.find(b"["), 0) :] if not number and b"YTD" in block[:20] else block
            )
            block = _with_json_escapes(block)
            block = _NAN.sub(b'": null', block) if b": NaN" in block else block
            for piece in (
                block[at : at + _PIECE_BYTES] for at in range(0, len(block), _PIECE_BYTES)
            ):
                # ijson sets no limit, and its memory grows with the square of the depth.
                brackets = np.frombuffer(piece.translate(None, _NO_BRACKET), np.uint8)
                if np.where(np.isin(brackets, list(b"[{")), 1, -1).cumsum().max(initial=0) > 1_000:
                    raise InputError(f"it holds {_TOO_DEEP}.")
                yield piece


def _parsed(text: str) -> Iterator[Group]:
    """By Python's parser, which takes what Python writes, and gives each value's line."""
    decoder, group, in_array = json.JSONDecoder(strict=False), Group(), False
    line, at, counted, yielded = 1, 0, 0, 0
    while (at := _GAP.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        if text[at] == ("]" if in_array else "["):
            at, in_array = at + 1, not in_array
            continue
        line, counted = line + text.count("\n", counted, at), at
        try:
            content, at = decoder.raw_decode(text, at)
        except json.JSONDecodeError as error:
            raise _invalid(f"line {error.lineno:,}", error.msg) from None
        group.append((line, content))
        if at - yielded >= GROUP_BYTES:
            yield group
            group, yielded = [], at
    if in_array:
        raise InputError("it is cut off: its array never closes. Export it again.")
    yield group


def _with_json_escapes(text: bytes) -> bytes:
    """Telegram writes a control character as Python would, \\x0C, which JSON does not allow."""
    if b"\\x" not in text:
        return text
    return _ESCAPE.sub(lambda found: b"\\u00" + found[1] if found[1] else found[0], text)


def _invalid(where: str, cause: str) -> InputError:
    return InputError(f"{where} is not valid JSON ({cause}). Fix it, or export it again.")


def _check_size(size: int, line: int) -> None:
    if size > MAX_RECORD_BYTES:
        raise InputError(
            f"the record at line {line:,} is longer than {MAX_RECORD_BYTES >> 20} MB. "
            "Save the posts as JSON Lines, or as one array of objects."
        )
