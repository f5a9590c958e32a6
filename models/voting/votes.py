"""A batch of votes, held as columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ..tweets import Notice
from .tally import widen


class Request(NamedTuple):
    """Something to do to a tally, other than erasing its user.

    `review` decides the label again. `clear` drops the tally, so that a later tweet starts afresh, and
    `expire` does so if the user has not been seen since `time`.
    """

    user: str
    action: Literal["expire", "review", "clear"]
    time: int = 0  # In Unix seconds.
    row: int = 0  # How many of its batch's votes come before it.


@dataclass(slots=True)
class Votes:
    users: NDArray[np.object_]
    ids: NDArray[np.object_]  # Of the tweets; the empty string where there was none.
    kinds: NDArray[np.uint8]
    categories: NDArray[np.uint8]
    fingerprints: NDArray[np.uint32]  # Of a text that votes only once for its user; otherwise 0.
    times: NDArray[np.int64]  # As in `Tweets`.
    weights: NDArray[np.int16]  # How much of a voter the tweet is; 0 abstains.
    points: NDArray[np.int16]  # [vote, column] Times the weight; an abstention's are as at full weight.
    notices: Sequence[Notice | Request] = ()  # In order. They are not rows.

    @classmethod
    def of_notices(cls, notices: Sequence[Notice | Request]) -> Self:
        return cls(
            np.empty(0, object),
            np.empty(0, object),
            np.empty(0, np.uint8),
            np.empty(0, np.uint8),
            np.empty(0, np.uint32),
            np.empty(0, np.int64),
            np.empty(0, np.int16),
            np.empty((0, 0), np.int16),
            [notice._replace(row=0) for notice in notices],
        )

    @classmethod
    def join(cls, batches: Sequence[Votes]) -> Votes:
        if len(batches) < 2:
            return batches[0] if batches else cls.of_notices([])
        width = max(batch.points.shape[1] for batch in batches)
        return cls(
            **{name: np.concatenate([getattr(batch, name) for batch in batches]) for name in _FLAT},
            points=np.concatenate([widen(batch.points, width) for batch in batches]),
            notices=[
                notice._replace(row=start + notice.row)
                for batch, start in zip(batches, accumulate(map(len, batches), initial=0), strict=False)
                for notice in batch.notices
            ],
        )

    def __getitem__(self, rows: slice | NDArray) -> Self:
        """These rows, without the notices."""
        return type(self)(**{name: getattr(self, name)[rows] for name in (*_FLAT, "points")})

    def __len__(self) -> int:
        return len(self.users)


_FLAT = "users", "ids", "kinds", "categories", "fingerprints", "times", "weights"
