"""Excel and OpenDocument workbooks. Every sheet that has the best sheet's columns is read."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from functools import reduce
from pathlib import Path

import fastexcel
import polars as pl

from ghvae.errors import InputError
from ghvae.readers.advice import Choice
from ghvae.readers.formats.columnar import frame_chunk
from ghvae.readers.formats.header import SEARCHED_ROWS, Header, find_header
from ghvae.readers.formats.table import Chunk, Table
from ghvae.readers.options import ReadOptions
from ghvae.readers.paths import open_binary

# A sheet is read whole.
MAX_UNPACKED_BYTES = 2**30
MAX_CELLS = 50_000_000


def open_workbook(path: Path, options: ReadOptions) -> Table:
    with open_binary(path) as file:
        content = file.read()
    _check_archive(io.BytesIO(content))
    try:
        book = fastexcel.read_excel(content)
        loaded = [
            book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            for name in book.sheet_names
        ]
        frames = {sheet.name: sheet.to_polars() for sheet in loaded if sheet.height}
    except fastexcel.FastExcelError as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"it is not a readable workbook ({cause}). Save it as CSV.") from None
    if not frames:
        return Table([], lambda _: iter(()))

    headers = {name: _header(frame, options) for name, frame in frames.items()}
    best = max(headers, key=lambda name: (headers[name].merit[0], frames[name].height))
    columns = headers[best].columns
    sheets = [name for name, header in headers.items() if set(columns) <= set(header.columns)]
    others = [name for name in frames if name not in sheets]
    cause = f"Read the sheets {sheets}, and not {others}, whose columns differ."
    hints = [Choice(cause, otherwise="To read one, save it as a file.")] if others else []

    def chunks(names: Sequence[str]) -> Iterator[Chunk]:
        for sheet in sheets:
            frame, header = frames[sheet], headers[sheet]
            cells = frame.slice(header.first_row).select(
                pl.nth(header.columns.index(name)).alias(name) for name in names
            )
            yield frame_chunk(cells, pl.int_range(header.first_row, frame.height, eager=True) + 1)

    return Table(columns, chunks, zone_note=headers[best].zone_note, hints=hints)


def _header(frame: pl.DataFrame, options: ReadOptions) -> Header:
    return find_header(frame.head(SEARCHED_ROWS).fill_null("").rows(), options)


def _check_archive(content: io.BytesIO) -> None:
    if not zipfile.is_zipfile(content):
        return
    with zipfile.ZipFile(content) as archive:
        if not {"[Content_Types].xml", "content.xml"} & set(archive.namelist()):
            raise InputError("it is a zip under another name, or inside a zip. Unpack it first.")
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"it unpacks to over {MAX_UNPACKED_BYTES >> 30} GB. Save it as CSV.")
        for name in archive.namelist():
            if name.startswith("xl/worksheets/"):
                with archive.open(name) as sheet:
                    _check_extent(sheet.read(4096).decode(errors="ignore"))


def _check_extent(opening: str) -> None:
    """One stray cell in a far corner makes a small file's grid too large for any memory."""
    if corner := re.search(r'dimension ref="\w+:([A-Z]{1,3})([0-9]{1,9})"', opening):
        width = reduce(lambda number, letter: 26 * number + ord(letter) - 64, corner[1], 0)
        if width * int(corner[2]) > MAX_CELLS:
            raise InputError(
                f"a sheet reaches to cell {corner[1]}{corner[2]}, which makes over {MAX_CELLS:,} "
                "cells. Delete its stray rows and columns, or save it as CSV."
            )
