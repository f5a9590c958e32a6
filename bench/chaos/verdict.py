"""What the deployment ended up with, against the fault-free count."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import aclosing
from dataclasses import dataclass
from typing import Self

import orjson

from lahjat.models import Event
from lahjat.models.voting.tally import SEEN
from lahjat.streams import Deployment, Status, read_status
from lahjat.streams.kafka.topics import ensure_topics

from .traffic import Expected

Histories = dict[str, list[Event | None]]  # By user and in order; None is an erasure.


@dataclass
class Outcome:
    status: Status
    tallies: dict[str, bytes]
    published: Histories  # All that is on the labels topic.
    followed: Histories  # What a subscriber got, who listened throughout.

    @classmethod
    async def read(cls, deployment: Deployment, followed: Histories) -> Self:
        kafka, topics = deployment.kafka, await ensure_topics(deployment.kafka, deployment.settings)
        outcome = cls(await read_status(deployment), {}, defaultdict(list), followed)
        for partition in range(topics.votes.partitions):
            cursor = None
            while cursor != 0:
                cursor, tallies = await deployment.store.scan(partition, cursor or 0)
                outcome.tallies |= tallies
        ends = dict(enumerate(await kafka.ends(topics.labels)))
        async with aclosing(kafka.read(topics.labels.name, dict.fromkeys(ends, 0), ends)) as fetches:
            async for runs in fetches:
                for record in (record for run in runs.values() for record in run.records):
                    outcome.published[record.key.decode()].append(record.value and orjson.loads(record.value))
        return outcome

    def problems(self, expected: Expected) -> Iterator[str]:
        culprits = defaultdict(list)
        for user in sorted({*expected.tagger.tallies, *expected.forgotten, *self.tallies, *self.published}):
            for problem in self._problems_of(user, expected):
                culprits[problem].append(user)
        for problem, users in culprits.items():
            yield f"{problem}, for {len(users)} users such as {', '.join(users[:3])}."
        for name, right in ("users", len(expected.tagger.tallies)), ("tweets", expected.counted):
            if (shown := getattr(self.status, name)) != right:
                yield f"The status shows {shown} {name}, not {right}."

    def _problems_of(self, user: str, expected: Expected) -> Iterator[str]:
        events, forgotten = expected.events.get(user, []), user in expected.forgotten
        published, followed = self.published.get(user, []), self.followed.get(user, [])
        if _timeless(self.tallies.get(user)) != _timeless(expected.tagger.tallies.get(user)):
            yield "The tally in Redis is wrong"
        if any(event not in published for event in events):
            yield "An event was never published"
        if not set(_gists(published)) <= {*_gists(events), *[None] * forgotten}:
            yield "Something was published that should not have been"
        if _gists(published[-1:]) != ([None] if forgotten else _gists(events[-1:])):
            yield "The last message on the labels topic is wrong"
        if forgotten and events:
            # A batch that is sent again can hold both an event and its erasure, and then both show again.
            right = followed[: len(events) + 1] == [*events, None] and followed[-1] is None
        else:
            right = followed == events
        if not right:
            yield "The subscriber did not get each event once and in order"

    def figures(self, expected: Expected) -> dict[str, int]:
        events = sum(map(len, expected.events.values()))
        return {
            "tweets_sent": expected.sent,
            "tweets_counted": self.status.tweets,
            "users": self.status.users,
            "users_forgotten": len(expected.forgotten),
            "events": events,
            "repeats_published": _count_events(self.published) - events,
            "repeats_followed_after_erasure": _count_events(self.followed) - events,
        }


def _timeless(tally: bytes | None) -> bytes | None:
    return tally and tally[: 4 * SEEN] + tally[4 * (SEEN + 1) :]


def _gists(events: Iterable[Event | None]) -> list[tuple[int, str] | None]:
    return [(event["seq"], event["label"]) if event else None for event in events]


def _count_events(histories: Histories) -> int:
    return sum(event is not None for history in histories.values() for event in history)
