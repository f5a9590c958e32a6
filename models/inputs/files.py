"""The one reader of files: tables, JSON Lines and plain lines, in batches."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from ..errors import LahjatError
from ..tweets import Kind, Tweets
from .columns import Columns, Reject, checked
from .layouts import Layout, layout_of
from .messages import parse_messages
from .options import ReadOptions
from .sources import ENCODING_HINT, Block, Source, sources
from .tables import read_table

_DEFAULTS = ReadOptions()
_JSON_LINES = re.compile(rb'\s*\{\s*["}]')
_JSON_DOCUMENT = re.compile(rb'\s*(\[\s*\{\s*"|\{[ \t\r]*\n\s*")')
_HANDLE = re.compile(r"\w{0,32}\r?", re.ASCII)
_LABEL_KEYS = "province", "country", "dialect", "label", "region"


def read_tweets(
    paths: Iterable[str | Path], options: ReadOptions = _DEFAULTS, *, need: Collection[str] = ()
) -> "Corpus":
    """Batches of the files' tweets, in order. `-` is standard input; `need` may hold "user" and "label".

    The start of every file is checked at once. A fault further on raises when its line is reached.
    """
    return Corpus([_File(source, options) for path in paths for source in sources(Path(path))], need)


class Corpus(Iterator[Tweets]):
    users: dict[str, str]  # The users that user-label files list, in order, with their gold labels or "".
    from_pipe: bool  # Whether asking for the next batch may mean waiting for someone to write it.

    def __init__(self, files: Sequence["_File"], need: Collection[str]) -> None:
        has_users = any(file.has("user") and file.has("text") for file in files)
        lists = [file for file in files if file.lists_users or (has_users and file.lists_handles)]
        self.users = {user: label for file in lists for user, label in file.users()}
        self.from_pipe = any(file.source.is_pipe for file in files)
        self._need = need
        files = [file for file in files if file not in lists]
        if not files:
            names = " and ".join(file.source.name for file in lists)
            raise LahjatError(
                f"There is no tweet text in {names}, only users and labels. Give the file of tweets too."
                if lists
                else "No file was given. Name one, or give - for standard input."
            )
        for file in files:
            file.require({"text", *need} - ({"label"} if any(self.users.values()) else set()))
        self._batches = self._matched(chain.from_iterable(map(self._read, files)), lists)

    def __next__(self) -> Tweets:
        return next(self._batches)

    def _matched(self, batches: Iterable[Tweets], lists: Sequence["_File"]) -> Iterator[Tweets]:
        matched = not self.users
        for tweets in batches:
            matched = matched or not self.users.keys().isdisjoint(tweets.users)
            yield tweets
        if not matched:
            raise LahjatError(
                f"No tweet is by a user in {lists[0].source.name}. Give the file of these tweets' users."
            )

    def _read(self, file: "_File") -> Iterator[Tweets]:
        count = 0
        for tweets, rejects in file.batches(need_user="user" in self._need):
            if self.users:
                listed = zip(map(self.users.get, tweets.users), tweets.labels, strict=True)
                tweets.labels = [label or own for label, own in listed]
            if "label" in self._need and not all(tweets.labels):
                rejects = [*rejects, *_unlabelled(tweets)]
            fault = min(rejects, key=lambda reject: reject.position, default=None)
            if fault:
                tweets = tweets.take(range(bisect_left(tweets.positions, fault.position)))
            if len(tweets):
                count += len(tweets)
                yield tweets
            if fault:
                hint = f" {ENCODING_HINT}" if fault.reason == "invalid_utf8" else ""
                raise file.source.error(fault.position, fault.detail + hint)
        if not count:
            raise LahjatError(f"{file.source.name} holds no tweets. Give a file that does.")


def _unlabelled(tweets: Tweets) -> Iterator[Reject]:
    for label, kind, line in zip(tweets.labels, tweets.kinds, tweets.positions, strict=True):
        if not label and kind != Kind.ERASE:
            yield Reject(line, "", "There is no gold label. Add one, set --label-path, or remove the line.")


class _File:
    """A source whose first lines have shown what it holds."""

    def __init__(self, source: Source, options: ReadOptions) -> None:
        self.source, self._options = source, options
        blocks = source.blocks(options.encoding)
        head = _head(source, blocks)
        if b"\0" in head.data[:200] and b"\n" not in head.data.partition(b"\0")[0].strip():
            raise LahjatError(
                f"{source.name} is compressed, binary or not {options.encoding}. {ENCODING_HINT}"
            )
        if _JSON_DOCUMENT.match(head.data):
            raise LahjatError(
                f"{source.name} is one JSON document, not one object a line. "
                "Convert it with `jq -c 'if type == \"array\" then .[] else . end'`."
            )
        self._is_json = source.suffix in (".jsonl", ".ndjson") or bool(_JSON_LINES.match(head.data))
        lines = [] if self._is_json else source.lines(head)
        self.layout: Layout | None = None if self._is_json else layout_of(source, lines, options)
        self.lists_users = bool(self.layout and self.layout.lists_users)
        self.lists_handles = bool(lines) and not self.layout and all(map(_HANDLE.fullmatch, lines))
        # A file is opened again when its turn comes, so that any number of them can wait.
        self._blocks = chain([head], blocks) if source.is_pipe else source.blocks(options.encoding)

    def has(self, field: str) -> bool:
        if self.layout:
            return bool(self.layout.labels) if field == "label" else field in self.layout.columns
        return self._is_json or field == "text"

    def require(self, fields: Collection[str]) -> None:
        name, header = self.source.name, self.layout.header if self.layout else []
        if not self.has("text") and self.has("features"):
            raise LahjatError(
                f"{name} has no text column. MADAR ships tweet ids only: "
                "add the text with its download script first."
            )
        for field in ("text", "user", "label"):
            if field in fields and not self.has(field):
                raise LahjatError(
                    f"{name} has no {field} column. Set --{field}-path to one of: {', '.join(header)}."
                    if header
                    else f"{name} has no {field} column. Give it a header such as `user,text,label`."
                )

    def users(self) -> Iterator[tuple[str, str]]:
        for columns in self._columns():
            users = columns.users if self.layout else columns.texts
            yield from (pair for pair in zip(users, columns.labels, strict=True) if pair[0])

    def batches(self, *, need_user: bool) -> Iterator[tuple[Tweets, list[Reject]]]:
        if self._is_json:
            return (self._parse(block, need_user) for block in self._blocks)
        return (checked(columns, need_user=need_user) for columns in self._columns())

    def _columns(self) -> Iterator[Columns]:
        if self.layout:
            return read_table(self.source, self._blocks, self.layout)
        return (_plain(self.source.lines(block), block.line) for block in self._blocks)

    def _parse(self, block: Block, need_user: bool) -> tuple[Tweets, list[Reject]]:
        keys = ("label",) if self._options.label_path else _LABEL_KEYS
        parsed = parse_messages(block.data.split(b"\n"), self._options, need_user=need_user, label_keys=keys)
        parsed.tweets.positions = [block.line + index for index in parsed.tweets.positions]
        return parsed.tweets, [Reject(block.line + r.position, r.reason, r.detail) for r in parsed.rejects]


def _head(source: Source, blocks: Iterator[Block]) -> Block:
    """The first lines. A pipe is not made to wait for more than one that holds something."""
    parts = []
    for block in blocks:
        parts.append(block.data)
        if block.data.strip() and (source.is_pipe or len(parts) > 1):
            break
    data = b"\n".join(parts)
    # On a pipe, even blank lines are texts that wait for an answer.
    if not data.strip() and not (parts and source.is_pipe):
        raise LahjatError(f"{source.name} is empty. Give a file with tweets in it.")
    return Block(1, data)


def _plain(lines: list[str], first: int) -> Columns:
    none = [None] * len(lines)
    texts = [line.removesuffix("\r") for line in lines]
    return Columns(texts, none, none, none, none, none, [""] * len(lines), range(first, first + len(lines)))
