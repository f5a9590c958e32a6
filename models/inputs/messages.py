"""The one parser of JSON messages, for the topic and for files, and its inverse."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from itertools import repeat
from typing import Any

import orjson

from ..outputs.json_values import dump_each
from ..tweets import Kind, Notice, Tweets
from .columns import FEATURES, MAX_MESSAGE_BYTES, MAX_TWEETS, UnusableError, checked
from .columns import Parsed as Parsed
from .columns import Reject as Reject
from .decoding import V1, V2, decode, own_columns, skimmer, too_deep
from .fields import dig, find, in_records, ranks_of
from .options import FieldPaths, Wanted
from .platforms import GIVEN, Message, x_v2
from .shapes import MARKS, items

_STREAM = Wanted()


def parse_messages(values: Sequence[bytes | None], paths: FieldPaths, wanted: Wanted = _STREAM) -> Parsed:
    """Sort messages into tweets, notices, rejects and controls. No message can make this raise.

    Positions are indexes into `values`.
    """
    given = paths.given()
    if not (given or wanted.own) and (columns := own_columns(values)):
        return checked(columns, {}, list(range(len(values))), wanted)
    tweets, odd, keys = _quickly(values, given, wanted)
    positions, notices, rejects, controls = list(range(len(values))), [], [], 0
    if odd:
        quick, tweets, positions, done = tweets, [], [], 0
        for position in odd:
            tweets += quick[done:position]
            positions += range(done, position)
            done = position + 1
            try:
                found = _carefully(values[position], quick[position], given, wanted)
            except (UnusableError, RecursionError) as error:
                fault = error if isinstance(error, UnusableError) else too_deep()
                rejects.append(Reject(position, *fault.args))
                continue
            controls += not found
            for item in found:
                if type(item) is Notice:
                    notices.append(item._replace(position=position))
                else:
                    tweets.append(item)
                    positions.append(position)
                    keys.update(item)
        tweets += quick[done:]
        positions += range(done, len(values))
    parsed = _checked(tweets, keys, positions, wanted)
    if notices:
        parsed.tweets.notices = [
            n._replace(row=bisect_left(parsed.tweets.positions, n.position)) for n in notices
        ]
    firsts = {reject.position: reject for reject in reversed(rejects + parsed.rejects)}
    return Parsed(parsed.tweets, [firsts[position] for position in sorted(firsts)], controls)


def _quickly(
    values: Sequence[Any], paths: dict[str, str], wanted: Wanted
) -> tuple[list[Any], Sequence[int], set[Any]]:
    """The batch decoded with little Python for each message, the positions that need more, and the keys.

    Full-size messages of X are only skimmed. One that does not fit the batch's first few is None.
    """
    if paths or max(map(len, filter(None, values)), default=0) > MAX_MESSAGE_BYTES:
        return [None] * len(values), range(len(values)), set()
    typical = max(filter(None, values[:16]), key=len, default=b"")
    shape = V2 if typical.startswith(b'{"data"') else V1 if b'"id_str"' in typical else None
    shape = None if wanted.own or wanted.labels == "profile" else shape
    skim = skimmer(shape, bool(wanted.labels)) if shape else orjson.loads
    loads = (lambda value: _unwrapped(skim(value), wanted)) if shape is V2 else skim
    decoded: list[Any] = []
    rest = iter(values)
    while len(decoded) < len(values):
        try:
            decoded.extend(map(loads, rest))
        except ValueError, TypeError, RecursionError:
            decoded.append(None)
    if shape is V1:
        decoded = [one if one and ("text" in one or "full_text" in one) else None for one in decoded]
    whole = set(map(type, decoded)) == {dict}
    keys = set().union(*(decoded if whole else (one for one in decoded if type(one) is dict)))
    marks = frozenset() if shape else MARKS & keys
    if whole and not marks:
        return decoded, (), keys
    return (
        decoded,
        [at for at, one in enumerate(decoded) if type(one) is not dict or not marks.isdisjoint(one)],
        keys,
    )


def _unwrapped(response: Message, wanted: Wanted) -> Message:
    found = x_v2(response["data"], response.get("includes"))
    return (_labelled(response, found) if wanted.labels else found)[0]


def _carefully(value: bytes | None, decoded: Any, paths: dict[str, str], wanted: Wanted) -> Sequence[Any]:
    if value and len(value) > MAX_MESSAGE_BYTES and wanted.limits:
        raise UnusableError("too_large", f"The message has more than {MAX_MESSAGE_BYTES:,} bytes. Split it.")
    message = decode(value) if value and decoded is None else decoded
    found = _by_paths(message, paths) if paths else items(message)
    if len(found) > MAX_TWEETS and wanted.limits:
        raise UnusableError("too_large", f"The message holds more than {MAX_TWEETS:,} tweets. Split it.")
    return _labelled(message, found) if wanted.labels and type(message) is dict else found


def _checked(tweets: list[Message], keys: set[Any], positions: list[int], wanted: Wanted) -> Parsed:
    given = {}
    if GIVEN in keys:
        settled: list[Message] = list(map(dict.pop, tweets, repeat(GIVEN), repeat({})))
        given = {field: list(map(dict.get, settled, repeat(field))) for field in set().union(*settled)}
    return checked(find(*in_records(tweets, keys)), given, positions, wanted, tweets if wanted.own else ())


def _labelled(message: Message, found: Sequence[Any]) -> Sequence[Any]:
    """A gold label may stand on a tweet's wrapper."""
    if found and found[0] is not message:
        labels = {key: value for key, value in message.items() if key and "label" in ranks_of(key)}
        return [labels | one if type(one) is dict else one for one in found] if labels else found
    return found


