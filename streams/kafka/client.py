"""One client of a Kafka cluster: offsets, and reading and writing in batches."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Iterable, Mapping
from contextlib import aclosing, asynccontextmanager, closing
from functools import partial
from typing import Any, Self

from aiokafka import TopicPartition
from aiokafka.errors import KafkaConnectionError
from aiokafka.protocol.api import Request
from aiokafka.protocol.commit import OffsetFetchRequest
from aiokafka.protocol.coordination import FindCoordinatorRequest
from aiokafka.protocol.offset import OffsetRequest

from lahjat.models import LahjatError

from ..settings import Settings
from .cluster import Cluster
from .errors import broker_error
from .fetcher import Fetcher
from .fetcher import Run as Run
from .metadata import MetadataRequest, Topic
from .writer import BATCH_BYTES as BATCH_BYTES
from .writer import Headers, Writer
from .writer import Message as Message

CLOSING_SECONDS = 1  # Enough for a cancelled read to end.
_OLDEST, _NEXT, _READ_COMMITTED = -2, -1, 1


def with_partitions(runs: Mapping[Any, Run]) -> list[tuple[Any, Any]]:
    """The runs' records in order, each after its partition."""
    return [(partition, record) for partition, run in runs.items() for record in run.records]


class Kafka:
    """It never sees an aborted transaction, picks an offset by itself or makes a broker create a topic."""

    def __init__(self, settings: Settings, *, idempotent: bool) -> None:
        self.cluster = Cluster(settings)
        self._writer = Writer(self.cluster, idempotent=idempotent)

    @classmethod
    @asynccontextmanager
    async def connect(cls, settings: Settings, *, idempotent: bool = False) -> AsyncIterator[Self]:
        """Workers have no need to be `idempotent`, since what they write twice is dropped when read."""
        kafka = cls(settings, idempotent=idempotent)
        with closing(kafka.cluster):
            try:
                await kafka.cluster.require_topic_ids()
            except KafkaConnectionError as fault:
                raise LahjatError(f"Cannot connect to Kafka at {settings.kafka}: {_why(fault)}") from fault
            yield kafka

    async def describe(self, names: Iterable[str]) -> dict[str, Topic]:
        """Those of the topics that exist."""
        return await self.cluster.describe(names)

    async def describe_all(self) -> dict[str, Topic]:
        """Every topic that this client may see."""
        return (await self.cluster.ask_any(MetadataRequest(None))).existing()

    async def starts(self, topic: Topic) -> list[int]:
        """Each partition's oldest offset that retention has left."""
        return await self.cluster.patiently(partial(self._offsets, topic, _OLDEST))

    async def ends(self, topic: Topic) -> list[int]:
        """Each partition's next offset, or the start of its oldest open transaction."""
        return await self.cluster.patiently(partial(self._offsets, topic, _NEXT))

    async def _offsets(self, topic: Topic, which: int) -> list[int]:
        offsets = [0] * topic.partitions
        for broker, led in (await self.cluster.by_leader(topic.name, range(topic.partitions))).items():
            request = OffsetRequest(-1, _READ_COMMITTED, [(topic.name, [(one, which) for one in led])])
            for partition, code, _, offset in (await self.cluster.ask(broker, request)).topics[0][1]:
                if code:
                    raise broker_error(code, f"the topic {topic.name}")
                offsets[partition] = offset
        return offsets

    async def committed(self, group: str, topic: Topic) -> dict[int, tuple[int, str]]:
        """The group's offset and its note, for each partition that has one."""

        async def attempt() -> dict[int, tuple[int, str]]:
            request = OffsetFetchRequest(group, [(topic.name, list(range(topic.partitions)))])
            rows = (await self.ask_coordinator(group, request)).topics[0][1]
            if code := max(row[-1] for row in rows):
                raise broker_error(code, f"the group {group} on the topic {topic.name}")
            return {partition: (offset, note) for partition, offset, note, _ in rows if offset >= 0}

        return await self.cluster.patiently(attempt)

    async def ask_coordinator(self, group: str, request: Request) -> Any:
        response = await self.cluster.ask_any(FindCoordinatorRequest(group, 0))
        if not response.error_code:
            response = await self.cluster.ask((response.host, response.port), request)
        if code := getattr(response, "error_code", 0):
            raise broker_error(code, f"the group {group}")
        return response

    async def last_record(self, topic: Topic, partition: int) -> Any:
        """None if there is none just before the end."""
        start, end = (await self.starts(topic))[partition], (await self.ends(topic))[partition]
        if start < end:
            async with aclosing(self.read(topic.name, {partition: end - 1}, {partition: end})) as fetches:
                async for runs in fetches:
                    if runs:
                        return next(iter(runs[partition].records), None)
        return None

    async def record_limit(self, topic: str) -> int:
        """The most bytes of key, value and headers that one record on the topic can have."""
        return await self._writer.record_limit(topic)

    async def write(
        self, topic: str, partition: int, messages: Iterable[Message], headers: Headers = ()
    ) -> list[range]:
        return (await self.write_all(topic, {partition: messages}, headers))[partition]

    async def write_all(
        self,
        topic: str,
        messages: Mapping[int, Iterable[Message]],
        headers: Headers | Mapping[int, Headers] = (),
    ) -> dict[int, list[range]]:
        """Return each partition's offsets once Kafka has acknowledged everything."""
        return await self._writer.write(topic, messages, headers)

    async def read(
        self, topic: str, starts: Mapping[int, int], ends: Mapping[int, int] | None = None
    ) -> AsyncGenerator[dict[int, Run]]:
        """Runs by partition, until `ends` are passed or for ever. A quiet second yields an empty dict."""
        with closing(Fetcher(self.cluster)) as fetcher:
            for partition, offset in starts.items():
                fetcher.seek(TopicPartition(topic, partition), offset)
            while ends is None or any(at < ends[one.partition] for one, at in fetcher.positions.items()):
                runs = await self.cluster.patiently(partial(fetcher.fetch, 1))
                yield {one.partition: run for one, run in runs.items()}
                await asyncio.sleep(0)  # A long backlog must not starve other tasks.


def _why(fault: KafkaConnectionError) -> str:
    cause = fault.__cause__
    if isinstance(cause, ConnectionRefusedError):
        return "nothing listens there. Start it (`lahjat local` does), or set --kafka."
    reason = "it hung up" if cause is None or isinstance(cause, EOFError) else str(cause) or "no answer"
    return f"{reason.rstrip('.')}. Check --kafka and the TLS and SASL settings."
