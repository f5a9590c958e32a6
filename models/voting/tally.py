"""A user's tally: a row of integers, so that no outcome depends on where batches are cut."""

import numpy as np
from numpy.typing import NDArray

from ..errors import LahjatError

# These fields are stored, in this order.
TWEETS = 0  # Distinct tweets. A row without any holds no user.
WEIGHT = 1  # Of all votes.
SEQ = 2  # Of the user's last event.
LABEL = 3  # A code of labels.py.
PREVIOUS = 4
SEEN = 5  # When the last tweet arrived, in Unix seconds.
TIME = 6  # When the tweet that decided the label was written.
VOTED = 7
RETWEETS = 8
RETWEET_VOTES = 9
COPIES = 10  # Tweets that were set aside because the user had written the same text before.
STANDARD = 11  # This and the next two count the user's own tweets, without copies.
TOO_LITTLE = 12
NOT_ARABIC = 13
REMEMBERED = 14  # How many tweets repeats.py has been given.
STORED_FIELDS = 15

INHERITED = 15  # 1 while the label is one that format 1's rule gave.
ERASED = 16  # 1 while the user's tweets are refused.
CHANGED = 17  # 1 if the stored tally is out of date.
START = 18  # Where the user's block of remembered tweets is.
ROOM = 19  # Its length.
USED = 20  # The number of the last batch that had the user.
GROUP = 21  # Such as the user's partition.

# Two runs follow, each with a number for every column. The points decide the label. The rests are what the
# Arabic tweets would have added to them at full weight, which only helps to guess at `leading`.
POINTS = 22
POINTS_PER_REST = 8  # Rests are coarse, so that most take one byte.
RETWEET_WEIGHT = 4  # Under rule evidence, a retweet's full weight.

Tallies = NDArray[np.int64]  # [user, field]


class UnknownLabels(LahjatError):
    def __init__(self) -> None:
        super().__init__("There are votes for labels that a newer model has added. Start again with it.")


def blank_tallies(users: int, columns: int) -> Tallies:
    return np.zeros((users, POINTS + 2 * columns), np.int64)


def points_and_rests(tallies: Tallies) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Views, each [user, column]."""
    middle = (POINTS + tallies.shape[1]) // 2
    return tallies[:, POINTS:middle], tallies[:, middle:]


def guesses(tallies: Tallies) -> NDArray[np.int64]:
    """[user, column] The points as they would be if every Arabic tweet had its full weight."""
    points, rests = points_and_rests(tallies)
    return points + POINTS_PER_REST * rests


def widen(points: NDArray, width: int) -> NDArray:
    """Points for labels that were added later. These start last, so they gain nothing from having none."""
    if points.shape[1] == width:
        return points
    if points.shape[1] > width:
        raise UnknownLabels
    least = points.min(axis=1, keepdims=True, initial=0)
    return np.hstack([points, least.repeat(width - points.shape[1], axis=1)])
