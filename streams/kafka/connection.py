"""One connection to one broker.

aiokafka opens it, with TLS and SASL. Responses then go straight into a buffer of their size, since
aiokafka's own reader copies a fetch four times.
"""

import asyncio
import ssl
import struct
from collections import deque
from io import BytesIO
from typing import Any, Self

from aiokafka.conn import AIOKafkaConnection, create_conn
from aiokafka.errors import AuthenticationFailedError, KafkaConnectionError, UnsupportedVersionError
from aiokafka.protocol.admin import ApiVersionRequest
from aiokafka.protocol.api import Request

from ..faust_batching.aiokafka_private import api_versions, socket_of

REQUEST_SECONDS = 10
INT32 = struct.Struct(">i")
_HEADER = struct.Struct(">ihhih6s")  # Size, API key and version, correlation id, client id.


def packed_name(name: str) -> bytes:
    return len(name).to_bytes(2) + name.encode()


class Connection(asyncio.BufferedProtocol):
    def __init__(self, opened: AIOKafkaConnection) -> None:
        self.versions, self.closed = api_versions(opened), False
        self._opened, self._socket = opened, socket_of(opened)
        self._loop, self._requests = asyncio.get_running_loop(), 0
        self._waiting: deque[tuple[asyncio.Future[memoryview], asyncio.TimerHandle]] = deque()
        self._size = self._buffer = memoryview(bytearray(4))
        self._filled = 0
        self._socket.pause_reading()  # uvloop looks at the kind of protocol when reading starts.
        self._socket.set_protocol(self)
        self._socket.resume_reading()

    @classmethod
    async def open(cls, host: str, port: int, options: dict[str, Any]) -> Self:
        try:
            connection = cls(await create_conn(host, port, **options))
        except ssl.SSLCertVerificationError as error:
            raise AuthenticationFailedError(str(error)) from None
        except OSError as error:
            raise KafkaConnectionError(f"{host}:{port}") from error
        # aiokafka takes a broker's refusal of a token for consent.
        if options["sasl_oauth_token_provider"] and (await connection.call(ApiVersionRequest())).error_code:
            connection.close()
            raise AuthenticationFailedError("it does not accept the token")
        return connection

    async def call(self, request: Request) -> Any:
        """Send one of aiokafka's requests, and decode the response."""
        try:
            message = request.prepare(self.versions)
        except NotImplementedError:
            raise UnsupportedVersionError(type(request).__name__) from None
        # If a request has tagged fields, its header ends in an empty list of them.
        parts = [b"\0" * message.SCHEMA.has_tagged_fields, message.encode()]
        response = BytesIO(await self.send(message.API_KEY, message.API_VERSION, parts))
        message.parse_response_header(response)
        return message.RESPONSE_TYPE.decode(response)

    def send(self, api: int, version: int, parts: list[Any]) -> asyncio.Future[memoryview]:
        """The response, from its correlation id on."""
        if self.closed:
            raise self._broken()
        self._requests = (self._requests + 1) % 2**31
        size = _HEADER.size - 4 + sum(map(len, parts))
        self._socket.write(b"".join([_HEADER.pack(size, api, version, self._requests, 6, b"lahjat"), *parts]))
        response = self._loop.create_future()
        self._waiting.append((response, self._loop.call_later(REQUEST_SECONDS, self.close)))
        return response

    def close(self) -> None:
        self.closed = True
        self._socket.abort()
        self._opened.close()
        while self._waiting:
            response, deadline = self._waiting.popleft()
            deadline.cancel()
            if not response.done():
                response.set_exception(self._broken())

    def get_buffer(self, sizehint: int) -> memoryview:
        return self._buffer[self._filled :]

    def buffer_updated(self, nbytes: int) -> None:
        self._filled += nbytes
        if self._filled < len(self._buffer):
            return
        full, self._buffer, self._filled = self._buffer, self._size, 0
        if full is self._size:
            self._buffer = memoryview(bytearray(INT32.unpack(full)[0]))
        elif self._waiting:
            response, deadline = self._waiting.popleft()
            deadline.cancel()
            if not response.done():
                response.set_result(full)

    def connection_lost(self, exc: Exception | None) -> None:
        self.close()

    def _broken(self) -> KafkaConnectionError:
        return KafkaConnectionError(f"{self._opened.host}:{self._opened.port}")
