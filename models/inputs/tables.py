"""The rows of a CSV or TSV file, with an exact count however its quotes stand.

A block's cells stay bytes in one flat list, so a column is a slice, and only those in use get decoded.
"""

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain
from typing import Any

import orjson

from .columns import Columns
from .labels import most_specific
from .layouts import Layout
from .sources import Block, Source

Cells = list[bytes]

_QUOTE = ord('"')
_FLAGS = {"": False, "false": False, "0": False, "no": False, "true": True, "1": True, "yes": True}


class _OpenQuoteError(Exception):
    """The lines at hand end inside a quoted cell."""


def read_table(source: Source, blocks: Iterable[Block], layout: Layout) -> Iterator[Columns]:
    lines: list[bytes] = []
    first = layout.skip + 1
    for block in chain(blocks, [None]):
        if block:
            lines += block.data.split(b"\n")[max(first - block.line, 0) :]
        try:
            cells, numbers, used = _split(source, lines, first, layout, more=block is not None)
            yield _columns(*_without_filler(cells, numbers, layout), layout)
        except UnicodeDecodeError:
            source.lines(Block(first, b"\n".join(lines)))  # Raises the error that names the line.
            raise
        lines, first = lines[used:], first + used


def _split(
    source: Source, lines: list[bytes], first: int, layout: Layout, more: bool
) -> tuple[Cells, list[int], int]:
    """The cells row after row, the line that each row starts on, and how many lines they took."""
    delimiter, gaps = layout.delimiter.encode(), layout.width - 1
    odd = [at for at, line in enumerate(lines) if _QUOTE in line or line.count(delimiter) != gaps]
    cells: Cells = []
    numbers: list[int] = []
    used = 0
    for at in [*odd, len(lines)]:
        if used < at:
            cells += delimiter.join(lines[used:at]).split(delimiter)
            numbers += range(first + used, first + at)
            used = at
        if used == at < len(lines):
            try:
                row, taken = _row(lines, at, layout, more)
            except _OpenQuoteError:
                break
            cells += row if len(row) == layout.width else _fitted(source, first + at, row, layout)
            numbers.append(first + at)
            used += taken
    return cells, numbers, used


def _row(lines: list[bytes], at: int, layout: Layout, more: bool) -> tuple[Cells, int]:
    """The row that starts at a line, and its number of lines. A quote that is no CSV quoting is text."""
    plain = lines[at].split(layout.delimiter.encode())
    if not layout.quoted or _QUOTE not in lines[at]:
        return plain, 1
    # The csv module would end the row at a bare CR.
    following = (lines[i].decode().rstrip("\r").replace("\r", " ") + "\n" for i in range(at, len(lines)))
    reader = csv.reader(following, delimiter=layout.delimiter, strict=True, skipinitialspace=True)
    try:
        cells = next(reader)
    except csv.Error as error:
        if more and "end of data" in str(error):
            raise _OpenQuoteError from None
        return plain, 1
    taken = reader.line_num
    if len(plain) == layout.width != len(cells) or (taken > 1 and _are_rows(lines[at : at + taken], layout)):
        return plain, 1
    return list(map(str.encode, cells)), taken


def _are_rows(lines: list[bytes], layout: Layout) -> bool:
    """Two stray quotes in a TSV look like one cell, but each line from one to the other is a whole row."""
    gaps = layout.width - 1
    return (
        layout.delimiter == "\t"
        and gaps > 0
        and all(line.count(b"\t") >= gaps for line in lines if line.strip())
    )


def _is_empty(cells: Cells) -> bool:
    return not b"".join(cells).strip()


def _fitted(source: Source, line: int, row: Cells, layout: Layout) -> Cells:
    """The row at the header's width, provided that this loses nothing."""
    width, needed = layout.width, 1 + max(*layout.columns.values(), *layout.labels, 0)
    if (len(row) < needed and not _is_empty(row)) or not _is_empty(row[width:]):
        raise source.error(
            line,
            f"The row has {len(row)} cells where {width} are expected. Give every row all its cells, "
            "and put double quotes around text that holds the separator or a line break.",
        )
    return (row + [b""] * width)[:width]


def _without_filler(cells: Cells, numbers: list[int], layout: Layout) -> tuple[Cells, list[int]]:
    """Drop empty rows, and the headers of files that were joined."""
    width = layout.width
    filler = [b""] * width, [cell.strip().encode() for cell in layout.header] if width > 1 else [b""]
    if {row[0] for row in filler if row}.isdisjoint(map(bytes.strip, cells[::width])):
        return cells, numbers
    rows = {number: cells[width * at : width * (at + 1)] for at, number in enumerate(numbers)}
    kept = {number: row for number, row in rows.items() if list(map(bytes.strip, row)) not in filler}
    return list(chain.from_iterable(kept.values())), list(kept)


def _columns(cells: Cells, numbers: list[int], layout: Layout) -> Columns:
    @cache
    def strings(at: int | None) -> Sequence[Any]:
        if at is None:
            return [None] * len(numbers)
        return list(map(str.strip, map(bytes.decode, cells[at :: layout.width])))

    def converted(convert: Callable[..., Any], *places: int | None) -> Sequence[Any]:
        """Such cells mostly repeat, so each is converted once."""
        if None in places:
            return strings(None)
        return list(map(cache(convert), *(cells[at :: layout.width] for at in places)))

    place = layout.columns.get
    return Columns(
        texts=strings(place("text")),
        users=strings(place("user")),
        ids=strings(place("id")),
        names=strings(place("name")),
        retweets=converted(_flag, place("retweet")),
        features=converted(_numbers, place("features")),
        labels=converted(_label, *layout.labels) if layout.labels else [""] * len(numbers),
        positions=numbers,
    )


def _label(*cells: bytes) -> str:
    return most_specific(*map(bytes.decode, cells))


def _flag(cell: bytes) -> bool | str:
    word = cell.decode().strip().lower()
    return _FLAGS.get(word, word)


def _numbers(cell: bytes) -> Any:
    if cell.strip() in (b"<NIL>", b""):
        return None
    try:
        return orjson.loads(b"[%b]" % cell.strip(b"[] \r"))
    except orjson.JSONDecodeError:
        return cell
