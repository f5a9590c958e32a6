"""Telling the faults that pass from those that need a person."""

import asyncio
import re
from collections.abc import AsyncIterator, Awaitable, Coroutine, Iterable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

from aiokafka import errors as kafka
from redis import exceptions as redis

from .kafka.errors import InvalidRecordError, LimitLowered, NoTopicIds
from .settings import Settings

_REDIS_FAULTS = redis.RedisError, redis.RedisClusterException
SERVER_FAULTS = *_REDIS_FAULTS, kafka.KafkaError, TimeoutError

_SILENT = (
    *(TimeoutError, redis.ConnectionError, redis.TimeoutError, redis.RedisClusterException),
    *(kafka.KafkaConnectionError, kafka.NodeNotReadyError, kafka.KafkaTimeoutError),
)
_PASSING = (
    *_SILENT,
    *(redis.ReadOnlyError, redis.OutOfMemoryError, redis.NoScriptError, redis.ClusterError),
    *(redis.AskError, redis.TryAgainError, kafka.UnknownError, kafka.OffsetOutOfRangeError),
    *(kafka.BrokerNotAvailableError, kafka.ReplicaNotAvailableError, kafka.StaleLeaderEpochCodeError),
)
_PASSING_REPLY = re.compile(r"\b(BUSY|LOADING|MISCONF|NOREPLICAS|OOM|READONLY|UNBLOCKED)\b")
_WRONG_PASSWORD = redis.AuthenticationError, redis.AuthorizationError
_ACLS = "Grant the ACLs in docs/deploying.md."
# What follows "Kafka at HOST". The braces get what the fault is about.
_KAFKA_WORDS: dict[Any, str] = {
    (kafka.SaslAuthenticationFailed, kafka.AuthenticationFailedError): (
        "refuses the connection: {}. Check the TLS and SASL settings."
    ),
    (kafka.UnsupportedSaslMechanismError, kafka.IllegalSaslStateError): (
        "does not take this SASL mechanism on this port. Check --kafka-mechanism and the other SASL settings."
    ),
    kafka.TopicAuthorizationFailedError: "denies access to {}. " + _ACLS,
    kafka.GroupAuthorizationFailedError: "denies access to {}. " + _ACLS,
    kafka.ClusterAuthorizationFailedError: "denies the right to {}. " + _ACLS,
    (kafka.MessageSizeTooLargeError, kafka.RecordListTooLargeError): (
        "finds a record too large for {}. Raise the topic's max.message.bytes."
    ),
    kafka.InvalidTimestampError: "refuses this machine's time for {}. Set the clock right.",
    kafka.CorruptRecordException: (
        "has a corrupt record at {}. Repair the log from a replica, or delete the records up to there "
        "and start a worker once with --accept-loss."
    ),
    InvalidRecordError: "finds a record invalid for {}. If it is compacted, set cleanup.policy=delete.",
    NoTopicIds: "{}, so lahjat could not tell a recreated topic from the old one. Use Kafka 2.8 or newer.",
    kafka.InconsistentGroupProtocolError: "has another program in {}. Choose another --namespace.",
    (
        kafka.NotEnoughReplicasError,
        kafka.NotEnoughReplicasAfterAppendError,
    ): "has too few replicas of {} in sync.",
    kafka.UnknownTopicOrPartitionError: "does not have {}.",
    (kafka.LeaderNotAvailableError, kafka.NotLeaderForPartitionError): "has no leader for {}.",
    kafka.OffsetOutOfRangeError: "no longer has the wanted offset of {}.",
    kafka.KafkaStorageError: "cannot use its disk for {}.",
    LimitLowered: "now takes smaller records on {}.",
}


class Fenced(Exception):
    """Redis or a topic is not as this process left it. Whatever it holds in memory must be read again."""


def will_pass(fault: Exception) -> bool:
    """Whether trying again can help, without a change to the settings or the data."""
    if _is_wrong_password(fault):
        return False
    if isinstance(fault, redis.ResponseError) and _PASSING_REPLY.search(_reply(fault)):
        return True
    return isinstance(fault, _PASSING) or getattr(fault, "retriable", False)


def describe(fault: Exception, settings: Settings) -> str:
    """One line that names the server, and the remedy if a person is needed."""
    if isinstance(fault, _REDIS_FAULTS):
        return f"Redis at {settings.redis_address} {_redis_words(fault)}"
    return f"Kafka at {settings.kafka} {_kafka_words(fault)}"


@contextmanager
def naming(key: str) -> Iterator[None]:
    """Lets `describe` name the key, which Redis's own errors do not."""
    try:
        yield
    except redis.ResponseError as fault:
        fault.add_note(key)
        raise


def _kafka_words(fault: Exception) -> str:
    if isinstance(fault, _SILENT):
        cause = str(fault.__cause__)
        return f"cannot be reached: {cause}." if cause.startswith("--kafka-token") else "does not answer."
    subject = str(fault.args[0]).rstrip(".") if fault.args else "a request"
    for kinds, words in _KAFKA_WORDS.items():
        if isinstance(fault, kinds):
            return words.format(subject)
    if will_pass(fault):
        return f"is not ready for {subject}."
    return f"refuses {subject} with {getattr(fault, 'message', type(fault).__name__)}. See the broker's log."


def _redis_words(fault: Exception) -> str:
    reply = _reply(fault)
    if _is_wrong_password(fault):
        return "refuses the password. Put the right password in LAHJAT_REDIS: redis://:PASSWORD@HOST:PORT."
    if isinstance(fault, redis.BusyLoadingError):
        return "is still loading its data."
    if isinstance(fault, _SILENT):
        return "does not answer."
    if isinstance(fault, redis.ReadOnlyError):
        return "is a read-only replica. Unless a failover is under way, give --redis the primary."
    if isinstance(fault, redis.NoPermissionError):
        return f"denies access: {reply}. {_ACLS}"
    if "WRONGTYPE" in reply:
        key = getattr(fault, "__notes__", ["one of the namespace's keys"])[0]
        return f"holds a foreign value at {key} (WRONGTYPE). Rename that key, or use another --namespace."
    return f"answers: {reply}."


def _is_wrong_password(fault: Exception) -> bool:
    return isinstance(fault, _WRONG_PASSWORD) or isinstance(fault.__cause__, _WRONG_PASSWORD)


def _reply(fault: Exception) -> str:
    """Without the command, which redis-py quotes for a pipeline and which may hold users' ids."""
    return str(fault).rpartition("of pipeline caused error: ")[2].rstrip(".")


async def together(steps: Iterable[Awaitable[Any]]) -> list[Any]:
    """Run steps at once. If one fails the others still finish, so that no write is left in flight."""
    tasks = list(map(asyncio.ensure_future, steps))
    await asyncio.gather(*tasks, return_exceptions=True)
    return [task.result() for task in tasks]


@asynccontextmanager
async def alongside(*jobs: Coroutine) -> AsyncIterator[None]:
    """Run jobs for the length of a block. The first error of any, or of the block, ends them all."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(_cancellable(job)) for job in jobs]
            yield
            for task in tasks:
                task.cancel()
    except BaseExceptionGroup as errors:
        raise errors.exceptions[0] from None


async def cancel_surely(task: asyncio.Task, *, patience: float = 1) -> None:
    """A library's clean-up can swallow a cancellation, or wait for ever. So repeat it."""
    while task.cancel():
        await asyncio.wait([task], timeout=patience)


async def _cancellable(job: Coroutine) -> None:
    task = asyncio.create_task(job)
    try:
        await asyncio.wait([task])
    finally:
        await cancel_surely(task)
    task.result()
