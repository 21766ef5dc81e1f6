"""From a file, compressed or not and in any usual encoding, to blocks of UTF-8."""

import bz2
import codecs
import gzip
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import IO

import chardet
import zstandard

from ghvae.errors import InputError
from ghvae.readers.paths import FREELY_UNPACKED_BYTES, MAX_UNPACKING_RATIO, open_binary

BLOCK_BYTES = 8 * 2**20
ENCODINGS = [  # Unicode's, and those in which Windows saves the commonest scripts
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("cp1252", "cp1251", "cp932", "cp949", "gb18030"),
]

_REPLACEMENT = "\ufffd".encode()
_ZSTD = re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")
_OPENERS: dict[re.Pattern[bytes], Callable] = {
    re.compile(rb"\x1f\x8b"): gzip.open,
    re.compile(rb"BZh[1-9]"): bz2.open,
    re.compile(rb"\xfd7zXZ"): lzma.open,
}


def byte_blocks(path: Path) -> Iterator[bytes]:
    """The file's content, decompressed as its first bytes say, whatever its name."""
    with open_binary(path) as file:
        unpacked = 0
        try:
            for block in _unpacked_blocks(file):
                unpacked += len(block)
                if unpacked > max(FREELY_UNPACKED_BYTES, MAX_UNPACKING_RATIO * file.tell()):
                    raise InputError(
                        f"it unpacks to over {MAX_UNPACKING_RATIO} times its size, as only the "
                        "same rows over and over do. If that is intended, unpack it first."
                    )
                yield block
        except (
            EOFError,
            zlib.error,
            gzip.BadGzipFile,
            lzma.LZMAError,
            zstandard.ZstdError,
        ) as error:
            raise InputError(
                f"it is cut off or damaged ({error}). Copy or download it again."
            ) from None


def _unpacked_blocks(file: IO[bytes]) -> Iterator[bytes]:
    magic = file.read(8)
    file.seek(0)
    if _ZSTD.match(magic):
        yield from _zstd_blocks(file)
        return
    opener = next((way for mark, way in _OPENERS.items() if mark.match(magic)), nullcontext)
    with opener(file) as content:
        yield from iter(partial(content.read, BLOCK_BYTES), b"")


def _zstd_blocks(file: IO[bytes]) -> Iterator[bytes]:
    """Frame by frame, because zstandard's own reader takes a cut-off file for a whole one."""
    decompressor = zstandard.ZstdDecompressor(max_window_size=2**31)  # as Reddit's dumps need
    frame, block = decompressor.decompressobj(), bytearray()
    # Small reads, since each may swell 30,000 times.
    while packed := (frame.eof and frame.unused_data) or file.read(4096):
        if frame.eof:
            frame = decompressor.decompressobj()
        block += frame.decompress(packed)
        while len(block) >= BLOCK_BYTES:
            yield bytes(block[:BLOCK_BYTES])
            del block[:BLOCK_BYTES]
    if not frame.eof:
        raise EOFError("it ends inside a zstd frame")
    yield bytes(block)


class Text:
    """A file's text, with \\n for every line end. Each iteration reads it from the start."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self.encoding = encoding
        self.undecodable = self.nuls = 0
        self._path = path

    def __iter__(self) -> Iterator[bytes]:
        nuls, held, ends_with_cr = 0, b"", None
        for block in self._utf8():
            block = held + block
            if not block.isascii():
                block = block.replace(codecs.BOM_UTF8, b"")  # also amid files joined by `cat`
            if b"\0" in block:
                nuls += block.count(b"\0")
                self.nuls = max(nuls, self.nuls)
                block = block.replace(b"\0", b"")
            if ends_with_cr is None:
                ends_with_cr = re.match(rb"[^\r\n]*\r+[^\r\n]", block) is not None
            whole = block.rstrip(b"\r")  # its \n may open the next block
            block, held = whole, block[len(whole) :][:2]
            if b"\r" in block:
                block = block.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n")
                block = block.replace(b"\r", b"\n") if ends_with_cr else block
            yield block

    def warnings(self) -> Iterator[str]:
        if self.undecodable:
            yield (
                f"Characters that are not valid {self.encoding}, and now read \ufffd: "
                f"{self.undecodable:,}. If the encoding is another, add --encoding."
            )
        if self.nuls:
            yield f"NUL characters dropped: {self.nuls:,}."

    def _utf8(self) -> Iterator[bytes]:
        decoder, undecodable = None, 0
        for block in byte_blocks(self._path):
            if decoder is None:
                if self.encoding is None and block.isascii() and b"\0" not in block:
                    yield block  # the same in every encoding, so it says nothing about which
                    continue
                self.encoding = self.encoding or _detect(block)
                decoder = codecs.getincrementaldecoder(self.encoding)(errors="replace")
            decoded = decoder.decode(block).encode()
            undecodable += decoded.count(_REPLACEMENT) - block.count(_REPLACEMENT)
            self.undecodable = max(undecodable, self.undecodable)
            yield decoded
        if decoder:
            yield decoder.decode(b"", final=True).encode()


def _detect(block: bytes) -> str:
    # One stray byte rules UTF-8 out for chardet, and then every accent would be misread.
    valid = block.decode(errors="ignore")
    n_stray = len(block) - len(valid.encode())
    if len(valid) - len(valid.encode("ascii", "ignore")) >= n_stray and block[:200].count(0) < 5:
        return "utf-8"
    first = re.search(rb"[\0\x80-\xff]", block)
    start = max(first.start() - 1000, 0) // 2 * 2 if first else 0
    encoding = chardet.detect(block[start:], include_encodings=ENCODINGS)["encoding"]
    if encoding is None:
        raise InputError(
            "it is not text, a workbook or Parquet. If it is text, name its "
            "encoding with --encoding."
        )
    return encoding
