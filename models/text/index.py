"""A read-only hash table from keys to their positions, for compiled loops."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

MISSING = -1
_EMPTY = np.uint32(0xFFFFFFFF)


@njit(cache=True)
def build_index(keys: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """Slots of a key and its position, under half of them in use."""
    size = 4
    while size <= 2 * len(keys):
        size *= 2
    index = np.full((size, 2), _EMPTY, np.uint32)
    for position, key in enumerate(keys):
        slot = _slot(index, key)
        index[slot, 0], index[slot, 1] = key, position
    return index


@njit(cache=True, inline="always")
def _slot(index: NDArray[np.uint32], key: np.uint32) -> np.uint64:
    mask = np.uint64(len(index) - 1)
    slot = np.uint64(key) & mask
    while index[slot, 0] != key and index[slot, 1] != _EMPTY:
        slot = (slot + np.uint64(1)) & mask
    return slot


@njit(cache=True, inline="always")
def find(index: NDArray[np.uint32], key: np.uint32) -> np.int32:
    """The key's position, or MISSING."""
    return np.int32(index[_slot(index, key), 1])
