"""The messages of the labels topic."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import orjson

from lahjat.models import Change

from .kafka.client import Message

_HEADER = "lahjat"


class Stamp(NamedTuple):
    """A header on every message: who wrote it, and how far they had counted."""

    namespace: str
    votes_topic: str  # Its id.
    offset: int

    @classmethod
    def of(cls, record: Any) -> Self | None:
        """None for a record that lahjat did not write."""
        for name, value in record.headers:
            if name == _HEADER:
                namespace, votes_topic, offset = value.decode().split()
                return cls(namespace, votes_topic, int(offset))
        return None

    def headers(self) -> list[tuple[str, bytes]]:
        return [(_HEADER, " ".join(map(str, self)).encode())]


def label_messages(changed: Sequence[Change]) -> list[Message]:
    """Events keyed by user, and a tombstone for each erasure."""
    return [(user.encode(), orjson.dumps(event) if event else None) for user, event in changed]


class RepeatFilter:
    """Lets each event through once, and the erasure of any user whose event it has let through."""

    def __init__(self) -> None:
        self._seqs: dict[str, int] = {}
        self._offsets: dict[tuple[str, int], int] = {}

    def news(self, partition: int, records: Sequence[Any]) -> list[Change]:
        news: list[Change] = []
        for record in records:
            # Events go out in the order of their votes, so a message from further back is a repeat. After an
            # erasure, its seq could not show that.
            if not (stamp := Stamp.of(record)) or stamp.offset < self._offsets.get(
                log := (stamp.votes_topic, partition), 0
            ):
                continue
            self._offsets[log], user = stamp.offset, record.key.decode()
            if record.value is None:
                if self._seqs.pop(user, None):
                    news.append((user, None))
            elif (event := orjson.loads(record.value))["seq"] > self._seqs.get(user, 0):
                self._seqs[user] = event["seq"]
                news.append((user, event))
        return news
