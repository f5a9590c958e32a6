"""Running a job on an event loop so that it always ends."""

import asyncio
import signal
from collections.abc import Coroutine
from typing import Any

import uvloop

from lahjat.models import LahjatError

from .faults import cancel_surely

_ENDING_SECONDS = 4


def run_to_end[T](job: Coroutine[Any, Any, T]) -> T:
    """Unlike `asyncio.run`, it does not wait for ever on a library's task that outlives being cancelled."""
    loop = uvloop.new_event_loop()
    asyncio.set_event_loop(loop)
    try:
        return loop.run_until_complete(job)
    finally:
        if left := asyncio.all_tasks(loop):
            for task in left:
                task.cancel()
            loop.run_until_complete(asyncio.wait(left, timeout=1))
        loop.run_until_complete(asyncio.wait([loop.create_task(loop.shutdown_asyncgens())], timeout=1))
        loop.set_exception_handler(lambda *_: None)  # Its only news now is of those tasks.
        asyncio.set_event_loop(None)
        loop.close()


async def until_stopped(job: Coroutine[Any, Any, None]) -> None:
    """SIGTERM and SIGINT end the job in good order. If an error is ending it already, that is raised."""
    task, stopping = asyncio.create_task(_keeping_errors(job)), asyncio.Event()
    for number in signal.SIGTERM, signal.SIGINT:
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    task.add_done_callback(lambda _: stopping.set())
    await stopping.wait()
    await cancel_surely(task, patience=_ENDING_SECONDS)
    if not task.cancelled():
        task.result()


async def _keeping_errors(job: Coroutine[Any, Any, None]) -> None:
    try:
        await job
    except asyncio.CancelledError as cancelled:
        error: BaseException | None = cancelled
        while isinstance(error, asyncio.CancelledError):
            error = error.__context__
        if isinstance(error, LahjatError):
            raise error from None
