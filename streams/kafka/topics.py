"""A deployment's topics, and creating those that are missing."""

import asyncio
from contextlib import suppress
from typing import NamedTuple

from aiokafka.admin import NewPartitions, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import InvalidPartitionsError, TopicAlreadyExistsError, for_code

from lahjat.models import LahjatError

from ..settings import ROLES, Settings
from .client import Kafka
from .metadata import Topic

COMPACTED = {"cleanup.policy": "compact"}
_SET_ON_THE_TOPIC = 1  # Kafka's code for where a config value comes from.


class Topics(NamedTuple):
    tweets: Topic
    votes: Topic
    labels: Topic
    rejects: Topic


async def find_topics(kafka: Kafka, settings: Settings) -> dict[str, Topic]:
    """By role, those of the topics that exist."""
    found = await kafka.describe(map(settings.topic, ROLES))
    return {role: found[settings.topic(role)] for role in ROLES if settings.topic(role) in found}


async def ensure_topic(
    kafka: Kafka, name: str, partitions: int, config: dict[str, str] | None = None
) -> Topic:
    if found := await kafka.describe([name]):
        return found[name]
    replicas = min(3, len(kafka.admin._client.cluster.brokers()))
    response = await kafka.admin.create_topics([NewTopic(name, partitions, replicas, topic_configs=config)])
    _, code, reason = response.topic_errors[0]
    if code not in (0, TopicAlreadyExistsError.errno):
        raise LahjatError(f"Cannot create the topic {name}: {reason or for_code(code).__name__}")
    return await _once_visible(kafka, name, 1)


async def ensure_topics(kafka: Kafka, settings: Settings) -> Topics:
    """The tallies in partition N of the votes publish to partition N of the labels, so it must be there."""
    tweets = await ensure_topic(kafka, settings.topic("tweets"), settings.partitions)
    rejects = await ensure_topic(kafka, settings.topic("rejects"), 1)
    found = await find_topics(kafka, settings)
    partitions = max(settings.partitions, found["labels"].partitions if "labels" in found else 0)
    votes = await ensure_topic(kafka, settings.topic("votes"), partitions, {"cleanup.policy": "delete"})
    labels = await ensure_topic(kafka, settings.topic("labels"), votes.partitions, COMPACTED)
    if labels.partitions < votes.partitions:
        with suppress(InvalidPartitionsError):  # Another worker was quicker.
            await kafka.admin.create_partitions({labels.name: NewPartitions(votes.partitions)})
        labels = await _once_visible(kafka, labels.name, votes.partitions)
    await _compact(kafka, labels.name)
    return Topics(tweets, votes, labels, rejects)


async def _compact(kafka: Kafka, name: str) -> None:
    """An early subscriber can make Kafka create the topic with its default, which drops old labels."""
    (response,) = await kafka.admin.describe_configs([ConfigResource(ConfigResourceType.TOPIC, name)])
    error, *_, entries = response.resources[0]
    chosen = {key: value for key, value, _, source, *_ in entries if source == _SET_ON_THE_TOPIC}
    if not error and "cleanup.policy" not in chosen:
        await kafka.admin.alter_configs([ConfigResource(ConfigResourceType.TOPIC, name, chosen | COMPACTED)])


async def _once_visible(kafka: Kafka, name: str, partitions: int) -> Topic:
    async with asyncio.timeout(10):
        while (topic := (await kafka.describe([name])).get(name)) is None or topic.partitions < partitions:
            await asyncio.sleep(0.05)
    return topic
