"""The values of a JSON text, one at a time: lines, the items of an array, or whole documents."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import Any, NamedTuple

import msgspec

from ghvae.errors import InputError
from ghvae.readers.formats.json.pages import last_page, take_page
from ghvae.readers.formats.table import MAX_RECORD_BYTES, Rejection

PAGE_BYTES = 12 * 2**20  # an envelope of more is read in parts

_ARCHIVE = r"window\.YTD\.[\w.]+ *= *"  # how X's account archive opens its array
_START = re.compile(rf'\s*(\{{\s*["}}]|\[\s*[{{\]\[]|{_ARCHIVE})'.encode())
_GAP = re.compile(rf"(?:[\s,;]+|{_ARCHIVE})*")
_ESCAPE = re.compile(r"\\\\|\\x([0-9a-fA-F]{2})")
_TOO_DEEP = "JSON nested many hundreds of levels deep"


class Value(NamedTuple):
    line: int
    content: Any
    size: int


def is_json(head: bytes) -> bool:
    return bool(_START.match(head)) or is_lines(head)


def is_lines(head: bytes) -> bool:
    """Whether whole objects stand on lines of their own; the first line may be a cut one."""
    first, *others = [line for line in head[: 2**22].split(b"\n", 50)[:50] if line.strip()] or [b""]
    if re.match(rb"\s*(\[|\{\s*$|window\.)", first):
        return False
    lines = [line for line in [first, *others] if line.lstrip().startswith(b"{")]
    whole = sum(isinstance(_decode(0, line), Value) for line in lines)
    return 2 * whole > len(others) or (whole > 0 and len(lines) > len(others))


def whole_lines(blocks: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
    """Blocks that end with a line, each with the number of its first."""
    number, rest = 1, b""
    for block, following in pairwise(chain(filter(None, blocks), [None])):
        data = rest + (block or b"")
        if following is None and not data.endswith(b"\n"):
            _check_size(len(data.rpartition(b"\n")[2]), number)
            data += b"\n"
        whole, end, rest = data.rpartition(b"\n")
        if end:
            yield number, whole
            number += whole.count(b"\n") + 1
        _check_size(len(rest), number)


def line_values(first: int, lines: bytes) -> Iterator[Value | Rejection]:
    for number, line in enumerate(lines.split(b"\n"), first):
        if line and not line.isspace():
            yield _decode(number, line)


def _decode(number: int, line: bytes) -> Value | Rejection:
    try:
        try:
            return Value(number, msgspec.json.decode(line), len(line))
        except ValueError:  # Python writes NaN, and half an emoji, though JSON has neither
            written = _with_json_escapes(line.rstrip(b", \t").decode())
            return Value(number, json.loads(written, strict=False), len(line))
    except ValueError as error:
        reason = f"not valid JSON: {getattr(error, 'msg', 'unreadable value')}"
    except RecursionError:
        reason = _TOO_DEEP
    return Rejection(number, reason, line.decode(errors="replace"))


def document_values(blocks: Iterable[bytes]) -> Iterator[Value]:
    decoder = json.JSONDecoder(strict=False)
    line, text, in_array, is_paged = 1, "", False, False
    for block in chain(blocks, [None]):
        text += (block or b"").decode()
        at = counted = 0
        while (at := _GAP.match(text, at).end()) < len(text):  # type: ignore[union-attr]
            if text[at] == ("]" if in_array else "["):
                at, in_array = at + 1, not in_array
                continue
            line, counted = line + text.count("\n", counted, at), at
            try:
                content, end = decoder.raw_decode(text, at)
            except RecursionError:
                raise InputError(f"line {line:,} starts {_TOO_DEEP}.") from None
            except ValueError as error:
                if "escape" in str(error) and (fixed := _with_json_escapes(text[at:])) != text[at:]:
                    text = text[:at] + fixed
                    continue
                if block is not None and _may_go_on(error, text):
                    break
                line += text.count("\n", at, getattr(error, "pos", at))
                cause = getattr(error, "msg", "unreadable value")
                raise InputError(
                    f"line {line:,} is not valid JSON ({cause}). Fix it, or export it again."
                ) from None
            yield Value(line, last_page(content) if is_paged else content, end - at)
            at, is_paged = end, False
        line, text = line + text.count("\n", counted, at), text[at:]
        if len(text) > PAGE_BYTES and (taken := take_page(text)):
            page, rest = taken
            yield Value(line, page, len(text) - len(rest))
            line, text, is_paged = line + text.count("\n") - rest.count("\n"), rest, True
        _check_size(len(text), line)
    if in_array:
        raise InputError("it is cut off: its array never closes. Export it again.")


def _with_json_escapes(text: str) -> str:
    """Telegram writes a control character as Python would, \\x0C, which JSON does not allow."""
    return _ESCAPE.sub(lambda found: f"\\u00{found[1]}" if found[1] else found[0], text)


def _may_go_on(error: ValueError, text: str) -> bool:
    """Whether the fault may be only that the block ends here."""
    return isinstance(error, json.JSONDecodeError) and (
        error.msg.startswith("Unterminated") or error.pos > len(text) - 16
    )


def _check_size(size: int, line: int) -> None:
    if size > MAX_RECORD_BYTES:
        raise InputError(
            f"the record at line {line:,} is longer than {MAX_RECORD_BYTES >> 20} MB. "
            "Save the posts as JSON Lines, or as one array of objects."
        )
