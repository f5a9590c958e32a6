import asyncio

import pytest
from confluent_kafka.admin import ConfigResource, NewTopic

from lahjat.models import LahjatError
from lahjat.streams import Settings
from lahjat.streams.faults import describe
from lahjat.streams.kafka import connection
from lahjat.streams.kafka.client import Kafka
from lahjat.streams.kafka.errors import NoTopicIds
from lahjat.streams.kafka.metadata import Metadata
from lahjat.streams.kafka.topics import LABELS, PREDICTIONS, ensure_predictions, ensure_topics
from lahjat.streams.worker.segments import close_idle_segments

DAY = 86_400_000


def config_of(site, name):
    (config,) = site.admin("describe_configs", [ConfigResource("topic", name)])
    return {key: entry.value for key, entry in config.items()}


async def ensure(site):
    async with Kafka.connect(site.settings) as kafka:
        await ensure_predictions(kafka, f"{site.namespace}.predictions", 1)
        return await ensure_topics(kafka, site.settings)


async def test_erased_records_go_within_the_stated_times(site):
    topics = await ensure(site)
    labels, predictions = (
        config_of(site, topics.labels.name),
        config_of(site, f"{site.namespace}.predictions"),
    )
    compacted = int(labels["max.compaction.lag.ms"]) + 2 * int(labels["segment.ms"])
    assert (labels["cleanup.policy"], predictions["cleanup.policy"]) == ("compact", "delete")
    assert compacted <= 2 * DAY
    assert 2 * compacted + int(labels["delete.retention.ms"]) <= 7 * DAY
    assert int(predictions["retention.ms"]) + int(predictions["segment.ms"]) <= 7 * DAY
    assert topics.votes.partitions == topics.labels.partitions == 16


async def test_older_topics_get_the_configs_that_nobody_has_chosen(site):
    site.create("labels", 2, {"delete.retention.ms": "5"})
    site.admin("create_topics", [NewTopic(f"{site.namespace}.predictions", 1, 1)])
    topics = await ensure(site)
    assert config_of(site, topics.labels.name).items() >= (LABELS | {"delete.retention.ms": "5"}).items()
    assert config_of(site, f"{site.namespace}.predictions").items() >= PREDICTIONS.items()
    assert topics.labels.partitions == 16


async def test_a_labels_topic_that_is_set_to_delete_is_refused_and_left_alone(site):
    site.create("labels", 2, {"cleanup.policy": "delete"})
    with pytest.raises(LahjatError, match=r"labels must be compacted.*is set to delete"):
        await ensure(site)
    assert config_of(site, site.settings.topic("labels"))["cleanup.policy"] == "delete"


async def test_a_broker_without_topic_ids_is_named_as_such(site, monkeypatch):
    versions = connection.api_versions
    monkeypatch.setattr(connection, "api_versions", lambda opened: versions(opened) | {3: (0, 9)})
    with pytest.raises(NoTopicIds) as refused:
        await ensure(site)
    assert "has no topic ids" in describe(refused.value, site.settings)


def test_an_id_of_all_zeros_is_refused():
    metadata = Metadata(0, [], "", 0, [(0, "tweets", 0, 0, False, [], 0)], 0)
    with pytest.raises(NoTopicIds) as refused:
        metadata.existing()
    assert "gives the topic tweets an id of all zeros" in describe(refused.value, Settings())


async def test_with_shorter_times_an_erased_user_is_seen_to_leave_an_idle_partition(site, monkeypatch):
    site.create("labels", 1, {key: "500" if key.endswith(".ms") else value for key, value in LABELS.items()})
    monkeypatch.setattr("lahjat.streams.worker.segments.SEGMENT_MS", 500)
    name = site.settings.topic("labels")
    async with Kafka.connect(site.settings) as kafka, asyncio.timeout(120):
        await kafka.write(name, 0, [(b"erased", b"1"), (b"kept", b"2"), (b"erased", None)])
        while "erased" in (left := dict(site.read(name))):
            await close_idle_segments(kafka, name, [0])
            await asyncio.sleep(0.3)
    assert left["kept"] == 2
