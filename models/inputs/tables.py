"""The rows of a CSV or TSV file, with an exact count however its quotes stand."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import orjson

from .columns import Columns
from .labels import most_specific
from .layouts import Layout
from .sources import Block, Source

Rows = list[list[str]]

_FLAGS = {"": False, "false": False, "0": False, "no": False, "true": True, "1": True, "yes": True}


class _OpenQuoteError(Exception):
    """The lines at hand end inside a quoted cell."""


def read_table(source: Source, blocks: Iterable[Block], layout: Layout) -> Iterator[Columns]:
    lines: list[str] = []
    first = layout.skip + 1
    for block in chain(blocks, [None]):
        if block:
            lines += source.lines(block)[max(first - block.line, 0) :]
        rows, numbers, used = _split(lines, first, layout, more=block is not None)
        lines, first = lines[used:], first + used
        rows, numbers = _regular(source, rows, numbers, layout)
        if rows:
            yield _columns(rows, numbers, layout)


def _split(lines: list[str], first: int, layout: Layout, more: bool) -> tuple[Rows, list[int], int]:
    """The rows, the line that each starts on, and how many lines they took."""
    plain = [line.split(layout.delimiter) for line in lines]
    rows: Rows = []
    numbers: list[int] = []
    used, end = 0, len(lines)
    for at in [at for at, line in enumerate(lines) if '"' in line] if layout.quoted else ():
        if at < used:
            continue
        try:
            cells, taken = _quoted(lines, plain, at, layout)
        except _OpenQuoteError:
            if more:
                end = at
                break
            continue
        plain[at] = cells
        rows += plain[used : at + 1]
        numbers += range(first + used, first + at + 1)
        used = at + taken
    return rows + plain[used:end], [*numbers, *range(first + used, first + end)], end


def _quoted(lines: list[str], plain: Rows, at: int, layout: Layout) -> tuple[list[str], int]:
    """The row that starts at a line, and its number of lines. A quote that is no CSV quoting is text."""
    following = (lines[index].replace("\r", " ") + "\n" for index in range(at, len(lines)))
    reader = csv.reader(following, delimiter=layout.delimiter, strict=True, skipinitialspace=True)
    try:
        cells = next(reader)
    except csv.Error as error:
        if "end of data" in str(error):
            raise _OpenQuoteError from None
        return plain[at], 1
    own = plain[at : at + reader.line_num]
    if len(plain[at]) == layout.width != len(cells):
        return plain[at], 1
    # Two stray quotes in a TSV look like one cell, but each line between them is a whole row.
    if layout.delimiter == "\t" and layout.width > 1 < len(own) and _are_whole(own, layout):
        return plain[at], 1
    return cells, len(own)


def _are_whole(rows: Rows, layout: Layout) -> bool:
    return all(len(row) >= layout.width for row in rows if not _is_empty(row))


def _is_empty(row: list[str]) -> bool:
    return not "".join(row).strip()


def _regular(source: Source, rows: Rows, numbers: list[int], layout: Layout) -> tuple[Rows, list[int]]:
    """The rows at the header's width, less empty ones and repeats of the header."""
    width = layout.width
    if set(map(len, rows)) == {width} and layout.header not in rows and all([row[0].strip() for row in rows]):
        return rows, numbers
    needed = 1 + max(*layout.columns.values(), *layout.labels, 0)
    kept: dict[int, list[str]] = {}
    for number, row in zip(numbers, rows, strict=True):
        if _is_empty(row) or (width > 1 and row == layout.header):
            continue
        if len(row) < needed or not _is_empty(row[width:]):
            raise source.error(
                number,
                f"The row has {len(row)} cells where {width} are expected. Give every row all its cells, "
                "and put double quotes around text that holds the separator or a line break.",
            )
        kept[number] = (row + [""] * width)[:width]
    return list(kept.values()), list(kept)


def _columns(rows: Rows, numbers: list[int], layout: Layout) -> Columns:
    def column(field: str) -> Sequence[Any]:
        at = layout.columns.get(field)
        return [None] * len(rows) if at is None else [row[at].strip() for row in rows]

    retweets = [(cell and _FLAGS.get(cell.lower(), cell)) or None for cell in column("retweet")]
    features = [None if cell in (None, "<NIL>", "") else _numbers(cell) for cell in column("features")]
    cells = [[row[at] for row in rows] for at in layout.labels]
    labels = list(map(most_specific, *cells)) if cells else [""] * len(rows)
    return Columns(
        column("text"), column("user"), column("id"), column("name"), retweets, features, labels, numbers
    )


def _numbers(cell: str) -> Any:
    try:
        return orjson.loads(f"[{cell.strip('[]')}]")
    except orjson.JSONDecodeError:
        return cell
