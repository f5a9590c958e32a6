"""Version 10 of Kafka's Metadata request, which aiokafka lacks.

It is the first to give a topic's id, and only the id tells a recreated topic from its namesake.
"""

from collections.abc import Iterable
from functools import cached_property, lru_cache, partial
from io import BytesIO
from typing import Any, NamedTuple

from aiokafka.errors import UnknownTopicOrPartitionError
from aiokafka.protocol.api import Request, RequestStruct, Response
from aiokafka.protocol.types import Boolean, CompactArray, CompactString, Int16, Int32, Int64, Schema

from .errors import NoTopicIds, broker_error


class Topic(NamedTuple):
    name: str
    id: str
    partitions: int


_TEXT, _NODES = CompactString("utf-8"), CompactArray(Int32)
_ID = ("id_high", Int64), ("id_low", Int64)
_schema, _array = (partial(kind, tagged_fields=()) for kind in (Schema, CompactArray))
_BROKER = ("node", Int32), ("host", _TEXT), ("port", Int32), ("rack", _TEXT)
_PARTITION = (
    *(("error", Int16), ("index", Int32), ("leader", Int32), ("epoch", Int32)),
    *(("replicas", _NODES), ("in_sync", _NODES), ("offline", _NODES)),
)
_TOPIC = (
    *(("error", Int16), ("name", _TEXT), *_ID, ("internal", Boolean)),
    *(("partitions", _array(*_PARTITION)), ("operations", Int32)),
)


class Metadata(Response):
    API_KEY, API_VERSION = 3, 10
    SCHEMA = _schema(
        *(("throttle", Int32), ("brokers", _array(*_BROKER)), ("cluster", _TEXT)),
        *(("controller", Int32), ("topics", _array(*_TOPIC)), ("operations", Int32)),
    )

    @classmethod
    def decode(cls, data: Any) -> Any:
        return _decoded(data.read())

    def existing(self) -> dict[str, Topic]:
        found = {}
        for error, name, high, low, _, partitions, *_ in self.topics:
            if not error:
                if not (high or low):
                    raise NoTopicIds(f"gives the topic {name} an id of all zeros")
                found[name] = Topic(name, f"{(high ^ low) % 2**64:016x}", len(partitions))
            elif error != UnknownTopicOrPartitionError.errno:
                raise broker_error(error, f"the topic {name}")
        return found

    @cached_property
    def leaders(self) -> dict[str, dict[int, int]]:
        """By topic and partition; -1 where there is none."""
        return {
            name: {index: leader for _, index, leader, *_ in partitions}
            for _, name, _, _, _, partitions, *_ in self.topics
        }


@lru_cache(maxsize=16)
def _decoded(data: bytes) -> Metadata:
    """A worker asks several times a second, and nearly always gets the same answer."""
    return Metadata(*Metadata.SCHEMA.decode(BytesIO(data)))


class _Version10(RequestStruct):
    API_KEY, API_VERSION = 3, 10
    RESPONSE_TYPE = Metadata
    SCHEMA = _schema(
        ("topics", _array(*_ID, ("name", _TEXT))),
        *(("create", Boolean), ("cluster_operations", Boolean), ("topic_operations", Boolean)),
    )


class MetadataRequest(Request[_Version10]):
    API_KEY = 3

    def __init__(self, names: Iterable[str] | None) -> None:
        """None asks for all topics."""
        self._names = names

    def build(self, request_struct_class: type[_Version10]) -> _Version10:
        topics: list | None = None if self._names is None else [(0, 0, name) for name in self._names]
        return request_struct_class(topics, False, False, False)
