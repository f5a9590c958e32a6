"""A read-only hash table from keys to their positions, for compiled loops."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from ..jit import inlined, kernel

MISSING = -1
_EMPTY = np.uint32(0xFFFFFFFF)
_FEWEST_SLOTS = 2**15  # A small index can afford to be sparse, and is quicker for it.


def build_index(keys: NDArray[np.uint32], first: int = 0) -> NDArray[np.uint32]:
    """Slots of a key and its position, counted from `first`. Under half of them are in use."""
    index = np.full((max(2 << len(keys).bit_length(), _FEWEST_SLOTS), 2), _EMPTY, np.uint32)
    _fill(index, keys, first)
    return index


@kernel
def _fill(index: NDArray[np.uint32], keys: NDArray[np.uint32], first: int) -> None:
    for position, key in enumerate(keys, first):
        slot = _slot(index, key)
        index[slot, 0], index[slot, 1] = key, position


def _prefetch(typing: Any, array: Any, row: Any) -> tuple:
    """Start bringing a row of a matrix into the processor's cache. It reads nothing, so any row is safe."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: tuple) -> None:
        matrix = context.make_array(array)(context, builder, arguments[0])
        number, flag = context.cast(builder, arguments[1], row, types.intp), ir.IntType(32)
        offset = builder.mul(number, builder.extract_value(matrix.strides, 0))
        address = builder.gep(builder.bitcast(matrix.data, cgutils.voidptr_t), [offset])
        kind = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, flag(0), flag(3), flag(1)])  # To read, to keep, as data.

    return types.void(array, row), generate


prefetch: Any = intrinsic(_prefetch)


@inlined
def expect(index: NDArray[np.uint32], key: np.uint32) -> None:
    """Say that this key will be looked up soon."""
    prefetch(index, key & (len(index) - 1))


@inlined
def _slot(index: NDArray[np.uint32], key: np.uint32) -> np.uint64:
    mask = np.uint64(len(index) - 1)
    slot = np.uint64(key) & mask
    while (index[slot, 0] != key) & (index[slot, 1] != _EMPTY):  # One branch, which is seldom taken.
        slot = (slot + np.uint64(1)) & mask
    return slot


@inlined
def find(index: NDArray[np.uint32], key: np.uint32) -> np.int32:
    """The key's position, or MISSING."""
    return np.int32(index[_slot(index, key), 1])
