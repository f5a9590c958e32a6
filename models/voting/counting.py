"""The loop that adds votes to tallies, and runs the rule after each."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..jit import in_place, inlined, kernel
from ..scores import Category
from ..tweets import Kind
from .decision import WEIGHT_PER_TWEET, Decision, decide, scratch_for
from .labels import NO_LABEL, UNDECIDED
from .repeats import recall, remember
from .tally import (
    CHANGED,
    COPIES,
    ERASED,
    GROUP,
    INHERITED,
    LABEL,
    NOT_ARABIC,
    POINTS,
    POINTS_PER_REST,
    PREVIOUS,
    REMEMBERED,
    RETWEET_VOTES,
    RETWEET_WEIGHT,
    RETWEETS,
    ROOM,
    SEEN,
    SEQ,
    STANDARD,
    START,
    TIME,
    TOO_LITTLE,
    TWEETS,
    VOTED,
    WEIGHT,
    Tallies,
)

COUNTED, ANNOUNCED, REPEAT, REFUSED = range(4)  # What became of a vote.

State = tuple[Tallies, NDArray[np.int64], NDArray[np.int64]]  # The tallies, the heap and the floors of seq.


class Batch(NamedTuple):
    """Votes as the kernel takes them."""

    rows: NDArray[np.int64]  # Of their users' tallies.
    entries: NDArray[np.int64]  # As in repeats.py.
    kinds: NDArray[np.uint8]
    categories: NDArray[np.uint8]
    times: NDArray[np.int64]
    seen: NDArray[np.int64]
    weights: NDArray[np.int16]
    points: NDArray[np.int16]


class Results(NamedTuple):
    """What the kernel fills in."""

    outcomes: NDArray[np.uint8]  # [vote]
    copies: NDArray[np.bool_]  # [vote] Whether its text had been counted.
    announced: Tallies  # The tally just after each vote that changed a label.
    growth: NDArray[np.int64]  # [group, code] The change in the number of users.
    tweets: NDArray[np.int64]  # [group] How many were counted.


@inlined
def _note(tally: NDArray[np.int64], category: int, weight: int) -> None:
    if category == Category.STANDARD.value:
        tally[STANDARD] += 1
    elif category >= Category.OTHER_LANGUAGE.value:
        tally[NOT_ARABIC] += 1
    elif not weight:
        tally[TOO_LITTLE] += 1


@inlined
def _add(tally: NDArray[np.int64], is_retweet: bool, weight: int, points: NDArray[np.int16]) -> None:
    for column in range(len(points)):
        tally[POINTS + column] += points[column]
    tally[WEIGHT] += weight
    tally[VOTED] += 1
    tally[RETWEET_VOTES] += is_retweet


@inlined
def _add_rest(tally: NDArray[np.int64], is_retweet: bool, weight: int, points: NDArray[np.int16]) -> None:
    full = RETWEET_WEIGHT if is_retweet else WEIGHT_PER_TWEET
    factor = (max(full - weight, 0) / weight if weight else 1.0) / POINTS_PER_REST
    for column in range(len(points)):
        tally[POINTS + len(points) + column] += np.int64(np.rint(points[column] * factor))


@inlined
def grow(growth: NDArray[np.int64], tally: NDArray[np.int64], users: int) -> None:
    """A user whose label was withdrawn counts with those who never had one."""
    growth[tally[GROUP], NO_LABEL if tally[LABEL] == UNDECIDED else tally[LABEL]] += users


@in_place
def relabel(tally: NDArray[np.int64], label: int, time: int, seq_floors: NDArray, growth: NDArray) -> bool:
    """Give the tally the label that was decided, and say whether that is news."""
    tally[INHERITED], tally[CHANGED] = 0, 1
    if label == tally[LABEL]:
        return False
    tally[SEQ] = 1 + max(tally[SEQ], seq_floors[tally[GROUP]] if tally[LABEL] == NO_LABEL else 0)
    grow(growth, tally, -1)
    tally[PREVIOUS], tally[LABEL], tally[TIME] = tally[LABEL], label, time
    grow(growth, tally, 1)
    return True


@kernel
def count(state: State, decision: Decision, batch: Batch, start: int, end: int, results: Results) -> int:
    """Count the votes from `start` to `end`. Returns how many rows of `results.announced` it has filled."""
    return _count(state, decision, batch, range(start, end), results, scratch_for(decision))


@in_place
def _count(
    state: State, decision: Decision, batch: Batch, votes: range, results: Results, scratch: NDArray
) -> int:
    tallies, heap, seq_floors = state
    announced = 0
    for vote in votes:
        tally, entry = tallies[batch.rows[vote]], batch.entries[vote]
        block = heap[tally[START] : tally[START] + tally[ROOM]]
        is_repeat, is_copy = recall(block, tally[REMEMBERED], entry)
        if tally[ERASED] or is_repeat:
            results.outcomes[vote] = REFUSED if tally[ERASED] else REPEAT
            continue
        if entry:
            remember(block, tally[REMEMBERED], entry)
            tally[REMEMBERED] += 1
        results.growth[tally[GROUP], NO_LABEL] += tally[TWEETS] == 0
        results.tweets[tally[GROUP]] += 1
        is_retweet, weight = batch.kinds[vote] == Kind.RETWEET.value, batch.weights[vote]
        tally[TWEETS] += 1
        tally[RETWEETS] += is_retweet
        tally[COPIES] += is_copy
        tally[SEEN], results.copies[vote] = max(tally[SEEN], batch.seen[vote]), is_copy
        if not is_copy:
            if not is_retweet:
                _note(tally, batch.categories[vote], weight)
            if weight:
                _add(tally, is_retweet, weight, batch.points[vote])
            if decision.by_evidence:
                _add_rest(tally, is_retweet, weight, batch.points[vote])
        if relabel(tally, decide(tally, decision, scratch), batch.times[vote], seq_floors, results.growth):
            results.outcomes[vote] = ANNOUNCED
            for field in range(len(tally)):
                results.announced[announced, field] = tally[field]
            announced += 1
    return announced
