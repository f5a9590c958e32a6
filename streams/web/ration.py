"""The share of a worker's time that requests may take from tweets."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

_REST = 4  # Seconds without work for each second of it.


class Ration:
    """Runs short jobs one at a time, beside the event loop, with a rest after each."""

    def __init__(self, name: str) -> None:
        self._thread, self._turn = ThreadPoolExecutor(1, name), asyncio.Lock()
        self._rested = 0.0

    async def run[T](self, job: Callable[[], T]) -> T:
        async with self._turn:
            await asyncio.sleep(max(0, self._rested - time.monotonic()))
            return await asyncio.get_running_loop().run_in_executor(self._thread, self._timed, job)

    def _timed[T](self, job: Callable[[], T]) -> T:
        began = time.monotonic()
        result = job()
        spent = time.monotonic() - began if self._rested else 0  # The first job's time goes on compiling.
        self._rested = time.monotonic() + _REST * spent
        return result
