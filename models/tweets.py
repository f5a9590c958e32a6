"""A batch of tweets, held as columns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from enum import IntEnum
from itertools import chain
from operator import attrgetter
from typing import Self


class Kind(IntEnum):
    """What a row of a batch is. The numbers are stored on the votes topic."""

    TWEET = 0
    RETWEET = 1
    UNAVAILABLE = 2  # MADAR's `<UNAVAILABLE>`: the tweet existed, but its text is lost.
    ERASE = 3  # Not a tweet: a request to erase the user.
    EXPIRE = 4  # Not a tweet: a request to erase the user if idle.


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

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        """Tweets of which only the text is known."""
        count = len(texts)
        blank = [""] * count
        return cls(texts, blank, blank, blank, bytes(count), [None] * count, blank, range(count))

    @classmethod
    def join(cls, batches: Iterable["Tweets"]) -> Self:
        batches = list(batches)
        return cls(*(list(chain.from_iterable(map(attrgetter(f.name), batches))) for f in fields(cls)))

    def take(self, rows: Iterable[int]) -> Self:
        rows = list(rows)
        return type(self)(*(list(map(getattr(self, f.name).__getitem__, rows)) for f in fields(self)))

    def __len__(self) -> int:
        return len(self.texts)
