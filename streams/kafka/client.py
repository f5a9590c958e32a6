"""One connection to Kafka: offsets, and reading and writing in batches."""

import asyncio
import ssl
import time
from collections.abc import AsyncGenerator, AsyncIterator, Iterable, Mapping, Sequence
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, suppress
from typing import Any, NamedTuple, Self

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.conn import collect_hosts, create_conn
from aiokafka.errors import KafkaConnectionError, KafkaError

from lahjat.models import LahjatError

from ..settings import Settings
from .metadata import MetadataRequest, Topic

BATCH_BYTES = 1_000_000  # Within Kafka's default limit for one record batch.
CLOSING_SECONDS = 1

Message = tuple[bytes | None, bytes | None]  # Key and value.


class Run(NamedTuple):
    """All of one partition's records from `start` up to `end`. Offsets in between may be unused."""

    start: int
    end: int
    records: Sequence[Any]


def with_partitions(runs: Mapping[int, Run]) -> list[tuple[int, Any]]:
    """The runs' records in order, each after its partition."""
    return [(partition, record) for partition, run in runs.items() for record in run.records]


def client_options(settings: Settings) -> dict[str, Any]:
    """What every aiokafka client needs to reach the cluster."""
    tls = None
    if settings.kafka_tls or settings.kafka_ca or settings.kafka_cert:
        try:
            tls = ssl.create_default_context(cafile=settings.kafka_ca)
            if settings.kafka_cert:
                tls.load_cert_chain(settings.kafka_cert)
        except OSError as error:
            raise LahjatError(f"Cannot use the file given as --kafka-ca or --kafka-cert: {error}") from None
    return {
        "client_id": "lahjat",
        "request_timeout_ms": 10_000,
        "ssl_context": tls,
        "security_protocol": ("SASL_" if settings.kafka_user else "") + ("SSL" if tls else "PLAINTEXT"),
        "sasl_mechanism": settings.kafka_mechanism,
        "sasl_plain_username": settings.kafka_user,
        "sasl_plain_password": settings.kafka_password,
    }


