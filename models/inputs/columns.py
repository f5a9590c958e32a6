"""The checks and limits that tweets pass, whether they come from a message or from a table."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import compress, repeat
from typing import Any

from ..tweets import Kind, Tweets
from .fields import Column, Found
from .labels import gold
from .options import Wanted
from .profiles import profile
from .times import seconds

MAX_MESSAGE_BYTES = 4 * 2**20
MAX_TWEETS = 1_000  # In one message.
MAX_TEXT = 100_000
MAX_ID = 256
FEATURES = 26

_ROUNDED = re.compile(r"\d([.,]\d+[eE]\+?|[eE]\+)\d+|\d{16,}\.0")
_WHOLE = re.compile(r"(\d{1,15})\.0")
_PRINTED = re.compile(r"""\{["']|\w+\(\w+=""")
_RETWEET = re.compile(r"RT @\w+ ?:")
_TYPES = {bool: "a boolean", int: "a number", float: "a number", str: "a string", list: "a list"}


@dataclass(frozen=True, slots=True)
class Reject:
    position: int
    reason: str  # One of REASONS.
    detail: str  # A sentence for a person. It never quotes the message.


REASONS = (
    *("invalid_json", "invalid_utf8", "schema_registry", "too_large", "too_deep", "not_a_tweet"),
    *("missing_user", "missing_text", "wrong_type", "inexact_id", "too_long"),
)


class UnusableError(Exception):
    """Raised with the reason and the detail of a `Reject`."""


@dataclass(slots=True)
class Parsed:
    tweets: Tweets
    rejects: list[Reject]  # In order, at most one for each message.
    controls: int = 0  # Messages that are neither tweets, notices nor faults, such as keep-alives.

    def without(self, rejects: Sequence[Reject]) -> Parsed:
        """With these rejects too, and without the rows at their positions."""
        if not rejects:
            return self
        gone = {reject.position: reject for reject in [*self.rejects, *rejects]}
        tweets = self.tweets.keep([row for row, at in enumerate(self.tweets.positions) if at not in gone])
        return Parsed(tweets, [gone[position] for position in sorted(gone)], self.controls)


def checked(
    found: Found, given: Mapping[str, Column], positions: Sequence[int], wanted: Wanted, own: Column = ()
) -> Parsed:
    """The rows that can be used, and a reject for each of the others. What is `given` beats what was found.

    A look at a whole column usually shows that all is well; only otherwise are its values taken one by one.
    """
    faults: dict[int, tuple[str, str]] = {}
    count = len(positions)

    def best(*fields: str) -> Column | None:
        """Each row's first value among the columns of these fields. The last field names the result."""
        columns = [column for field in fields for _, column in found.get(field, ())]
        values = reduce(_or_else if len(fields) > 1 else _unless_none, columns) if columns else None
        exact = given.get(fields[-1])
        return _unless_none(exact, values) if exact and values else exact or values

    def each(column: Column, check: Callable[[Any, str], Any], field: str) -> list:
        values = []
        for row, value in enumerate(column):
            try:
                values.append(check(value, field))
            except UnusableError as error:
                faults.setdefault(row, error.args)
                values.append("")
        return values

    def identifiers(column: Column | None, field: str) -> Sequence[str]:
        if not column:
            return [""] * count
        return _plain_identifiers(column) or each(column, identifier, field)

    texts = best("original_text", "text") or [None] * count
    if set(map(type, texts)) != {str} or max(map(len, texts)) > MAX_TEXT:
        texts = each(texts, _text, "text")
    texts = [_unescape(text) if "&" in text else text for text in texts]
    users = identifiers(written := best("user"), "user")
    if wanted.user and not all(users):
        each(users, present, "user")
    ids = identifiers(best("first_id", "id"), "id")
    names = users if (handles := best("name")) is written else identifiers(handles, "name")
    flags, features, times = best("retweet"), best("features"), best("time")
    if flags and not set(map(type, flags)) <= {bool, type(None)}:
        flags = each(flags, _flag, "retweet")
    if features and features.count(None) < count:
        features = each(features, _probabilities, "features")
    kinds = _kinds(texts, flags or (), best("original_text") or (), best("original_id") or ())
    if wanted.labels == "profile":
        places = given.get("label") or best("location"), best("geotag")
        labels = list(map(profile, *(column or [None] * count for column in places), strict=True))
    else:
        columns = [given["label"]] if "label" in given else [column for _, column in found.get("label", ())]
        labels = gold(columns, wanted.spellings) if wanted.labels and columns else [""] * count
    times = seconds(times) if times else [0] * count
    tweets = Tweets(
        texts, users, ids, names, kinds, features or [None] * count, labels, positions, times, own
    )
    if faults:
        tweets = tweets.take(row for row in range(count) if row not in faults)
    return Parsed(tweets, [Reject(positions[row], *fault) for row, fault in sorted(faults.items())])


def _unless_none(values: Column, others: Column) -> Column:
    if all(values):
        return values
    return [other if value is None else value for value, other in zip(values, others, strict=True)]


def _or_else(values: Column, others: Column) -> Column:
    """An empty string gives way too, but not to None."""
    if all(values):
        return values
    return [value or (value if other is None else other) for value, other in zip(values, others, strict=True)]


def _wrong_type(value: Any, field: str, wanted: str) -> UnusableError:
    return UnusableError(
        "wrong_type", f"The {field} is {_TYPES.get(type(value), 'an object')}. Give {wanted}."
    )


def _text(value: Any, field: str) -> str:
    if value is None:
        raise UnusableError("missing_text", "There is no text. Put it in `text`, or set --text-path.")
    if type(value) is not str:
        raise _wrong_type(value, field, "a string")
    if len(value) > MAX_TEXT and len(_unescape(value)) > MAX_TEXT:
        raise UnusableError("too_long", f"The text has more than {MAX_TEXT:,} characters. Shorten it.")
    return value


def _unescape(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _plain_identifiers(column: Column) -> Sequence[str] | None:
    try:
        joined = "".join(column)
    except TypeError:
        return list(map(str, column)) if set(map(type, column)) == {int} else None
    return None if any(mark in joined for mark in ".,+{") or max(map(len, column)) > MAX_ID else column


def identifier(value: Any, field: str) -> str:
    if type(value) is int:
        return str(value)
    if value is None or (field == "name" and type(value) is not str):
        return ""
    if type(value) in (float, str) and (whole := _WHOLE.fullmatch(str(value))):
        return whole[1]  # pandas makes floats of a column of integers that has a gap.
    if type(value) is float or (type(value) is str and _ROUNDED.fullmatch(value)):
        raise UnusableError(
            "inexact_id",
            f"The {field} is a floating-point number, so it may have lost digits. "
            "Write ids as strings, or format them as text in a spreadsheet.",
        )
    if type(value) is not str:
        raise _wrong_type(value, field, "a string or an integer")
    if field == "user" and _PRINTED.match(value):
        raise UnusableError(
            "wrong_type", "The user is a printed object, not an id. Give the user's id alone."
        )
    if len(value) > MAX_ID:
        raise UnusableError("too_long", f"The {field} has more than {MAX_ID} characters. Shorten it.")
    return value


def present(user: str, field: str) -> None:
    if not user:
        raise UnusableError(
            "missing_user",
            f"There is no {field}. Put one in `user` or set --user-path; of API v2, ask for `author_id`.",
        )


def _flag(value: Any, field: str) -> bool:
    if value in (None, False, True):
        return bool(value)
    raise _wrong_type(value, f"{field} flag", "true or false")


def _probabilities(value: Any, field: str) -> list[float] | None:
    if value is None:
        return None
    numbers = type(value) is list and len(value) == FEATURES and set(map(type, value)) <= {float, int}
    if numbers and min(value) >= 0 and max(value) <= 1:
        return value
    raise UnusableError(
        "wrong_type", f"The {field} are not MADAR's {FEATURES} probabilities. Leave them out."
    )


def _kinds(texts: Sequence[str], *marks: Column) -> list[int]:
    """A row is a retweet where one of the marks is true."""
    kinds, rows = [0] * len(texts), range(len(texts))
    for column in marks:
        for row in compress(rows, column):
            kinds[row] = Kind.RETWEET
    for row in compress(rows, map(str.startswith, texts, repeat(("RT @", "<")))):
        if texts[row] == "<UNAVAILABLE>":
            kinds[row] = Kind.UNAVAILABLE
        elif _RETWEET.match(texts[row]):
            kinds[row] = Kind.RETWEET
    return kinds
