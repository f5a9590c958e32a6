"""The rows of a CSV or TSV file, with an exact count however its quotes stand.

Lines are cut as bytes, and only the cells that are used get decoded.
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

Row = list[bytes]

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
            rows, numbers, used = _split(lines, first, layout, more=block is not None)
            yield _columns(*_regular(source, rows, numbers, layout), layout)
        except UnicodeDecodeError:
            source.lines(Block(first, b"\n".join(lines)))  # Raises the error that names the line.
            raise
        lines, first = lines[used:], first + used


def _split(lines: list[bytes], first: int, layout: Layout, more: bool) -> tuple[list[Row], list[int], int]:
    """The rows, the line that each starts on, and how many lines they took."""
    delimiter = layout.delimiter.encode()
    plain = [line.split(delimiter) for line in lines]
    rows: list[Row] = []
    numbers: list[int] = []
    used, end = 0, len(lines)
    for at in [at for at, line in enumerate(lines) if _QUOTE in line] if layout.quoted else ():
        if at < used:
            continue
        try:
            plain[at], taken = _quoted(lines, plain, at, layout)
        except _OpenQuoteError:
            if more:
                end = at
                break
            continue
        rows += plain[used : at + 1]
        numbers += range(first + used, first + at + 1)
        used = at + taken
    return rows + plain[used:end], [*numbers, *range(first + used, first + end)], end


def _quoted(lines: list[bytes], plain: list[Row], at: int, layout: Layout) -> tuple[Row, int]:
    """The row that starts at a line, and its number of lines. A quote that is no CSV quoting is text."""
    # The csv module would end the row at a bare CR.
    following = (lines[i].decode().rstrip("\r").replace("\r", " ") + "\n" for i in range(at, len(lines)))
    reader = csv.reader(following, delimiter=layout.delimiter, strict=True, skipinitialspace=True)
    try:
        cells = next(reader)
    except csv.Error as error:
        if "end of data" in str(error):
            raise _OpenQuoteError from None
        return plain[at], 1
    if len(plain[at]) == layout.width != len(cells):
        return plain[at], 1
    # Two stray quotes in a TSV look like one cell, but each line from one to the other is a whole row.
    spanned = plain[at : at + reader.line_num]
    if len(spanned) > 1 and layout.delimiter == "\t" and layout.width > 1 and _are_whole(spanned, layout):
        return plain[at], 1
    return list(map(str.encode, cells)), len(spanned)


def _are_whole(rows: list[Row], layout: Layout) -> bool:
    return all(len(row) >= layout.width for row in rows if not _is_empty(row))


def _is_empty(row: Row) -> bool:
    return not b"".join(row).strip()


def _regular(
    source: Source, rows: list[Row], numbers: list[int], layout: Layout
) -> tuple[list[Row], list[int]]:
    """The rows at the header's width, less empty ones and repeats of the header."""
    width, header = layout.width, [cell.strip().encode() for cell in layout.header]
    if set(map(len, rows)) == {width} and {row[0].strip() for row in rows}.isdisjoint([b"", *header[:1]]):
        return rows, numbers
    needed = 1 + max(*layout.columns.values(), *layout.labels, 0)
    kept: dict[int, Row] = {}
    for number, row in zip(numbers, rows, strict=True):
        if _is_empty(row) or (width > 1 and [cell.strip() for cell in row] == header):
            continue
        if len(row) < needed or not _is_empty(row[width:]):
            raise source.error(
                number,
                f"The row has {len(row)} cells where {width} are expected. Give every row all its cells, "
                "and put double quotes around text that holds the separator or a line break.",
            )
        kept[number] = (row + [b""] * width)[:width]
    return list(kept.values()), list(kept)


def _columns(rows: list[Row], numbers: list[int], layout: Layout) -> Columns:
    @cache
    def cells(at: int | None) -> Sequence[Any]:
        return [None] * len(rows) if at is None else [row[at].decode().strip() for row in rows]

    def converted(at: int | None, convert: Callable[[bytes], Any]) -> Sequence[Any]:
        """Such cells mostly repeat, so each is converted once."""
        return cells(at) if at is None else list(map(cache(convert), [row[at] for row in rows]))

    place = layout.columns.get
    return Columns(
        texts=cells(place("text")),
        users=cells(place("user")),
        ids=cells(place("id")),
        names=cells(place("name")),
        retweets=converted(place("retweet"), _flag),
        features=converted(place("features"), _numbers),
        labels=list(map(most_specific, *map(cells, layout.labels))) if layout.labels else [""] * len(rows),
        positions=numbers,
    )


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