def _by_paths(message: Any, paths: dict[str, str]) -> Sequence[Any]:
    """Like `items`, but what is at the paths wins, in the message or else in each of its tweets."""

    def at_paths(value: Any) -> Message:
        return {field: one for field, path in paths.items() if (one := dig(value, path)) is not None}

    outer = at_paths(dig(message, "payload")) | at_paths(message)
    has_text = type(outer.get("text")) is str
    try:
        found = items(message)
    except UnusableError:
        if not has_text:
            raise
        found = ()
    if has_text and len(found) != 1:
        found = [one for one in found if type(one) is Notice] or [message if type(message) is dict else {}]
    for tweet in found:
        if type(tweet) is dict and (given := at_paths(tweet) | outer):
            # In JSON of someone's own, lahjat's optional fields may mean something else.
            if type(tweet.get("retweet")) not in (bool, dict):
                tweet.pop("retweet", None)
            if type(tweet.get("features")) is not list or len(tweet["features"]) != FEATURES:
                tweet.pop("features", None)
            taken = (
                {"id": ""}
                if "user" in given and "id" in ranks_of(paths["user"].split("payload.")[-1])
                else {}
            )
            tweet[GIVEN] = tweet.get(GIVEN, {}) | taken | given
    return found


def tweet_messages(tweets: Tweets) -> list[bytes]:
    """A message for each row and notice, in order. `parse_messages` gives them back, less gold labels."""
    columns = (
        tweets.ids,
        tweets.users,
        tweets.texts,
        tweets.names,
        tweets.kinds,
        tweets.features,
        tweets.times,
    )
    return dump_each(
        _with_notices(list(map(_message, *columns, strict=True)), tweets.notices, _notice_message)
    )


def message_keys(tweets: Tweets) -> list[str]:
    """The user of each of `tweet_messages`."""
    return _with_notices(list(tweets.users), tweets.notices, lambda notice: notice.user)


def _with_notices(rows: list[Any], notices: Sequence[Notice], form: Callable[[Notice], Any]) -> list[Any]:
    for notice in reversed(notices):
        rows.insert(notice.row, form(notice))
    return rows


def _notice_message(notice: Notice) -> Message:
    event: Message = {"user": {"id": notice.user}}
    if notice.time:
        event["event_at"] = datetime.fromtimestamp(notice.time / 1000, UTC).isoformat(timespec="microseconds")
    return {"data": {f"user_{'un' * notice.lifts}{notice.cause}": event}}


def _message(id_: str, user: str, text: str, name: str, kind: int, features: Any, time: int) -> Message:
    message: Message = {"id": id_, "user": user} if id_ else {"user": user}
    message["text"] = text.replace("&", "&amp;") if "&" in text else text
    if name:
        message["name"] = name
    if kind and kind == Kind.RETWEET:
        message["retweet"] = True
    if features is not None:
        message["features"] = features
    if time:
        message["time"] = time
    return message
