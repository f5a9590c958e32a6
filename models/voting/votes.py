"""A batch of votes, held as columns."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..tweets import Kind


@dataclass(slots=True)
class Votes:
    users: NDArray[np.object_]
    ids: NDArray[np.object_]  # Of the tweets; the empty string where there was none.
    kinds: NDArray[np.uint8]
    weights: NDArray[np.int16]  # How much of a voter the tweet is; 0 abstains.
    points: NDArray[np.int16]  # [vote, label]

    @classmethod
    def requests(cls, users: Sequence[str], kind: Kind, width: int) -> Self:
        """Requests to erase users, which travel as votes to keep their place among them."""
        count = len(users)
        return cls(
            np.array(users, object),
            np.full(count, "", object),
            np.full(count, kind, np.uint8),
            np.zeros(count, np.int16),
            np.zeros((count, width), np.int16),
        )

    @classmethod
    def join(cls, batches: Sequence["Votes"]) -> Self:
        return cls(*(np.concatenate([getattr(batch, f.name) for batch in batches]) for f in fields(cls)))

    def __getitem__(self, rows: slice | NDArray) -> Self:
        return type(self)(
            self.users[rows], self.ids[rows], self.kinds[rows], self.weights[rows], self.points[rows]
        )

    def __len__(self) -> int:
        return len(self.users)
