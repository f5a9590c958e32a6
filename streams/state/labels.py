"""The messages of the labels topic."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple, Self

import orjson

from lahjat.models import Change, Event, dump_each

from ..kafka.client import Message

RESTATED = "lahjat-restated", b""  # A header on a message that puts the topic right.
_HEADER = "lahjat"
_STAMP = re.compile(rb"([\w.-]+) (\w*) (\d{1,19})")
_SEPARATOR = b"\xff"  # Between the outbox's keys and values, which are UTF-8.


class Stamp(NamedTuple):
    """A header on every message: who wrote it, and how far they had counted."""

    namespace: str
    votes_topic: str  # Its id.
    offset: int

    @classmethod
    def of(cls, record: Any) -> Self | None:
        """None for a record that lahjat did not write."""
        for name, value in record.headers:
            if name == _HEADER and record.key and (parts := _STAMP.fullmatch(value or b"")):
                return cls(parts[1].decode(), parts[2].decode(), int(parts[3]))
        return None

    def precedes(self, other: Stamp | None) -> bool:
        return other is not None and self.votes_topic == other.votes_topic and self.offset < other.offset

    def headers(self) -> list[tuple[str, bytes]]:
        return [(_HEADER, f"{self.namespace} {self.votes_topic} {self.offset}".encode())]


def label_messages(changes: Sequence[Change]) -> list[Message]:
    """Events keyed by user, and a tombstone for each erasure."""
    values = dump_each([event for _, event in changes])
    return [
        (user.encode(), value if event else None)
        for (user, event), value in zip(changes, values, strict=True)
    ]


def dump_outbox(messages: Iterable[Message]) -> bytes:
    return _SEPARATOR.join([part or b"" for part in chain.from_iterable(messages)])


def parse_outbox(outbox: bytes) -> list[Message]:
    parts = outbox.split(_SEPARATOR)
    return [(key, value or None) for key, value in zip(parts[::2], parts[1::2], strict=True)]


def user_of(record: Any) -> str | None:
    """None for a key that no user has."""
    try:
        return (record.key or b"").decode() or None
    except UnicodeDecodeError:
        return None


def event_of(value: bytes) -> Event | None:
    """None for what is not an event."""
    try:
        event = orjson.loads(value)
    except ValueError:
        return None
    return event if isinstance(event, dict) and type(event.get("seq")) is int else None  # type: ignore[return-value]


class RepeatFilter:
    """Lets each event through once, and the erasure of any user whose event it has let through."""

    def __init__(self) -> None:
        self._seqs: dict[str, int] = {}
        # A worker that wakes from a pause can send an erased user's event again, behind the tombstone.
        self._erasures: dict[str, Stamp] = {}

    def news(self, records: Iterable[Any]) -> list[Change]:
        news: list[Change] = []
        for record in records:
            stamp, user = Stamp.of(record), user_of(record)
            if not stamp or not user or stamp.precedes(self._erasures.get(user)):
                continue
            if record.value is None:
                self._erasures[user] = stamp
                if self._seqs.pop(user, None):
                    news.append((user, None))
            elif (event := event_of(record.value)) and event["seq"] > self._seqs.get(user, 0):
                self._seqs[user] = event["seq"]
                news.append((user, event))
        return news
