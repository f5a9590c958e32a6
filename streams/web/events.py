"""Label events as server-sent events. One reader of the topic serves all clients, while there are any."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing, suppress

import orjson
from aiohttp import web

from lahjat.models import Change

from ..settings import Settings
from ..subscriber import follow_changes
from .guard import too_busy

_MOST_CLIENTS = 16
_MOST_BACKLOG_BYTES = 8 * 1024 * 1024
_KEEP_ALIVE_SECONDS = 10


class _Client:
    def __init__(self, hang_up: Callable[[], None]) -> None:
        self.hang_up = hang_up
        self._unsent: asyncio.Queue[bytes] = asyncio.Queue()
        self._backlog = 0

    def offer(self, chunk: bytes) -> None:
        if self._backlog > _MOST_BACKLOG_BYTES:
            self.hang_up()
        else:
            self._backlog += len(chunk)
            self._unsent.put_nowait(chunk)

    async def next_chunk(self) -> bytes:
        try:
            async with asyncio.timeout(_KEEP_ALIVE_SECONDS):
                chunk = await self._unsent.get()
        except TimeoutError:
            return b": keep-alive\n\n"
        self._backlog -= len(chunk)
        return chunk


class EventStream:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._clients: set[_Client] = set()
        self._reader: _Reader | None = None

    async def follow(self, request: web.Request) -> web.StreamResponse:
        if len(self._clients) >= _MOST_CLIENTS:
            raise too_busy(f"{_MOST_CLIENTS} clients follow this worker's events. Read the labels topic.")
        response = web.StreamResponse(
            headers={"Content-Type": "text/event-stream; charset=utf-8", "X-Accel-Buffering": "no"}
        )
        if not request.transport:
            return response
        if not self._reader or self._reader.task.done():
            self._reader = _Reader(self._settings, self._clients)
        self._clients.add(client := _Client(request.transport.abort))
        try:
            await self._reader.in_place()
            with suppress(ConnectionError):
                await response.prepare(request)
                await response.write(b": following\n\n")
                while True:
                    await response.write(await client.next_chunk())
            return response
        finally:
            self._clients.remove(client)
            if not self._clients:
                self._reader.task.cancel()
                self._reader = None

    async def close(self, app: web.Application) -> None:
        for client in self._clients:
            client.hang_up()


class _Reader:
    def __init__(self, settings: Settings, clients: set[_Client]) -> None:
        self._placed: asyncio.Future[None] = asyncio.Future()
        self.task = asyncio.create_task(self._read(settings, clients))
        self.task.add_done_callback(lambda task: task.cancelled() or task.exception())

    async def in_place(self) -> None:
        """Return once no event can be missed, or raise what keeps it from reading."""
        await asyncio.wait([self._placed, self.task], return_when=asyncio.FIRST_COMPLETED)
        if self.task.done():
            self.task.result()

    async def _read(self, settings: Settings, clients: set[_Client]) -> None:
        async with aclosing(follow_changes(settings, only_new=True)) as batches:
            await anext(batches)
            self._placed.set_result(None)
            try:
                async for changes in batches:
                    if chunk := b"".join(map(_message, changes)):
                        for client in clients:
                            client.offer(chunk)
            except Exception:
                for client in clients:
                    client.hang_up()
                raise


def _message(change: Change) -> bytes:
    user, event = change
    if event is None:
        return b"event: erased\ndata: %b\n\n" % orjson.dumps({"user": user})
    return b"data: %b\n\n" % orjson.dumps(event)
