"""The records of the internal votes topic, which gives each user one writer however tweets are keyed.

A record is a JSON `Header`, a zero byte, and by its type a `VoteBatch` in MessagePack, a rule in JSON, or
nothing: `restore` marks where a backup took the place of the records before it.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, compress
from typing import Literal, Self

import msgspec
import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from lahjat.models import LahjatError, Notice, Request, Votes, widen

from ..kafka.metadata import Topic
from .format import FORMAT, require_format

NOT_LAHJATS = ValueError, TypeError, KeyError, IndexError
_ROW_BITS = 20  # One message can hold several tweets.
_COLUMNS = {"times": "<i8", "fingerprints": "<u4", "weights": "<i2", "kinds": "u1", "categories": "u1"}
_REQUESTS = "expire", "review", "clear"


def source_name(tweets: Topic, partition: int) -> str:
    """A recreated topic has a new id, so its offsets are never taken for ones already counted."""
    return f"{tweets.id}:{partition}"


def offset_of(serial: int) -> int:
    return serial >> _ROW_BITS


def serials(offsets: NDArray[np.int64], positions: NDArray[np.int64]) -> NDArray[np.int64]:
    """Numbers that rise from row to row of a source, given their messages' offsets and positions."""
    if (positions[1:] != positions[:-1]).all():
        return offsets << _ROW_BITS
    return offsets << _ROW_BITS | np.arange(len(offsets)) - positions.searchsorted(positions)


@lru_cache
def row_type(width: int) -> np.dtype:
    return np.dtype([("serials", "<i8"), *_COLUMNS.items(), ("points", "<i2", (width,))])


class Header(Struct, frozen=True):
    """The same in all of a worker's records of one type, so that it is seldom parsed."""

    type: Literal["votes", "rule", "restore"] = "votes"
    namespace: str = ""
    rule: str = ""  # Its name, which fixes the unit of the points.
    partitions: int = 0
    labels: tuple[str, ...] = ()  # Those of the points.
    predictions: str | None = None  # The topic for the batch's predictions.
    version: int = 0  # Of a rule.
    format: int = FORMAT

    @property
    def row_size(self) -> int:
        return row_type(len(self.labels)).itemsize

    def encode(self) -> bytes:
        return msgspec.json.encode(self) + b"\0"

    @staticmethod
    @lru_cache(maxsize=64)
    def decode(encoded: bytes) -> Header:
        """Raises one of NOT_LAHJATS for what lahjat did not write."""
        fields = msgspec.json.decode(encoded)
        require_format(fields["format"], "A record on the votes topic")
        return msgspec.convert(fields, Header)


class SentNotice(Struct, array_like=True):
    """A `Notice` or a `Request`, on its way to the user's partition."""

    user: str
    what: Literal["delete", "protect", "suspend", "forget", "expire", "review", "clear"]
    lifts: bool = False
    time: int = 0
    row: int = 0  # How many of the batch's votes come before it.
    source: str = ""
    serial: int = 0

    @property
    def is_notice(self) -> bool:
        return self.what not in _REQUESTS

    def arrived(self, after: int) -> Notice | Request:
        if not self.is_notice:
            return Request(self.user, self.what, self.time, after + self.row)  # type: ignore[arg-type]
        return Notice(self.user, self.what, self.lifts, self.time, after + self.row)  # type: ignore[arg-type]


class VoteBatch(Struct, array_like=True, gc=False):
    """Votes and notices for the users of one partition."""

    users: list[str] = []
    ids: list[str] = []
    rows: bytes = b""  # One `row_type` for each vote.
    sources: list[tuple[str, int, int, int]] = []  # In the votes' order: name, votes, first and last serial.
    time: int = 0  # When the votes were cast, in Unix seconds by Redis's clock.
    since: float = 0  # When the oldest of the tweets was produced.
    predictions: list[bytes] = []  # If asked for, the message for each vote.
    notices: list[SentNotice] = []

    @classmethod
    def decode(cls, encoded: bytes, header: Header) -> VoteBatch:
        batch = _decode(encoded)
        if len(batch.rows) != len(batch.users) * header.row_size:
            raise ValueError("rows")
        return batch

    def encode(self, header: bytes, limit: int) -> list[bytes]:
        """One record, or as many as the topic's size limit makes it."""
        if len(record := header + _encode(self)) <= limit:
            return [record]
        if len(self.users) + len(self.notices) < 2:
            raise LahjatError(
                f"The votes topic takes records of {limit} bytes, and one vote needs {len(record)}. "
                "Raise its max.message.bytes."
            )
        return [record for half in self._halves() for record in half.encode(header, limit)]

    @property
    def serials(self) -> NDArray[np.int64]:
        return np.ndarray(len(self.users), "<i8", self.rows, strides=len(self.rows) // len(self.users))

    def keep(self, chosen: NDArray[np.bool_]) -> Self:
        """Those of the votes, and all notices."""
        numbers, sources, start = self.serials, [], 0
        for source, count, _, _ in self.sources:
            if len(kept := numbers[start : start + count][chosen[start : start + count]]):
                sources.append((source, len(kept), int(kept[0]), int(kept[-1])))
            start += count
        flags, before = chosen.tolist(), [0, *chosen.cumsum().tolist()]
        return replace(
            self,
            users=list(compress(self.users, flags)),
            ids=list(compress(self.ids, flags)),
            rows=np.frombuffer(self.rows, np.uint8).reshape(len(flags), -1)[chosen].tobytes(),
            sources=sources,
            predictions=list(compress(self.predictions, flags)),
            notices=[replace(one, row=before[one.row]) for one in self.notices],
        )

    def _halves(self) -> Iterator[Self]:
        middle = (len(self.users) + len(self.notices)) // 2
        notices = sum(one.row + at < middle for at, one in enumerate(self.notices))
        first = np.arange(len(self.users)) < middle - notices
        for chosen, some in (first, self.notices[:notices]), (~first, self.notices[notices:]):
            half = replace(self, notices=some)
            yield half.keep(chosen) if self.users else half


_encode, _decode = msgspec.msgpack.Encoder().encode, msgspec.msgpack.Decoder(VoteBatch).decode


def rows_of(votes: Votes, numbers: NDArray[np.int64]) -> NDArray[np.void]:
    rows = np.empty(len(votes), row_type(votes.points.shape[1]))
    rows["serials"] = numbers
    for name in (*_COLUMNS, "points"):
        rows[name] = getattr(votes, name)
    return rows


def votes_of(batches: Sequence[VoteBatch], labels: tuple[str, ...], columns: tuple[str, ...]) -> Votes:
    """The votes of batches that were cast for `labels`, with their points moved by name to `columns`."""
    rows = np.frombuffer(b"".join([batch.rows for batch in batches]), row_type(len(labels)))
    if labels == columns:
        points = rows["points"].copy()
    else:
        places = [labels.index(label) if label in labels else len(labels) for label in columns]
        points = widen(rows["points"], len(labels) + 1).take(places, axis=1)
    notices, before = [], 0
    for batch in batches:
        if batch.notices:
            notices += [one.arrived(before) for one in batch.notices]
        before += len(batch.users)
    return Votes(
        users=np.fromiter(chain.from_iterable([batch.users for batch in batches]), object, len(rows)),
        ids=np.fromiter(chain.from_iterable([batch.ids for batch in batches]), object, len(rows)),
        points=points,
        notices=notices,
        **{name: rows[name].copy() for name in _COLUMNS},
    )
