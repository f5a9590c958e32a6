"""Writing to many partitions of a topic in one request, in batches that fit the topic."""

import asyncio
import struct
import time
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from aiokafka.errors import DuplicateSequenceNumber, MessageSizeTooLargeError, RecordListTooLargeError
from aiokafka.protocol.transaction import InitProducerIdRequest
from aiokafka.record.default_records import DefaultRecordBatchBuilder

from ..faults import together
from .cluster import Address, Cluster
from .configs import read_config
from .connection import INT32, REQUEST_SECONDS, packed_name
from .errors import LimitLowered, broker_error

Message = tuple[bytes | None, bytes | None]  # Key and value.
Headers = Sequence[tuple[str, bytes]]

BATCH_BYTES = 1_000_000  # Within Kafka's default limit for one record batch.
_FRAMING_BYTES = 100  # A batch's header, and the lengths in a record.
_SMALLEST_LIMIT = 2000
_PRODUCE, _VERSION = 0, 7
_REQUEST = struct.pack(">hhii", -1, -1, REQUEST_SECONDS * 900, 1)  # No transaction, acks=all, one topic.
_PARTITION, _RECEIPT = struct.Struct(">ii"), struct.Struct(">ihq16x")

_Batches = dict[int, deque[tuple[bytearray, int]]]  # By partition, each with its number of records.


class Writer:
    def __init__(self, cluster: Cluster, *, idempotent: bool) -> None:
        """Unless it is `idempotent`, a batch whose acknowledgement got lost is stored twice."""
        self._cluster, self._idempotent = cluster, idempotent
        self._limits: dict[str, int] = {}
        self._producer = -1, -1  # Id and epoch.
        self._sequences: Counter[tuple[str, int]] = Counter()
        self._turn = asyncio.Lock()

    async def record_limit(self, topic: str) -> int:
        if topic not in self._limits:
            self._limits[topic] = await self._read_limit(topic) or BATCH_BYTES
        return self._limits[topic] - _FRAMING_BYTES

    async def _read_limit(self, topic: str) -> int | None:
        limit = (await read_config(self._cluster, topic)).values.get("max.message.bytes")
        return min(int(limit), BATCH_BYTES) if limit else None

    async def write(
        self, topic: str, messages: Mapping[int, Iterable[Message]], headers: Headers | Mapping[int, Headers]
    ) -> dict[int, list[range]]:
        if not self._idempotent:
            return await self._write(topic, messages, headers)
        async with self._turn:
            if self._producer[0] < 0:
                self._producer, self._sequences = await self._cluster.patiently(self._new_id), Counter()
            try:
                return await self._write(topic, messages, headers)
            except BaseException:
                self._producer = -1, -1  # Nobody knows which sequence numbers the broker has seen.
                raise

    async def _new_id(self) -> tuple[int, int]:
        response = await self._cluster.ask_any(InitProducerIdRequest(None, 0))
        if response.error_code:
            raise broker_error(response.error_code, "an idempotent producer")
        return response.producer_id, response.producer_epoch

    async def _write(
        self, topic: str, messages: Mapping[int, Iterable[Message]], headers: Any
    ) -> dict[int, list[range]]:
        await self.record_limit(topic)
        limit, written = self._limits[topic], {partition: [] for partition in messages}  # type: ignore[var-annotated]
        unsent: _Batches = {}
        for partition, some in messages.items():
            own = list(headers[partition] if isinstance(headers, Mapping) else headers)
            if batches := deque(self._batches(topic, partition, some, own, limit)):
                unsent[partition] = batches
        try:
            while unsent:
                await self._cluster.patiently(partial(self._send_next, topic, unsent, written))
        except MessageSizeTooLargeError, RecordListTooLargeError:
            # Without the right to read the topic's config, halving finds the limit.
            if _SMALLEST_LIMIT < (lower := await self._read_limit(topic) or limit // 2) < limit:
                self._limits[topic] = min(lower, self._limits[topic])
                raise LimitLowered(f"the topic {topic}") from None
            raise
        return written

    def _batches(
        self, topic: str, partition: int, messages: Iterable[Message], headers: list[Any], limit: int
    ) -> Iterator[tuple[bytearray, int]]:
        now, batch, count = int(time.time() * 1000), None, 0
        for key, value in messages:
            if batch is None or batch.append(count, now, key, value, headers) is None:
                if batch is not None:
                    yield self._finished(topic, partition, batch, count)
                batch, count = DefaultRecordBatchBuilder(2, 0, 0, -1, -1, -1, limit), 0
                batch.append(0, now, key, value, headers)
            count += 1
        if batch is not None:
            yield self._finished(topic, partition, batch, count)

    def _finished(self, topic: str, partition: int, batch: Any, count: int) -> tuple[bytearray, int]:
        if self._idempotent:
            batch.set_producer_state(*self._producer, self._sequences[topic, partition] % 2**31)
            self._sequences[topic, partition] += count
        return batch.build(), count

    async def _send_next(self, topic: str, unsent: _Batches, written: dict[int, list[range]]) -> None:
        """Each partition's next batch. Nothing is sent past one that failed."""
        led = await self._cluster.by_leader(topic, list(unsent))
        sends = [
            self._send(address, topic, partitions, unsent, written) for address, partitions in led.items()
        ]
        await (sends[0] if len(sends) == 1 else together(sends))

    async def _send(
        self,
        broker: Address,
        topic: str,
        partitions: list[int],
        unsent: _Batches,
        written: dict[int, list[range]],
    ) -> None:
        parts: list[Any] = [_REQUEST, packed_name(topic), INT32.pack(len(partitions))]
        for partition in partitions:
            parts += _PARTITION.pack(partition, len(unsent[partition][0][0])), unsent[partition][0][0]
        response = await (await self._cluster.connection(broker)).send(_PRODUCE, _VERSION, parts)
        errors = []
        for partition, code, offset in _RECEIPT.iter_unpack(response[14 + len(topic) : -4]):
            if code and code != DuplicateSequenceNumber.errno:
                errors.append(broker_error(code, f"the topic {topic}"))
                continue
            written[partition].append(range(offset, offset + unsent[partition].popleft()[1]))
            if not unsent[partition]:
                del unsent[partition]
        if errors:
            raise errors[0]
