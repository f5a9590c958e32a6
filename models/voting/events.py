"""Tallies as users read them: label events and user records."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, TypedDict

import numpy as np
from numpy.typing import NDArray

from ..places import place_of
from .rules import Rule
from .tally import LABEL, NO_LABEL, POINTS, PREVIOUS, SEQ, TWEETS, WEIGHT, Count, Round, Tallies, leader

_TOP = 5


class Event(TypedDict):
    """A user's label was set or changed. `seq` counts that user's events from 1."""

    user: str
    label: str
    iso: str | None
    region: str | None
    confidence: float
    region_confidence: float | None
    previous: str | None
    tweets: int
    seq: int
    tweet_id: str | None
    model: str


class UserRecord(TypedDict):
    """Where a user stands. While `label` is None, the other fields describe `leading`."""

    user: str
    label: str | None
    leading: str | None
    confidence: float | None
    region: str | None
    region_confidence: float | None
    tweets: int
    seq: int
    top: dict[str, float]


Change = tuple[str, Event | None]  # A user and their event; None says that the user was erased.


class _Names(NamedTuple):
    """By label index. Each list ends in None, which is what NO_LABEL picks."""

    labels: list
    isos: list
    regions: list
    same_region: NDArray[np.bool_]


@cache
def _names(labels: tuple[str, ...]) -> _Names:
    _, isos, regions = zip(*map(place_of, labels), strict=True)
    same_region = np.array([[one == other for other in regions] for one in regions])
    return _Names([*labels, None], [*isos, None], [*regions, None], same_region)


def _confidences(names: _Names, probabilities: NDArray, labels: NDArray) -> tuple[list, list]:
    own = probabilities[np.arange(len(labels)), labels]
    regional = (probabilities * names.same_region[labels]).sum(axis=1)
    return own.round(4).tolist(), regional.round(4).tolist()


def events(rule: Rule, users: Sequence[str], tallies: Tallies, ids: Sequence[str]) -> list[Change]:
    """The events that announce these tallies' labels; `ids` are the tweets that decided them."""
    rows, names, model = tallies.rows, _names(rule.card.labels), rule.card.name
    probabilities = rule.probabilities(rows[:, WEIGHT], rows[:, POINTS:])
    labels, isos, regions, _ = names
    columns = rows[:, [LABEL, PREVIOUS, TWEETS, SEQ]].T.tolist()
    return [
        (
            user,
            {
                "user": user,
                "label": labels[label],
                "iso": isos[label],
                "region": regions[label],
                "confidence": confidence,
                "region_confidence": regional if regions[label] else None,
                "previous": labels[previous],
                "tweets": tweets,
                "seq": seq,
                "tweet_id": tweet_id or None,
                "model": model,
            }
            if seq
            else None,
        )
        for user, tweet_id, label, previous, tweets, seq, confidence, regional in zip(
            users, ids, *columns, *_confidences(names, probabilities, rows[:, LABEL]), strict=True
        )
    ]


def changes(rule: Rule, batch: Round, count: Count) -> list[Change]:
    """The events and erasures that a round of votes caused, in order."""
    if not len(count.changed_by):
        return []
    users, ids = batch.votes.users[count.changed_by], batch.votes.ids[count.changed_by]
    return events(rule, users.tolist(), count.changes, ids.tolist())


def records(rule: Rule, users: Sequence[str], tallies: Tallies) -> list[UserRecord]:
    rows, names = tallies.rows, _names(rule.card.labels)
    probabilities = rule.probabilities(rows[:, WEIGHT], rows[:, POINTS:])
    shown = rows[:, LABEL].copy()
    for row in np.flatnonzero((shown == NO_LABEL) & (rows[:, WEIGHT] > 0)):
        shown[row] = leader(rows[row], rule.decision)[0]
    best = np.argsort(-probabilities, axis=1, kind="stable")[:, :_TOP]
    shares = np.take_along_axis(probabilities, best, axis=1).round(4)
    columns = *rows[:, [LABEL, TWEETS, SEQ]].T.tolist(), shown.tolist(), best.tolist(), shares.tolist()
    return [
        {
            "user": user,
            "label": names.labels[label],
            "leading": names.labels[front],
            "confidence": None if front == NO_LABEL else confidence,
            "region": names.regions[front],
            "region_confidence": regional if names.regions[front] else None,
            "tweets": tweets,
            "seq": seq,
            "top": {names.labels[at]: p for at, p in zip(top, ps, strict=True) if p and front != NO_LABEL},
        }
        for user, label, tweets, seq, front, top, ps, confidence, regional in zip(
            users, *columns, *_confidences(names, probabilities, shown), strict=True
        )
    ]