class Kafka:
    def __init__(self, settings: Settings, *, idempotent: bool) -> None:
        self._servers, self._options = settings.kafka, client_options(settings)
        options = {"bootstrap_servers": self._servers, **self._options}
        self.admin = AIOKafkaAdminClient(**options)
        self._offsets = self.consumer()
        self._producer = AIOKafkaProducer(
            acks="all", enable_idempotence=idempotent, max_batch_size=BATCH_BYTES, **options
        )

    @classmethod
    @asynccontextmanager
    async def connect(cls, settings: Settings, *, idempotent: bool = False) -> AsyncIterator[Self]:
        """Workers have no need to be `idempotent`, and such a producer can stay stuck after an outage."""
        kafka = cls(settings, idempotent=idempotent)
        async with AsyncExitStack() as stack:
            for close in kafka.admin.close, kafka._offsets.stop, kafka._producer.stop:
                stack.push_async_callback(close_soon, close)
            try:
                for client in kafka.admin, kafka._offsets, kafka._producer:
                    await client.start()
                await kafka.describe([])
            except KafkaConnectionError:
                raise LahjatError(
                    f"Cannot connect to Kafka at {settings.kafka}: {await kafka._why()}"
                ) from None
            except NotImplementedError:
                raise LahjatError(f"Kafka at {settings.kafka} has no topic ids: use 2.8 or newer.") from None
            yield kafka

    async def _why(self) -> str:
        """aiokafka only logs why it could not connect, so try once more to learn the cause."""
        host, port, _ = collect_hosts(self._servers)[0]
        try:
            (await create_conn(host, port, **self._options | {"request_timeout_ms": 2000})).close()
        except ConnectionRefusedError:
            return "nothing listens there. Start it (`lahjat local` does), or set --kafka."
        except (OSError, KafkaError) as error:
            return f"{str(error) or 'no answer'}. Check --kafka and the TLS and SASL settings."
        return "it hung up. Check the TLS and SASL settings."

    def consumer(self, **options: Any) -> AIOKafkaConsumer:
        """A consumer that never sees an aborted transaction, and never picks an offset by itself."""
        fixed = {
            "isolation_level": "read_committed",
            "auto_offset_reset": "none",
            "enable_auto_commit": False,
        }
        return AIOKafkaConsumer(bootstrap_servers=self._servers, **self._options | fixed | options)

    async def describe(self, names: Iterable[str]) -> dict[str, Topic]:
        """Those of the topics that exist."""
        return (await self.admin._send_request(MetadataRequest(names))).existing()

    async def starts(self, topic: Topic) -> list[int]:
        """Each partition's oldest offset that retention has left."""
        return _in_order(await self._offsets.beginning_offsets(_partitions(topic)))

    async def ends(self, topic: Topic) -> list[int]:
        """Each partition's next offset, or the start of its oldest open transaction."""
        return _in_order(await self._offsets.end_offsets(_partitions(topic)))

    async def offsets_after(self, topic: Topic, milliseconds: int) -> list[int]:
        """Each partition's first offset with a later timestamp, or else its end."""
        partitions, ends = _partitions(topic), await self.ends(topic)
        later = await self._offsets.offsets_for_times(dict.fromkeys(partitions, milliseconds + 1))
        return [later[one].offset if later[one] else end for one, end in zip(partitions, ends, strict=True)]

    async def last_record(self, topic: Topic, partition: int) -> Any:
        """None if there is none just before the end."""
        start, end = (await self.starts(topic))[partition], (await self.ends(topic))[partition]
        if start < end:
            async with aclosing(self.read(topic.name, {partition: end - 1}, {partition: end})) as fetches:
                async for runs in fetches:
                    if runs:
                        return next(iter(runs[partition].records), None)
        return None

    async def write(
        self,
        topic: str,
        partition: int,
        messages: Iterable[Message],
        headers: Sequence[tuple[str, bytes]] = (),
    ) -> list[range]:
        """Return the offsets once Kafka has acknowledged everything. Nothing is sent past a failure."""
        written, now, headers = [], int(time.time() * 1000), list(headers)
        batch = self._producer.create_batch()
        for key, value in messages:
            if batch.append(timestamp=now, key=key, value=value, headers=headers) is None:
                written.append(await self._send(batch, topic, partition))
                batch = self._producer.create_batch()
                batch.append(timestamp=now, key=key, value=value, headers=headers)
        if batch.record_count():
            written.append(await self._send(batch, topic, partition))
        return written

    async def _send(self, batch: Any, topic: str, partition: int) -> range:
        batch.close()
        if partition not in await self._producer.partitions_for(topic):
            await self._producer.client.force_metadata_update()
            if partition not in await self._producer.partitions_for(topic):
                raise KafkaConnectionError(f"partition {partition} of {topic} is not there")
        receipt = await (await self._producer.send_batch(batch, topic, partition=partition))
        return range(receipt.offset, receipt.offset + batch.record_count())

    async def read(
        self, topic: str, starts: Mapping[int, int], ends: Mapping[int, int] | None = None
    ) -> AsyncGenerator[dict[int, Run], None]:
        """Runs by partition, until `ends` are passed or for ever. A quiet second yields an empty dict."""
        positions = dict(starts)
        consumer = self.consumer()
        try:
            await consumer.start()
            consumer.assign([TopicPartition(topic, partition) for partition in positions])
            for partition, offset in positions.items():
                consumer.seek(TopicPartition(topic, partition), offset)
            while ends is None or any(positions[partition] < ends[partition] for partition in positions):
                yield await fetch_runs(consumer, topic, positions, timeout=1)
        finally:
            await close_soon(consumer.stop)


async def fetch_runs(
    consumer: AIOKafkaConsumer,
    topic: str,
    positions: dict[int, int],
    *,
    timeout: float,
    limit: int | None = None,
) -> dict[int, Run]:
    """Fetch from the partitions in `positions`, and move those on."""
    partitions = [TopicPartition(topic, partition) for partition in positions]
    fetched = await consumer.getmany(*partitions, timeout_ms=timeout * 1000, max_records=limit)
    runs = {}
    async with asyncio.timeout(1):  # After a rebalance there may be no position, and none on its way.
        for one in partitions:
            start, end = positions[one.partition], await consumer.position(one)
            if end != start:
                runs[one.partition] = Run(start, end, fetched.get(one, ()))
                positions[one.partition] = end
    return runs


async def close_soon(close: Any) -> None:
    """A client that is asked to close waits for a server that may never answer."""
    with suppress(TimeoutError, KafkaError):
        await asyncio.wait_for(close(), CLOSING_SECONDS)


def _partitions(topic: Topic) -> list[TopicPartition]:
    return [TopicPartition(topic.name, partition) for partition in range(topic.partitions)]


def _in_order(offsets: Mapping[TopicPartition, int]) -> list[int]:
    return [offsets[partition] for partition in sorted(offsets)]
