"""Compiling kernels with Numba, cached until any source that they use changes.

Numba's own cache watches only a kernel's file, although the kernels and constants that it imports are
compiled into it.
"""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from numba import njit
from xxhash import xxh3_128_hexdigest

_RELATIVE_IMPORT = re.compile(r"^from (\.+)([\w.]+) import", re.MULTILINE)


def kernel[F: Callable[..., Any]](function: F, **options: Any) -> F:
    """A compiled function, which releases the GIL."""
    compiled: Any = njit(cache=True, nogil=True, **options)(function)
    if hasattr(compiled, "_cache"):  # NUMBA_DISABLE_JIT leaves the plain function.
        compiled._cache._cache_file._source_stamp = _stamp(Path(function.__code__.co_filename))
    return compiled


def inlined[F: Callable[..., Any]](function: F) -> F:
    """A kernel that is compiled into each of its callers."""
    return kernel(function, inline="always")


def in_place[F: Callable[..., Any]](function: F) -> F:
    """A kernel that makes no array. Counting references to those it is given could double its time."""
    return kernel(function, _nrt=False)


@cache
def _stamp(file: Path) -> str:
    """A hash of the file and of all that it imports from the project, directly or not."""
    sources, waiting = {}, [file]
    while waiting:
        if (path := waiting.pop()) not in sources and path.is_file():
            sources[path] = path.read_text("utf-8")
            waiting += [
                path.parents[len(dots) - 1].joinpath(*name.split(".")).with_suffix(".py")
                for dots, name in _RELATIVE_IMPORT.findall(sources[path])
            ]
    return xxh3_128_hexdigest("".join(sources.values()).encode())
