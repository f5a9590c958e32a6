"""Tallies and remembered tweets as bytes, and the fields that a store keeps them under.

A tally of format 2 is three bytes with a bit for each part that is not all 0, and the byte 0x82. The parts
are each stored field, the points and the rests. The number of columns and those parts follow as zigzag
varints. Last is the tail of remembered tweets: the top six bytes of each, and the other two if it has a text.

A page is its entries in order: the low seven bytes of each, then their top bytes as a bitmap, in which
entry i sets the bit numbered i plus its top byte.

A tally of format 1 is little-endian: six int32 fields, an int32 of points for each label, and a ring of the
48-bit hashes of the last 128 tweet ids. Its first field is positive, so its fourth byte is below 0x80.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_digest, xxh3_128_digest

from ..errors import LahjatError
from ..jit import in_place, inlined, kernel
from .labels import FIRST_COLUMN
from .repeats import PAGE, TEXT_BITS
from .rules import Rule
from .tally import (
    INHERITED,
    LABEL,
    POINTS,
    PREVIOUS,
    REMEMBERED,
    SEEN,
    SEQ,
    START,
    STORED_FIELDS,
    TWEETS,
    VOTED,
    WEIGHT,
    Tallies,
    UnknownLabels,
    blank_tallies,
    points_and_rests,
    widen,
)

# A tally's field is its user's id. UTF-8 has none of the bytes that start the other fields.
_ERASURE, _PAGE = b"\xfd", b"\xfe"
TALLY_PATTERN = b"[^\xfd\xfe\xff]*"

_FORMAT_2 = 0x82
_PAGE_BYTES = 7 * PAGE + (PAGE + 255 + 7) // 8
_FIELDS_1, _RING_1, _EPOCH_1 = 6, 128, 1_767_225_600


def is_tally(field: bytes) -> bool:
    return field < _ERASURE


def erasure_fields(users: Iterable[str]) -> list[bytes]:
    return list(map(_ERASURE.__add__, map(xxh3_128_digest, map(str.encode, users))))


def erasure_field(user: str) -> bytes:
    return erasure_fields([user])[0]


def page_field(user: str, slot: int) -> bytes:
    return b"%b%b%c" % (_PAGE, xxh3_64_digest(user.encode()), slot)


class Unpacked:
    """Stored tallies, opened."""

    def __init__(self, rule: Rule, values: Sequence[bytes]) -> None:
        self._data = np.frombuffer(bytearray().join(values), np.uint8)
        self._ends = np.cumsum(np.fromiter(map(len, values), np.int64, len(values)))
        self.tallies = blank_tallies(len(values), len(rule.columns))
        codes = np.append(0, rule.labels.of(rule.columns))
        widths, self._tails = _read_tallies(self._data, self._ends, codes, rule.heaviest_vote, self.tallies)
        if widths.min(initial=1) < 1:
            raise LahjatError(
                "A stored tally is damaged, or of a newer format. Upgrade lahjat, or restore a backup."
            )
        if widths.max(initial=0) > len(rule.columns):
            raise UnknownLabels
        for width in set(widths[widths < len(rule.columns)].tolist()):
            for run in points_and_rests(self.tallies):
                run[widths == width] = widen(run[widths == width, :width], len(rule.columns))

    def read_tails(self, heap: NDArray[np.int64]) -> None:
        """Into the blocks that the tallies have been given."""
        _read_tails(self._data, self._tails, self._ends, self.tallies, heap)


def unpack(rule: Rule, values: Sequence[bytes]) -> Tallies:
    return Unpacked(rule, values).tallies


def pack(tallies: Tallies, heap: NDArray[np.int64]) -> list[bytes]:
    data, bounds = _write_tallies(tallies, heap)
    joined = data.tobytes()
    return [joined[start:end] for start, end in pairwise(bounds.tolist())]


def pack_page(entries: NDArray[np.int64]) -> bytes:
    entries = np.sort(entries.view(np.uint64))
    bits = np.zeros(PAGE + 255, np.uint8)
    bits[(entries >> 56).astype(np.int64) + np.arange(PAGE)] = 1
    return (
        entries.astype("<u8").view(np.uint8).reshape(PAGE, 8)[:, :7].tobytes() + np.packbits(bits).tobytes()
    )


def unpack_pages(pages: Sequence[bytes | None]) -> NDArray[np.int64]:
    """[page, entry] A page that is missing remembers nothing."""
    whole = [page if page and len(page) == _PAGE_BYTES else bytes(_PAGE_BYTES) for page in pages]
    return _read_pages(np.frombuffer(bytearray().join(whole), np.uint8).reshape(len(pages), _PAGE_BYTES))


@inlined
def _number(data: NDArray[np.uint8], at: int, size: int) -> int:
    number = 0
    for byte in range(size):
        number |= int(data[at + byte] & 0xFF) << 8 * byte
    return number


@inlined
def _put(data: NDArray[np.uint8], at: int, size: int, number: int) -> int:
    for byte in range(size):
        data[at + byte] = number >> 8 * byte & 0xFF
    return at + size


@inlined
def _varint(data: NDArray[np.uint8], at: int) -> tuple[int, int]:
    """The number, and where it ends: past the end of the data if it is cut."""
    zigzag = 0
    for byte in range(min(len(data) - at, 10)):
        zigzag |= int(data[at + byte] & 0x7F) << 7 * byte
        if data[at + byte] < 0x80:
            return zigzag >> 1 ^ -(zigzag & 1), at + byte + 1
    return 0, len(data) + 1


@inlined
def _put_varint(data: NDArray[np.uint8], at: int, number: int) -> int:
    zigzag = number << 1 ^ number >> 63
    while zigzag > 0x7F:
        data[at], at, zigzag = zigzag & 0x7F | 0x80, at + 1, zigzag >> 7
    data[at] = zigzag
    return at + 1


@inlined
def _part(number: int, tally: NDArray[np.int64], width: int) -> tuple[int, int]:
    """Where a tally in memory has this part, given how many columns it is stored with."""
    if number < STORED_FIELDS:
        return number, number + 1
    start = POINTS if number == STORED_FIELDS else (POINTS + len(tally)) // 2
    return start, start + width


@kernel
def _read_pages(pages: NDArray[np.uint8]) -> NDArray[np.int64]:
    entries = np.zeros((len(pages), PAGE), np.int64)
    for number, page in enumerate(pages):
        entry = 0
        for bit in range(PAGE + 255):
            if page[7 * PAGE + bit // 8] & 0x80 >> bit % 8 and entry < PAGE:
                entries[number, entry] = _number(page, 7 * entry, 7) | bit - entry << 56
                entry += 1
    return entries


@kernel
def _write_tallies(tallies: Tallies, heap: NDArray[np.int64]) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    width, bounds, size = (tallies.shape[1] - POINTS) // 2, np.zeros(len(tallies) + 1, np.int64), 0
    for tally in tallies:
        size += 14 + 10 * len(tally) + 8 * (tally[REMEMBERED] % PAGE)
    data, at = np.empty(size, np.uint8), 0
    for row, tally in enumerate(tallies):
        at, present = _put_varint(data, at + 4, width), 0
        for number in range(STORED_FIELDS + 2):
            start, end = _part(number, tally, width)
            before, bits = at, 0
            for field in range(start, end):
                at, bits = _put_varint(data, at, tally[field]), bits | tally[field]
            at, present = at if bits else before, present | (bits != 0) << number
        _put(data, bounds[row], 4, present | _FORMAT_2 << 24)
        for position in range(tally[START], tally[START] + tally[REMEMBERED] % PAGE):
            at = _put(data, at, 6, heap[position] >> 16)
            if heap[position] >> 16 & 0xF:
                at = _put(data, at, 2, heap[position])
        bounds[row + 1] = at
    return data[:at], bounds


@in_place
def _read_format_2(data: NDArray[np.uint8], tally: NDArray[np.int64]) -> tuple[int, int]:
    present = _number(data, 0, 3)
    width, at = _varint(data, 4)
    for number in range(STORED_FIELDS + 2):
        if present >> number & 1:
            start, end = _part(number, tally, min(width, (len(tally) - POINTS) // 2))
            for field in range(start, end):
                tally[field], at = _varint(data, at)
    return width if at <= len(data) else 0, at


@in_place
def _read_format_1(data: NDArray[np.uint8], codes: NDArray, heaviest: int, tally: NDArray) -> tuple[int, int]:
    tally[TWEETS] = _number(data, 0, 4)
    tally[REMEMBERED] = min(tally[TWEETS], _RING_1)
    ring = len(data) - 6 * tally[REMEMBERED]
    width = ring // 4 - _FIELDS_1 if ring % 4 == 0 else 0
    if not 0 < width <= (len(tally) - POINTS) // 2:
        return width, 0
    for number in range(1, _FIELDS_1 + width):  # Format 2 starts with the same fields.
        tally[number if number < _FIELDS_1 else number - _FIELDS_1 + POINTS] = np.int32(
            _number(data, 4 * number, 4)
        )
    for field in (LABEL, PREVIOUS):
        if not -1 <= tally[field] < width:
            return 0, 0
        tally[field] = codes[tally[field] + 1]
    tally[SEEN] += _EPOCH_1
    tally[VOTED] = min(-(-tally[WEIGHT] // heaviest), tally[TWEETS])  # At least so many.
    tally[INHERITED] = tally[SEQ] > 0
    return width, -ring


@kernel
def _read_tallies(
    data: NDArray[np.uint8],
    ends: NDArray[np.int64],
    codes: NDArray[np.int64],
    heaviest: int,
    tallies: Tallies,
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each tally's number of columns, 0 if it is damaged; and where its tail starts, negated in format 1."""
    widths, tails = np.zeros(len(ends), np.int64), np.zeros(len(ends), np.int64)
    for row, tally in enumerate(tallies):
        value = data[ends[row - 1] if row else 0 : ends[row]]
        if len(value) > 4 and value[3] == _FORMAT_2:
            widths[row], tails[row] = _read_format_2(value, tally)
        elif len(value) > 4 and value[3] < 0x80:
            widths[row], tails[row] = _read_format_1(value, codes, heaviest, tally)
        least = min(tally[TWEETS] - 1, tally[REMEMBERED], tally[LABEL], tally[PREVIOUS])
        if least < 0 or max(tally[LABEL], tally[PREVIOUS]) >= FIRST_COLUMN + widths[row]:
            widths[row] = 0
    return widths, tails


@in_place
def _read_tails(
    data: NDArray[np.uint8],
    tails: NDArray[np.int64],
    ends: NDArray[np.int64],
    tallies: Tallies,
    heap: NDArray,
) -> None:
    for row, tally in enumerate(tallies):
        at = (ends[row - 1] if row else 0) + abs(tails[row])
        for position in range(tally[START], tally[START] + tally[REMEMBERED] % PAGE):
            entry = _number(data, at, 6) << 16 if at + 6 <= ends[row] else 0
            at += 6
            if tails[row] < 0:
                entry = entry >> TEXT_BITS << TEXT_BITS
            elif entry >> 16 & 0xF and at + 2 <= ends[row]:
                entry, at = entry | _number(data, at, 2), at + 2
            heap[position] = entry
