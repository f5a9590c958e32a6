"""A message's bytes into JSON values."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain
from operator import attrgetter
from typing import Annotated, Any, Required, TypedDict

import msgspec
import orjson

from .columns import UnusableError
from .fields import NAMES, Found

_SMALL_BYTES = 2**16
# An escaped backslash, a whole surrogate pair, or (the group) half of one.
_SURROGATES = re.compile(rb"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f][0-9a-f]{2})", re.IGNORECASE)
# A string, or (the group) what Python's `json` writes for a missing number.
_NOT_NUMBERS = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|(NaN|-?Infinity)')
_SERVER_SENT = re.compile(rb"(?:(?::|event:)[^\n]*+\n?)*+(?:data:(.*))?\s*", re.DOTALL)

# All that is read of a full-size message. A key with `!` must be there, and one with `[]` holds a list.
_V1_TEXTS = "text", "full_text", "extended_tweet.full_text", "note_tweet.text"
_V2_TEXTS = "text", "note_tweet.text", "note_post.text"
V1 = (
    *("id_str!", "created_at!", "user!.id_str!", "user!.screen_name!", "is_retweet", *_V1_TEXTS),
    *(f"retweeted_status.{path}" for path in ("id_str!", *_V1_TEXTS)),
    "edit_history.initial_tweet_id",
)
V2 = (
    *(f"data!.{path}" for path in ("id!", "author_id!", "text!", "created_at", *_V2_TEXTS[1:])),
    *(f"data!.edit_history_{kind}_ids[]" for kind in ("tweet", "post")),
    *(f"data!.referenced_{kind}[].{path}" for kind in ("tweets", "posts") for path in ("type", "id", "text")),
    *(f"includes.{kind}[].{path}" for kind in ("tweets", "posts") for path in ("id", *_V2_TEXTS)),
    *("includes.users[].id", "includes.users[].username", "data!.author.username"),
)
_LABELS = tuple(spelled for name in NAMES["label"].split() for spelled in {name, name.title()})


_Id = str | Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]


class _Own(msgspec.Struct, gc=False, forbid_unknown_fields=True):
    text: str
    user: _Id | None = None
    id: _Id | None = None
    name: str | None = None
    retweet: bool | None = None
    features: list[float] | None = None
    time: _Id | None = None
    label: str | None = None


_decode_own = msgspec.json.Decoder(list[tuple[_Own]]).decode


def own_columns(values: Sequence[Any]) -> Found | None:
    """A batch in one call of the decoder, if every message is in lahjat's own shape and has no other key.

    No such message can hold what joins them, so equal counts show that each was exactly one object.
    """
    try:
        if not values or max(map(len, values)) > _SMALL_BYTES:
            return None
        _decode_own(b"[[%b]]" % values[0])  # Most other batches end here, before they are copied.
        tweets = list(chain.from_iterable(_decode_own(b"[[%b]]" % b"]\n,[".join(values))))
    except ValueError, TypeError:
        return None
    count = len(tweets)
    columns = {field: list(map(attrgetter(field), tweets)) for field in _Own.__struct_fields__}
    found: Found = {
        field: [(0, one)] for field, one in columns.items() if any(one) or one.count(None) < count
    }
    return found if count == len(values) else None


@cache
def skimmer(paths: tuple[str, ...], labels: bool) -> Callable[[bytes], Any]:
    """Decodes only these paths, in a fraction of the time. Raises ValueError for any other shape."""
    holders = ("", "data!.") if paths is V2 else ("",)
    extra = [holder + name for holder in holders for name in _LABELS] if labels else []
    return msgspec.json.Decoder(_type([*paths, *extra])).decode


def _type(paths: list[str]) -> Any:
    fields = {}
    for key in dict.fromkeys(path.partition(".")[0] for path in paths):
        inner = [path.removeprefix(f"{key}.") for path in paths if path.startswith(f"{key}.")]
        held: Any = _type(inner) if inner else bool if key == "is_retweet" else str
        held = list[held] if "[]" in key else held
        fields[key.strip("![]")] = Required[held] if "!" in key else held | None
    return TypedDict("Skimmed", fields, total=False)  # type: ignore[operator]


def decode(value: bytes) -> Any:
    try:
        return orjson.loads(value)
    except orjson.JSONDecodeError:
        return _decode_refused(value.removeprefix(BOM_UTF8))


def _decode_refused(value: bytes) -> Any:
    """Mend what is harmless in a message that orjson refused, or say what is wrong with it."""
    if not value.strip():
        return None
    if value[0] == 0:
        with suppress(UnusableError):
            if value[5:].lstrip()[:1] in (b"{", b"[", b'"'):
                return decode(value[5:])
        raise UnusableError(
            "schema_registry",
            "The message starts with a zero byte and holds no JSON, like Avro or Protobuf with Schema "
            "Registry framing. Produce JSON.",
        )
    if sent := _SERVER_SENT.fullmatch(value):
        # Mastodon's HTTP stream. Of its events, only statuses have both of these.
        data = decode(sent[1]) if sent[1] and sent[1].lstrip()[:1] == b"{" else {}
        return data if "account" in data and "content" in data else None
    try:
        value.decode()
        value = _SURROGATES.sub(lambda match: rb"\ufffd" if match[1] else match[0], value)
        return orjson.loads(_NOT_NUMBERS.sub(lambda match: b"null" if match[1] else match[0], value))
    except UnicodeDecodeError as error:
        detail = f"Byte {error.start + 1} is not valid UTF-8. Encode the JSON as UTF-8."
        raise UnusableError("invalid_utf8", detail) from None
    except orjson.JSONDecodeError as error:
        if "depth" in error.msg or "recursion" in error.msg:
            raise too_deep() from None
        if value.startswith((b"{'", b"b'{")):
            detail = "This is a printed Python value, not JSON. Write it with `json.dumps`."
        else:
            detail = f"The JSON is broken at character {error.pos + 1}: {error.msg}."
        raise UnusableError("invalid_json", detail) from None


def too_deep() -> UnusableError:
    return UnusableError("too_deep", "The JSON is nested hundreds of levels deep. Flatten it.")
