"""The fast recipe's table in memory, and the steps that look keys up in it and add their rows.

Waiting for memory is most of the cost, so a block of words is looked up together, and the waits overlap.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...jit import inlined
from ...text.grams import MOST_GRAMS, share, write_grams
from ...text.index import MISSING, expect, find, prefetch

AT_ONCE = 128  # The words of a block.
_LANES = 32  # Rows are padded to a multiple of this, so that they add in whole vector instructions.


class Block(NamedTuple):
    """The rows that some words have in the table."""

    words: NDArray[np.int32]  # [word]
    bounds: NDArray[np.int32]  # Word i, if it has no row, has grams[bounds[i] : bounds[i + 1]].
    grams: NDArray[np.int32]
    hashes: NDArray[np.uint32]  # Room to work in.


def padded(rows: NDArray[np.int8], scales: NDArray[np.floating]) -> tuple[NDArray, NDArray]:
    """The rows aligned, with their scales in their last bytes, so that one fetch brings both.

    A last row of zeros is the one that MISSING names, so that adding needs no test for it.
    """
    count, width = rows.shape
    size = -(-(width + 4) // _LANES) * _LANES
    memory = np.zeros((count + 2) * size, np.int8)
    lines = memory[-memory.ctypes.data % _LANES :][: (count + 1) * size].reshape(-1, size)
    tails = lines.view(np.float32)[:, -1]
    lines[:count, :width], tails[:count] = rows, scales
    return lines, tails


@inlined
def empty_block() -> Block:
    return Block(
        np.empty(AT_ONCE, np.int32),
        np.zeros(AT_ONCE + 1, np.int32),
        np.empty(AT_ONCE * MOST_GRAMS, np.int32),
        np.empty(AT_ONCE * MOST_GRAMS, np.uint32),
    )


@inlined
def find_all(index: NDArray, keys: NDArray[np.uint32], count: int, rows: NDArray, found: NDArray) -> None:
    for at in range(count):
        expect(index, keys[at])
    for at in range(count):
        found[at] = find(index, keys[at])
        prefetch(rows, found[at])


@inlined
def find_words(
    words: tuple, first: int, bits: int, by_word: NDArray, by_gram: NDArray, rows: NDArray, block: Block
) -> int:
    """Fill the block from the word `first` on, and return how many it holds. `words` starts as `Words`."""
    bounds, letters, keys = words[1], words[2], words[3]
    count, grams = min(AT_ONCE, len(keys) - first), 0
    find_all(by_word, keys[first:], count, rows, block.words)
    for at in range(count):
        if block.words[at] == MISSING:
            grams += write_grams(
                letters, bounds[first + at], bounds[first + at + 1], bits, block.hashes[grams:]
            )
        block.bounds[at + 1] = grams
    find_all(by_gram, block.hashes, grams, rows, block.grams)
    return count


@inlined
def add(totals: NDArray[np.float32], part: int, rows: NDArray[np.int8], row: int, factor: np.float32) -> None:
    for column in range(totals.shape[1]):
        totals[part, column] += factor * np.float32(rows[row, column])


@inlined
def add_word(totals: NDArray, part: int, rows: NDArray, scales: NDArray, block: Block, slot: int) -> None:
    """Add the word's own row or, without one, those of its n-grams."""
    add(totals, part, rows, block.words[slot], scales[block.words[slot]])
    start, end = block.bounds[slot], block.bounds[slot + 1]
    for at in range(start, end):
        add(totals, part, rows, block.grams[at], scales[block.grams[at]] * share(end - start))
