"""Endless tweets made from timelines, and what they come to when nothing goes wrong."""

import asyncio
import random
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import orjson
from confluent_kafka import KafkaError, Producer

from lahjat.models import Event, LahjatError, Tagger, changes, load_model, read_tweets, tweets_from
from lahjat.streams import Settings

Tweet = dict[str, str]

_TICKS_A_SECOND = 20
_SPEAKERS = 100  # Users in the middle of a timeline at any time.
_RETURNING = 0.4  # Of the timelines, those given to an earlier user, whose label may then change.
_LOUD = 0.25  # Of the tweets, those from one user, whose last 128 ids cover too little to hide a repeat.
_WITHOUT_ID = 0.1
_REPUBLISHED = 0.03


@dataclass
class Expected:
    """The fault-free count."""

    tagger: Tagger = field(default_factory=lambda: Tagger(load_model()))
    events: dict[str, list[Event]] = field(default_factory=lambda: defaultdict(list))
    forgotten: set[str] = field(default_factory=set)
    sent: int = 0
    counted: int = 0

    def add(self, tweets: list[Tweet]) -> None:
        for batch in tweets_from(tweets):
            votes, outcome = self.tagger.add(batch)
            self.sent += len(batch)
            self.counted += len(batch) - outcome.repeats
            for user, event in changes(self.tagger.rule, votes, outcome):
                assert event
                self.events[user].append(event)

    def forget(self, users: Iterable[str]) -> None:
        for user in users:
            self.forgotten.add(user)
            self.tagger.tallies.pop(user, None)


def read_timelines(files: Sequence[Path]) -> list[list[str]]:
    texts = defaultdict(list)
    for batch in read_tweets(files, need=("user",)):
        for user, text in zip(batch.users, batch.texts, strict=True):
            if text.strip():
                texts[user].append(text)
    if not texts:
        raise LahjatError("The files hold no tweets with text.")
    return list(texts.values())


class Traffic:
    """Produced with librdkafka, whose idempotence puts each tweet on the topic once through any outage."""

    def __init__(self, settings: Settings, timelines: list[list[str]], seed: int) -> None:
        self.expected = Expected()
        self.undelivered: list[KafkaError] = []
        self.finished: list[str] = []  # Users between timelines.
        self._timelines, self._chance = timelines, random.Random(seed)
        self._topic = settings.topic("tweets")
        self._numbers = count(1)
        self._silenced: set[str] = set()
        self._producer = Producer(
            {
                "bootstrap.servers": settings.kafka,
                "enable.idempotence": True,
                "reconnect.backoff.max.ms": 500,
                "log_level": 0,
                "delivery.report.only.error": True,
                "on_delivery": lambda error, _: self.undelivered.append(error),
            }
        )

    async def flow(self, rate: int) -> None:
        stream = self._tweets()
        while True:
            tweets = [next(stream) for _ in range(max(1, rate // _TICKS_A_SECOND))]
            tweets = [tweet for tweet in tweets if tweet["user"] not in self._silenced]
            for tweet in tweets:
                self._producer.produce(self._topic, orjson.dumps(tweet), tweet["user"])
            self._producer.poll(0)
            self.expected.add(tweets)
            await asyncio.sleep(1 / _TICKS_A_SECOND)

    def silence(self, users: Iterable[str]) -> None:
        """Nothing more will come from these."""
        self._silenced.update(users)

    async def flush(self) -> None:
        while await asyncio.to_thread(self._producer.flush, 1):
            pass

    def _tweets(self) -> Iterator[Tweet]:
        chance, speakers = self._chance, [self._speaker() for _ in range(_SPEAKERS)]
        recent: deque[Tweet] = deque(maxlen=1000)  # The loud user's oldest are beyond the id window.
        loud = "loud"
        while True:
            if recent and chance.random() < _REPUBLISHED:
                yield chance.choice(recent)
            user, text = next(chance.choice(speakers))
            if chance.random() < _LOUD:
                user = loud = f"loud{next(self._numbers)}" if loud in self._silenced else loud
            recent.append({"user": user, "text": text})
            if chance.random() >= _WITHOUT_ID:
                recent[-1]["id"] = str(next(self._numbers))
            yield recent[-1]

    def _speaker(self) -> Iterator[tuple[str, str]]:
        """One timeline after another, each under a new user or an earlier one."""
        chance, finished = self._chance, self.finished
        while True:
            returning = finished and chance.random() < _RETURNING
            user = finished.pop(chance.randrange(len(finished))) if returning else f"u{next(self._numbers)}"
            timeline = chance.choice(self._timelines)
            # Timelines of one length would end together, and their events would come in waves.
            for text in timeline[: chance.randint(1, 2 * len(timeline))]:
                yield user, text
            finished.append(user)
