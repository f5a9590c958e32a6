"""A batch of tweets, held as columns."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from enum import IntEnum
from itertools import accumulate, chain
from operator import attrgetter
from typing import Any, Literal, NamedTuple, Self


class Kind(IntEnum):
    """What a row of a batch is. The numbers are stored on the votes topic."""

    TWEET = 0
    RETWEET = 1
    UNAVAILABLE = 2  # MADAR's `<UNAVAILABLE>`: the tweet existed, but its text is lost.


Cause = Literal["delete", "protect", "suspend", "forget"]


class Notice(NamedTuple):
    """A request to erase a user, or to lift an erasure of the same cause. `forget` is the operator's."""

    user: str
    cause: Cause
    lifts: bool = False
    time: int = 0  # When it happened by the platform's clock, in Unix milliseconds; 0 if it does not say.
    row: int = 0  # How many of its batch's tweets come before it.
    position: int = 0  # As in `Tweets.positions`.


@dataclass(slots=True)
class Tweets:
    """Columns of equal length. A missing text, user, id, name or label is the empty string."""

    texts: Sequence[str]
    users: Sequence[str]
    ids: Sequence[str]
    names: Sequence[str]
    kinds: Sequence[int]
    features: Sequence[Sequence[float] | None]  # MADAR's 26 dialect probabilities.
    labels: Sequence[str]  # The most specific gold label: a province, else a country, else a region.
    positions: Sequence[int]  # The line in a file, or the index in a list of messages.
    times: Sequence[int]  # When it was written, in Unix seconds; 0 if it does not say.
    own: Sequence[Mapping[str, Any]] = ()  # The input's own columns, if they were asked for.
    notices: Sequence[Notice] = ()  # Those that came among the tweets, in order. They are not rows.

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        """Tweets of which only the text is known."""
        count = len(texts)
        blank, zeros = [""] * count, bytes(count)
        return cls(texts, blank, blank, blank, zeros, [None] * count, blank, range(count), [0] * count)

    @classmethod
    def join(cls, batches: Iterable[Tweets]) -> Self:
        batches = list(batches)
        starts = accumulate(map(len, batches), initial=0)
        notices = [
            notice._replace(row=start + notice.row)
            for batch, start in zip(batches, starts, strict=False)
            for notice in batch.notices
        ]
        columns: dict[str, Any] = {
            name: list(chain.from_iterable(map(attrgetter(name), batches))) for name in _COLUMNS
        }
        return cls(**columns | {"own": columns["own"] or ()}, notices=notices)

    def take(self, rows: Iterable[int]) -> Self:
        """These rows, without the notices."""
        rows = list(rows)
        columns: dict[str, Any] = {
            name: list(map(getattr(self, name).__getitem__, rows))
            for name in _COLUMNS
            if self.own or name != "own"
        }
        return type(self)(**columns)

    def keep(self, rows: Sequence[int]) -> Self:
        """These rows, which must ascend, with all the notices."""
        kept = self.take(rows)
        kept.notices = [notice._replace(row=bisect_left(rows, notice.row)) for notice in self.notices]
        return kept

    def cut(self, start: int, stop: int) -> Self:
        """A slice, with the notices before each of its rows. The last slice has those after them too."""
        columns: dict[str, Any] = {name: getattr(self, name)[start:stop] for name in _COLUMNS}
        end = stop + (stop >= len(self))
        notices = [one._replace(row=one.row - start) for one in self.notices if start <= one.row < end]
        return type(self)(**columns, notices=notices)

    def __len__(self) -> int:
        return len(self.texts)


_COLUMNS = [field.name for field in fields(Tweets) if field.name != "notices"]
