"""Real tweets, made into as many messages as a workload needs."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import orjson

from lahjat.models import Tweets, read_tweets

# The default model was trained on none of these, so it knows only as many of their words as of any tweets'.
_UNSEEN = "timelines/pan17-dev.tsv", "nadi2020/dev_labeled.tsv", "nadi2020/test_unlabeled.tsv"
_FIRST_ID, _FIRST_USER = 1_200_000_000_000_000_000, 3_000_000_000


@dataclass(frozen=True)
class Workload:
    name: str
    messages: int
    users: int
    keyed: bool = True
    full_size: bool = False  # API v1.1 objects, of about 5 KB each.
    hot_share: float = 0  # The share of the tweets that one user sends.


@dataclass(frozen=True)
class Corpus:
    data: Path

    @cached_property
    def texts(self) -> list[str]:
        """Distinct, in their files' order, so that neighbours are mostly by one author."""
        return list(dict.fromkeys(Tweets.join(read_tweets(self.data / name for name in _UNSEEN)).texts))

    def tweets(self, workload: Workload) -> Iterator[dict]:
        """Each user's tweets are consecutive texts, and users come in random order."""
        chance, texts = np.random.default_rng(0), self.texts
        rows = chance.permutation(workload.messages)
        users = rows * workload.users // workload.messages
        users[chance.random(workload.messages) < workload.hot_share] = 0
        for number, (row, user) in enumerate(zip(rows.tolist(), users.tolist(), strict=True)):
            yield {
                "id": str(_FIRST_ID + number),
                "user": str(_FIRST_USER + user),
                "text": texts[row % len(texts)],
            }

    def messages(self, workload: Workload) -> Iterator[tuple[str | None, bytes]]:
        """Keys and values."""
        originals = cycle(self._objects() if workload.full_size else [None])
        for tweet, original in zip(self.tweets(workload), originals, strict=False):
            if original:
                original["id_str"], original["user"]["id_str"] = tweet["id"], tweet["user"]
            yield tweet["user"] if workload.keyed else None, orjson.dumps(original or tweet)

    def _objects(self) -> list[dict]:
        with ZipFile(next((self.data / "twitter-v1").glob("*.zip"))) as archive:
            return [
                orjson.loads(line)
                for line in archive.read(archive.namelist()[0]).splitlines()
                if line.strip()
            ]
