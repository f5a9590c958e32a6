"""Each producer's message, rewritten in lahjat's own shape. `columns` checks the values afterwards.

A retweet keeps the user who retweeted, and takes the original's text, since its own is cut short.
"""

from collections.abc import Callable, Collection, Sequence
from itertools import repeat
from typing import Annotated, Any, TypedDict

from msgspec import Meta

from ..tweets import Kind
from .columns import FEATURES, MAX_TWEETS, UnusableError
from .options import FieldPaths

Message = dict[str, Any]
Translate = Callable[[Any], Sequence[Message]]

# Stream notices of API v1.1, and compliance events of v2.
_NOTICES = frozenset(
    {"delete", "limit", "scrub_geo", "status_withheld", "user_withheld", "disconnect", "warning"}
    | {"withheld", "drop", "undrop", "tweet_edit", "user_profile_modification", "user_undelete"}
    | {"user_protect", "user_unprotect", "user_suspend", "user_unsuspend"}
)
_LONG_TEXTS = ("extended_tweet", "full_text"), ("note_tweet", "text"), ("note_post", "text")


def translate(message: Any) -> Sequence[Message]:
    """The tweets in a decoded message. A control message has none."""
    if type(message) is not dict:
        if message is None:
            return ()
        raise UnusableError(
            "not_a_tweet", "The message is not a JSON object. Send one object for each tweet."
        )
    if "user" in message:
        return (_with_user_object(message) if type(message["user"]) is dict else message,)
    if "author_id" in message or type(message.get("author")) is dict:
        return (_v2_tweet(message, {}, {}),)
    if "Text" in message:
        return (_kafka_connect(message),)
    if "text" in message:
        return (message,)
    if "schema" in message and "payload" in message:
        return translate(message["payload"])
    if "data" in message:
        return _v2_response(message)
    if "user_delete" in message:
        user = _dig(message, "user_delete.user.id") or _first(message["user_delete"], "id_str", "id")
        return ({"user": user, "text": "", "retweet": Kind.ERASE},)
    if not _NOTICES.isdisjoint(message) or (message and message.keys() <= {"errors", "meta"}):
        return ()
    return (message,)


def in_own_shape(messages: list[Any]) -> bool:
    """Whether `translate` would leave them all as they are. Raises TypeError if one is not an object."""
    return set(map(type, map(dict.get, messages, repeat("user")))) <= {str, int}


def translator(paths: FieldPaths) -> Translate:
    """Like `translate`, but whatever is found at the given paths wins."""
    given = paths.given()

    def by_paths(message: Any) -> Sequence[Message]:
        found = {
            field: value
            for field, path in given.items()
            if (value := _dig(message, path)) is not None
            or (value := _dig(message, f"payload.{path}")) is not None
        }
        if not found:
            return translate(message)
        try:
            (known,) = translate(message)
        except (UnusableError, ValueError):
            return (found,)
        return (_meaningful(known, given.values()) | found,)

    return by_paths if given else translate


def _meaningful(message: Message, paths: Collection[str]) -> Message:
    """In JSON of someone's own, lahjat's optional fields may mean something else."""
    name, features = message.get("name"), message.get("features")
    return message | {
        "id": None if "id" in paths else message.get("id"),
        "name": name if type(name) is str else None,
        "retweet": message.get("retweet") is True,
        "features": features if type(features) is list and len(features) == FEATURES else None,
    }


def _dig(value: Any, path: str) -> Any:
    """The value at a dotted path such as `posts.0.body`, or None."""
    if type(value) is dict and path in value:
        return value[path]
    for key in path.split("."):
        if type(value) is dict:
            value = value.get(key)
        elif type(value) is list and key.isdecimal() and int(key) < len(value):
            value = value[int(key)]
        else:
            return None
    return value


def _first(value: Any, *keys: str) -> Any:
    """What an object holds under the first of these keys that it has. Anything else holds nothing."""
    if type(value) is dict:
        for key in keys:
            if (found := value.get(key)) is not None:
                return found
    return None


def _objects(value: Any) -> list[Message]:
    return [item for item in value if type(item) is dict] if type(value) is list else []


def _by_id(value: Any) -> dict[str, Message]:
    return {_key(item.get("id")): item for item in _objects(value)}


def _key(value: Any) -> str:
    return str(value) if type(value) in (str, int) else ""


# Any other integer is left to the full decoding, so that both judge it alike.
_Id = str | Annotated[int, Meta(ge=0, le=2**63 - 1)] | float | None


class _User(TypedDict, total=False):
    id: _Id
    id_str: _Id
    screen_name: _Id
    username: _Id


class _Extension(TypedDict, total=False):
    full_text: Any


class _Texts(TypedDict, total=False):
    id: _Id
    id_str: _Id
    extended_tweet: _Extension | None
    note_tweet: Any
    note_post: Any
    full_text: Any
    rawContent: Any
    content: Any
    text: Any


class _Marks(TypedDict, total=False):
    retweeted_status: _Texts | None
    retweetedTweet: _Texts | None
    is_retweet: Any


class WithUserObject(_Texts, _Marks):
    """All that `_with_user_object` reads, which is a small part of an API v1.1 object."""

    user: _User


def _text(tweet: Any) -> Any:
    for holder, key in _LONG_TEXTS if type(tweet) is dict else ():
        if holder in tweet and (text := _first(tweet[holder], key)):
            return text
    return _first(tweet, "full_text", "rawContent", "content", "text")


def _with_user_object(tweet: Message) -> Message:
    """API v1.1, snscrape and Eneco's connector."""
    original = _first(tweet, "retweeted_status", "retweetedTweet")
    shared = _text(original)
    return {
        "id": _first(tweet, "id_str", "id"),
        "user": _first(tweet["user"], "id_str", "id"),
        "name": _first(tweet["user"], "screen_name", "username"),
        "text": shared or _text(tweet),
        "retweet": bool(shared or _first(original, "id_str", "id")) or tweet.get("is_retweet"),
    }


def _kafka_connect(tweet: Message) -> Message:
    """jcustenborder's connector."""
    return {
        "id": tweet.get("Id"),
        "user": _dig(tweet, "User.Id"),
        "name": _dig(tweet, "User.ScreenName"),
        "text": tweet["Text"],
        "retweet": tweet.get("Retweet"),
    }


def _v2_response(response: Message) -> Sequence[Message]:
    data = response["data"]
    users = _by_id(_dig(response, "includes.users"))
    originals = _by_id(_first(response.get("includes"), "tweets", "posts"))
    tweets: list[Message] = []
    for item in data if type(data) is list else [data]:
        if type(item) is dict and ("text" in item or "author_id" in item):
            tweets.append(_v2_tweet(item, users, originals))
        else:
            tweets += translate(item)
        if len(tweets) > MAX_TWEETS:
            raise UnusableError("too_large", f"The message holds more than {MAX_TWEETS:,} tweets. Split it.")
    return tweets


def _v2_tweet(tweet: Message, users: dict[str, Message], originals: dict[str, Message]) -> Message:
    """twarc's flattened tweets hold the author and the original themselves."""
    references = _objects(_first(tweet, "referenced_tweets", "referenced_posts"))
    shared = next((item for item in references if item.get("type") in ("retweeted", "reposted")), None)
    user = tweet["author_id"] if "author_id" in tweet else _dig(tweet, "author.id")
    return {
        "id": tweet.get("id"),
        "user": user,
        "name": _dig(users.get(_key(user), tweet.get("author")), "username"),
        "text": (shared and _text(originals.get(_key(shared.get("id")), shared))) or _text(tweet),
        "retweet": shared is not None,
    }
