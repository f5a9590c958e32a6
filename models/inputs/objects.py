"""Tweets that a Python program holds as dicts."""

import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import count, islice
from typing import Any

import orjson

from ..errors import LahjatError
from ..tweets import Tweets
from .messages import parse_messages
from .options import FieldPaths

_BATCH = 5000


def tweets_from(objects: Iterable[Mapping[str, Any]], paths: FieldPaths | None = None) -> Iterator[Tweets]:
    """Batches of tweets from objects in any shape that the tweets topic takes."""
    objects = iter([objects] if isinstance(objects, Mapping) else objects)
    for first in count(0, _BATCH):
        if not (values := list(map(_encode, islice(objects, _BATCH)))):
            return
        parsed = parse_messages(values, paths or FieldPaths())
        for reject in parsed.rejects:
            raise LahjatError(f"The tweet at index {first + reject.position}: {reject.detail}")
        yield parsed.tweets


def _encode(tweet: Mapping[str, Any]) -> bytes:
    try:
        return orjson.dumps(tweet, _plain, orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS)
    except TypeError:
        # orjson refuses half a surrogate pair, which the parser can mend.
        return json.dumps(tweet, default=_plain).encode()


def _plain(value: object) -> object:
    return dict(value) if isinstance(value, Mapping) else [type(value).__name__]
