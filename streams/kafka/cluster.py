"""The brokers, the partitions that each leads, and asking them with patience."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterable
from typing import Any

from aiokafka.conn import collect_hosts
from aiokafka.errors import (
    KafkaConnectionError,
    KafkaError,
    LeaderNotAvailableError,
    OffsetOutOfRangeError,
    UnknownTopicOrPartitionError,
)
from aiokafka.protocol.admin import ApiVersionRequest
from aiokafka.protocol.api import Request

from ..faults import describe, will_pass
from ..settings import Settings
from .connection import Connection
from .errors import NoTopicIds
from .metadata import Metadata, MetadataRequest, Topic
from .security import client_options

Address = tuple[str, int]
log = logging.getLogger("lahjat.kafka")

PATIENCE_SECONDS = 10  # A new leader is elected well within this.
_NEW_TOPIC_SECONDS = 2  # For every broker to hear of a new topic.


class Cluster:
    def __init__(self, settings: Settings) -> None:
        self._settings, self.options = settings, client_options(settings)
        self.brokers: dict[int, Address] = {}
        self.controller = -1
        self._bootstrap = [(host, port) for host, port, _ in collect_hosts(settings.kafka)]
        self._leaders: dict[str, dict[int, int]] = {}
        self._connections: dict[Address, Connection] = {}
        self._opening: dict[Address, asyncio.Lock] = {}
        self._favourite = self._bootstrap[0]  # Gets the requests that any broker can answer.

    async def connection(self, address: Address) -> Connection:
        """Shared, so it is not for requests that a broker holds back."""
        if (known := self._connections.get(address)) and not known.closed:
            return known
        async with self._opening.setdefault(address, asyncio.Lock()):
            if self._connections.get(address) is known:
                self._connections[address] = await Connection.open(*address, self.options)
        return self._connections[address]

    def close(self) -> None:
        for connection in self._connections.values():
            connection.close()

    async def ask(self, address: Address, request: Request) -> Any:
        return await (await self.connection(address)).call(request)

    async def ask_any(self, request: Request) -> Any:
        addresses = list(dict.fromkeys([self._favourite, *self.brokers.values(), *self._bootstrap]))
        if (known := self._connections.get(addresses[0])) and not known.closed:
            addresses.append(addresses[0])  # A broker hangs up when a SASL session has run out.
        while True:
            address = self._favourite = addresses.pop(0)
            try:
                return await self.ask(address, request)
            except KafkaConnectionError:
                if not addresses:
                    raise
                log.debug("No answer from %s:%d.", *address)

    async def describe(self, names: Iterable[str]) -> dict[str, Topic]:
        """Those of the topics that exist. It never makes a broker create one."""
        metadata: Metadata = await self.ask_any(MetadataRequest(list(names)))
        self.brokers = {node: (host, port) for node, host, port, *_ in metadata.brokers} or self.brokers
        self.controller = metadata.controller
        self._leaders |= metadata.leaders
        return metadata.existing()

    async def require_topic_ids(self) -> None:
        """Makes the first connection too."""
        await self.ask_any(ApiVersionRequest())
        if (await self.connection(self._favourite)).versions[Metadata.API_KEY][1] < Metadata.API_VERSION:
            raise NoTopicIds("has no topic ids")
        await self.describe([])

    async def leader(self, topic: str, partition: int) -> Address:
        if self._leaders.get(topic, {}).get(partition) not in self.brokers:
            await self.describe([topic])
            if partition not in self._leaders[topic]:
                raise UnknownTopicOrPartitionError(f"partition {partition} of the topic {topic}")
        if (node := self._leaders.get(topic, {}).get(partition)) not in self.brokers:
            raise LeaderNotAvailableError(f"partition {partition} of the topic {topic}")
        return self.brokers[node]

    async def by_leader(self, topic: str, partitions: Iterable[int]) -> dict[Address, list[int]]:
        led: dict[Address, list[int]] = {}
        for partition in partitions:
            led.setdefault(await self.leader(topic, partition), []).append(partition)
        return led

    def forget_leaders(self) -> None:
        self._leaders = {}

    async def patiently[T](self, attempt: Callable[[], Awaitable[T]]) -> T:
        """Try again, with fresh metadata, while the fault is one that passes and patience lasts."""
        began, pause, said = time.monotonic(), 0.02, False
        while True:
            try:
                return await attempt()
            except KafkaError as fault:
                self.forget_leaders()
                missing = isinstance(fault, UnknownTopicOrPartitionError)
                patience = _NEW_TOPIC_SECONDS if missing else PATIENCE_SECONDS
                if not will_pass(fault) or isinstance(fault, OffsetOutOfRangeError):
                    raise
                if time.monotonic() - began > patience:
                    raise
                if not said and (said := time.monotonic() - began > _NEW_TOPIC_SECONDS):
                    log.info("%s Trying again.", describe(fault, self._settings))
            await asyncio.sleep(pause := min(2 * pause, 0.5))
