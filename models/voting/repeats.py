"""The tweets that a user's tally remembers, so that no id and no text counts twice.

An entry is 44 bits of the id's hash and 20 of the text's; either is 0 if there is none. New entries join
the tail. A full tail becomes a page, which never changes, so a vote rewrites little. The last PAGES pages
always survive. As many again hold older ones, which fade at random: if the oldest always went first, the
replay of a slightly longer timeline would push out each tweet just before its turn.

In memory, a user has a block: the tail, then room for pages, then a hash index of the pages' entries.
"""

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from ..jit import in_place, inlined, kernel
from .tally import REMEMBERED, ROOM, START, Tallies

PAGE = 138  # Entries. A stored page just fits an allocation of 1 KB.
PAGES = 30
SLOTS = 2 * PAGES
TEXT_BITS = 20
_TEXT = 2**TEXT_BITS - 1
_INDEX = 128  # Words of index for each page; a word holds four positions.
_PAGES_PER_INDEX = 10  # After so many more, the index is rid of its positions in replaced pages.
_NO_ID = xxh3_64_intdigest(b"")


def entries(ids: list[str], fingerprints: NDArray[np.uint32]) -> NDArray[np.int64]:
    """A text's hash is at least 2**16, so the top six bytes of an entry show whether it has one."""
    return _entries(
        np.fromiter(map(xxh3_64_intdigest, map(str.encode, ids)), np.uint64, len(ids)), fingerprints
    )


@kernel
def _entries(hashes: NDArray[np.uint64], fingerprints: NDArray[np.uint32]) -> NDArray[np.int64]:
    out = hashes.view(np.int64)
    for at in range(len(out)):
        text = 2**16 + np.int64(fingerprints[at]) % (_TEXT + 1 - 2**16) if fingerprints[at] else 0
        out[at] = (0 if hashes[at] == np.uint64(_NO_ID) else out[at] & ~_TEXT) | text
    return out


@kernel
def slot_of(page: int) -> int:
    lap = page // PAGES if page < SLOTS else (page * 2654435761 % 4294967291) ** 2 >> 31 & 1
    return page % PAGES + PAGES * lap


@inlined
def _room_for(remembered: int) -> int:
    pages, room = min(remembered // PAGE, SLOTS), 1
    while room < (pages or remembered):
        room *= 2
    return PAGE + room * (PAGE + _INDEX) if pages else min(room, PAGE)


@inlined
def _index_of(block: NDArray[np.int64]) -> NDArray[np.uint16]:
    return block[len(block) - (len(block) - PAGE) // (PAGE + _INDEX) * _INDEX :].view(np.uint16)


@in_place
def _find(block: NDArray[np.int64], index: NDArray[np.uint16], entry: int, mask: int, page: int) -> int:
    """Where the index lists this part of the entry, in the page if that is not 0; or else a free place."""
    key, last = entry & mask, len(index) - 1
    at = (key >> TEXT_BITS ^ key) & last
    while index[at] != 0:
        if block[index[at]] & mask == key and (page == 0 or index[at] // PAGE == page):
            break
        at = (at + 1) & last
    return at


@in_place
def _add_to_index(block: NDArray[np.int64], start: int, end: int) -> None:
    """A text is listed once for each page that has it, so that it outlasts any one of them."""
    index = _index_of(block)
    for position in range(start, end):
        for mask in (~_TEXT, _TEXT):
            if block[position] & mask:
                index[_find(block, index, block[position], mask, position // PAGE)] = position


@in_place
def build_index(block: NDArray[np.int64], remembered: int) -> None:
    if remembered >= PAGE:
        _index_of(block)[:] = 0
        _add_to_index(block, PAGE, PAGE * (1 + min(remembered // PAGE, SLOTS)))


@in_place
def _is_in_pages(block: NDArray[np.int64], entry: int, mask: int) -> bool:
    index = _index_of(block)
    return entry & mask != 0 and index[_find(block, index, entry, mask, 0)] != 0


@in_place
def recall(block: NDArray[np.int64], remembered: int, entry: int) -> tuple[bool, bool]:
    """Whether the entry's id is remembered, and whether its text is."""
    ids = texts = 0
    for at in range(remembered % PAGE):
        ids += (block[at] ^ entry) & ~_TEXT == 0
        texts += (block[at] ^ entry) & _TEXT == 0
    same_id, same_text = ids > 0 and entry & ~_TEXT != 0, texts > 0 and entry & _TEXT != 0
    if remembered < PAGE:
        return same_id, same_text
    return same_id or _is_in_pages(block, entry, ~_TEXT), same_text or _is_in_pages(block, entry, _TEXT)


@inlined
def remember(block: NDArray[np.int64], remembered: int, entry: int) -> None:
    block[remembered % PAGE] = entry
    if remembered % PAGE == PAGE - 1:
        _close_page(block, remembered // PAGE)


@in_place
def _close_page(block: NDArray[np.int64], page: int) -> None:
    start = PAGE * (1 + slot_of(page))
    for at in range(PAGE):
        block[start + at] = block[at]
    if page == 0 or (page >= SLOTS and page % _PAGES_PER_INDEX == 0):
        build_index(block, PAGE * (page + 1))
    else:
        _add_to_index(block, start, start + PAGE)


@kernel
def make_room(
    tallies: Tallies, rows: NDArray[np.int64], heap: NDArray[np.int64], used: int
) -> tuple[NDArray[np.int64], int]:
    """Give each user room for one more entry for each time that `rows` has them.

    Returns the heap, which may have moved, and how much of it is used.
    """
    for row in rows:
        tallies[row, ROOM] += 1 << 32  # Counted in the upper half, until the next loop takes it off.
    for row in rows:
        more, room = tallies[row, ROOM] >> 32, tallies[row, ROOM] & 0xFFFFFFFF
        if not more:
            continue
        remembered, start = tallies[row, REMEMBERED], tallies[row, START]
        tallies[row, ROOM] = needed = max(room, _room_for(remembered + more))
        if needed > room:
            if used + needed > len(heap):
                heap = _longer(heap, used, 2 * (used + needed))
            for at in range(room):
                heap[used + at] = heap[start + at]
            build_index(heap[used : used + needed], remembered)
            tallies[row, START], used = used, used + needed
    return heap, used


@kernel
def _longer(heap: NDArray[np.int64], used: int, length: int) -> NDArray[np.int64]:
    longer = np.empty(length, np.int64)
    for at in range(used):
        longer[at] = heap[at]
    return longer


@kernel
def lay_out(tallies: Tallies, used: int) -> int:
    """Place the blocks of these tallies one after another. Returns where they end."""
    for tally in tallies:
        tally[START], tally[ROOM] = used, _room_for(tally[REMEMBERED] + 1)
        used += tally[ROOM]
    return used
