"""The one vocabulary of fields, for tables, JSON, data frames and Python records.

A name matches in any letter case and without its punctuation, and a dot in it may also be a level of
nesting. So `user.id_str` finds the columns `user_id_str` and `UserIdStr`, and `id_str` inside `user`.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import repeat
from typing import Any

# Each field's names, best first.
NAMES = {
    "text": """extended_tweet.full_text note_tweet.text note_post.text full_text text tweet_text tweet_content
        raw_content tweet content rendered_content sentence sent body النص التغريدة""",
    "user": """user user.id_str user.id author.id from_user_id_str from_user_id author screen_name username
        user.screen_name user.username author.username from_user handle المستخدم""",
    "id": "tweet_id_str tweet_id id_str id status_id post_id",
    "name": """screen_name user.screen_name user.username author.username username from_user handle
        name""",
    "time": "created_at tweet_created_at timestamp_ms timestamp datetime date time",
    "retweet": "retweet is_retweet",
    "features": "features",
    "label": """province_label province country_label label_country_of_user country dialect label region
        اللهجة""",
    # A retweet's own text is cut short, so it takes the original's.
    "original_text": """retweeted_status.extended_tweet.full_text retweeted_status.note_tweet.text
        retweeted_status.full_text retweeted_status.text retweeted_tweet.raw_content retweeted_tweet.content
        retweeted_tweet.text retweet.full_text retweet.text""",
    "original_id": """retweeted_status.id_str retweeted_status.id retweeted_status retweeted_tweet.id
        retweet.id referenced_tweets_retweeted_id""",
    # An edited tweet counts once, under the id of its first version.
    "first_id": """edit_history_tweet_ids.0 edit_history_post_ids.0 edit_history.initial_tweet_id
        edit_info.edit.initialTweetId""",
    "location": "user.location author.location location",
    "geotag": "place.country_code geo.country_code country_code",
}

Column = Sequence[Any]
Found = dict[str, list[tuple[int, Column]]]  # By field, the columns that hold it, with their names' ranks.

_NOTHING: dict[str, Any] = {}


@dataclass(slots=True)
class Node:
    """What a key means: the fields that its value is, with ranks, and the meanings of the keys inside it."""

    ranks: dict[str, int] = field(default_factory=dict)
    inside: dict[str, Node] = field(default_factory=dict)

    def add(self, steps: list[str], name: str, rank: int) -> None:
        if not steps:
            self.ranks.setdefault(name, rank)
        for taken in range(1, len(steps) + 1):
            self.inside.setdefault(plain("".join(steps[:taken])), Node()).add(steps[taken:], name, rank)


@lru_cache(maxsize=4096)
def _plain(name: str) -> str:
    # `_id` is MongoDB's and Elasticsearch's own.
    return name if name == "_id" else re.sub(r"^\W*#\d+|(?<=features) ale,.*|[\W_]", "", name.casefold())


def plain(name: str) -> str:
    """`#2 Tweet ID`, `#2_tweetid` and `tweet_id` are one name."""
    return _plain(name[:200])


VOCABULARY = Node()
for _field, _names in NAMES.items():
    for _rank, _name in enumerate(_names.split()):
        VOCABULARY.add(_name.split("."), _field, _rank)


def ranks_of(name: str) -> dict[str, int]:
    """The fields that a column of this name holds."""
    node = VOCABULARY.inside.get(plain(name))
    return node.ranks if node else _NOTHING


def find(keys: Iterable[tuple[str, Any]], column: Callable[[Any, Node], Column]) -> Found:
    """The fields among some columns. Each comes as its name, and the key by which `column` gives it."""
    found: Found = defaultdict(list)
    _find(VOCABULARY, keys, column, found)
    for columns in found.values():
        columns.sort(key=lambda ranked: ranked[0])
    return found


def in_records(
    records: list[dict], keys: set[Any]
) -> tuple[Iterable[tuple[str, Any]], Callable[..., Column]]:
    """The arguments of `find` for objects that have these keys. Of two spellings, lower case is first."""
    names = sorted((key for key in keys if type(key) is str), reverse=True)
    return zip(names, names, strict=True), lambda key, _: list(map(dict.get, records, repeat(key)))


def _find(at: Node, keys: Iterable[tuple[str, Any]], column: Callable[..., Column], found: Found) -> None:
    for name, key in keys:
        if not (node := at.inside.get(plain(name))):
            continue
        values = column(key, node)
        types = set(map(type, values)) if node.inside else ()
        if "0" in node.inside and list in types:
            firsts = [value[0] if type(value) is list and value else None for value in values]
            _find(node, [("0", firsts)], lambda key, _: key, found)
        if dict in types:
            whole = len(types) == 1
            inner = values if whole else [value if type(value) is dict else _NOTHING for value in values]
            _find(node, *in_records(inner, set().union(*inner)), found)  # type: ignore[arg-type]
            if not node.ranks or {dict, type(None)}.issuperset(types):
                continue
            values = [None if type(value) is dict else value for value in values]
        for held, rank in node.ranks.items():
            found[held].append((rank, values))


def dig(value: Any, path: str) -> Any:
    """The value at an exact dotted path such as `posts.0.body`, or None."""
    if type(value) is dict and path in value:
        return value[path]
    for key in path.split("."):
        if type(value) is dict:
            value = value.get(key)
        elif type(value) is list and key.isdecimal() and int(key[:18]) < len(value):
            value = value[int(key[:18])]
        else:
            return None
    return value
