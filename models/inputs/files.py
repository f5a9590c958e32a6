"""The one reader of files, in batches. It joins users' labels to tweets, and stops at or skips bad lines."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import LahjatError
from ..tweets import Tweets
from .columns import Parsed, Reject
from .garbled import garbling
from .labels import meant
from .options import ReadOptions, Wanted
from .profiles import by_profile
from .readers import File, files_at, log
from .sources import ENCODING_HINT

_DEFAULTS = ReadOptions()
_SHOWN = 10  # How many of the skipped lines a report names.


def read_tweets(
    paths: Iterable[str | Path],
    options: ReadOptions = _DEFAULTS,
    *,
    need: Collection[str] = (),
    own: bool = False,
) -> Corpus:
    """Batches of the files' tweets, in order. `-` is standard input; `need` may hold "user" and "label".

    The start of every file is checked at once. A fault further on raises when its line is reached.
    With `own`, each tweet comes with the input's own columns.
    """
    return Corpus([file for path in paths for file in files_at(Path(path), options)], options, need, own)


def read_labels(path: str | Path, options: ReadOptions = _DEFAULTS) -> list[str] | None:
    """The labels, as written, of a file that has one a line, or of a user-label file. None for any other."""
    file, *others = files_at(Path(path), options)
    if others or not (file.is_plain or file.layout):
        return None
    at = 0
    if (layout := file.layout) and (layout.skip or len(layout.header) > 1):
        if not layout.lists_users or "label" not in layout.columns:
            return None
        at = layout.columns["label"]
    batches = _whole(file, Wanted(user=False, own=True))
    labels = [str([*row.values()][at]).strip() for batch in batches for row in batch.own]
    while labels and not labels[-1]:
        labels.pop()
    return labels


class Corpus(Iterator[Tweets]):
    """A batch never mixes files. It may hold notices and no tweets."""

    users: dict[str, str]  # The users that user-label files list, in order, with their gold labels or "".
    from_pipe: bool  # Whether asking for the next batch may mean waiting for someone to write it.
    file: str  # The name of the file that the last batch came from.
    spellings: dict[str, str]  # How the files first wrote each place that has been read so far.

    def __init__(self, files: Sequence[File], options: ReadOptions, need: Collection[str], own: bool) -> None:
        has_users = any(file.has("user") and file.has("text") for file in files)
        lists = [f for f in files if (f.layout and f.layout.lists_users) or (has_users and f.lists_handles)]
        self.from_pipe = any(file.source.is_pipe for file in files)
        self.file, self.spellings, self._skip_bad = "", {}, options.skip_bad
        profiles = options.label_from == "profile"
        self._needs_labels = "label" in need and not profiles
        self.users = {user: label for file in lists for user, label in self._listed(file) if user}
        files = [file for file in files if file not in lists]
        if not files:
            names = " and ".join(file.source.name for file in lists)
            raise LahjatError(
                f"There is no tweet text in {names}, only users and labels. Give the file of tweets too."
                if lists
                else "No file was given. Name one, or give - for standard input."
            )
        needs_users = "user" in need or ("label" in need and profiles)
        in_tweets = self._needs_labels and not any(self.users.values())
        for file in files:
            file.require(["text", *["user"] * needs_users, *["label"] * in_tweets])
            if file.layout and "#2_content" in file.layout.header:
                self.spellings.setdefault("United_Arab_Emirates", "UAE")  # NADI 2023, also without labels.
        wanted = Wanted(
            user=needs_users, labels=options.label_from, own=own, limits=False, spellings=self.spellings
        )
        batches = ((file.source.name, tweets) for file in files for tweets in self._read(file, wanted))
        self._batches = (
            by_profile(batches, needed="label" in need) if profiles else self._matched(batches, lists)
        )

    def __next__(self) -> Tweets:
        self.file, tweets = next(self._batches)
        return tweets

    def _listed(self, file: File) -> Iterator[tuple[str, str]]:
        for tweets in _whole(file, Wanted(user=False, labels="label", spellings=self.spellings)):
            for label, line in zip(tweets.labels, tweets.positions, strict=True):
                if label and self._needs_labels and not self._skip_bad and (detail := _label_fault(label)):
                    raise LahjatError(_fault(file, Reject(line, "", detail)))
            yield from zip(tweets.users if file.layout else tweets.texts, tweets.labels, strict=True)

    def _matched(
        self, batches: Iterable[tuple[str, Tweets]], lists: Sequence[File]
    ) -> Iterator[tuple[str, Tweets]]:
        matched = not self.users
        for name, tweets in batches:
            matched = matched or not self.users.keys().isdisjoint(tweets.users)
            yield name, tweets
        if not matched:
            raise LahjatError(
                f"No tweet is by a user in {lists[0].source.name}. Give the file of these tweets' users."
            )

    def _read(self, file: File, wanted: Wanted) -> Iterator[Tweets]:
        name, count, controls, skipped, shown = file.source.name, 0, 0, 0, list[Reject]()
        judged = 0  # How many texts have been looked at for garbling.
        for parsed in file.batches(wanted):
            if judged < 1000 and (cause := garbling(parsed.tweets.texts)):
                if not (file.source.is_pipe or self._skip_bad):  # One odd line must not end a live stream.
                    raise LahjatError(f"{name}: {cause}")
                log.warning("%s: %s", name, cause)
                judged = 1000
            judged += len(parsed.tweets)
            parsed = self._labelled(parsed) if wanted.labels == "label" else parsed
            tweets, rejects = parsed.tweets, sorted(parsed.rejects, key=lambda reject: reject.position)
            if rejects and not self._skip_bad:
                tweets = _before(tweets, rejects[0].position)
            if tweets or tweets.notices:
                yield tweets
            if rejects and not self._skip_bad:
                raise LahjatError(
                    f"{_fault(file, rejects[0])} To go on past such {file.unit}s, add --skip-bad."
                )
            for reject in rejects[: _SHOWN - len(shown)] if file.source.is_pipe else ():
                log.warning("Skipped %s", _fault(file, reject))  # A live stream may never reach its report.
            shown += rejects[: _SHOWN - len(shown)]
            count, skipped = count + len(tweets) + len(tweets.notices), skipped + len(rejects)
            controls += parsed.controls
        if skipped:
            units = file.unit + "s" * (skipped > 1)
            where = ", ".join(str(reject.position) for reject in shown) + ", …" * (skipped > len(shown))
            log.warning(f"Skipped {skipped:,} bad {units} of {name}: {units} {where}. {_detail(shown[0])}")
        if controls and not count:
            log.warning("%s holds no tweets, only control messages.", name)
        elif not count and not skipped and not file.may_be_empty:
            raise LahjatError(f"{name} holds no tweets. Give a file that does.")
        elif skipped and not count:
            raise LahjatError(f"{name} holds no tweets that can be used. {_fault(file, shown[0])}")

    def _labelled(self, parsed: Parsed) -> Parsed:
        tweets = parsed.tweets
        if self.users:
            listed = zip(map(self.users.get, tweets.users), tweets.labels, strict=True)
            tweets.labels = [label or own for label, own in listed]
        if not self._needs_labels:
            return parsed
        faults = {label: detail for label in set(tweets.labels) if (detail := _label_fault(label))}
        rows = zip(tweets.labels, tweets.positions, strict=True) if faults else ()
        return parsed.without([Reject(line, "", faults[label]) for label, line in rows if label in faults])


def _label_fault(label: str) -> str | None:
    if not label:
        return "There is no gold label. Add one, set --label-path, or remove the line."
    if place := meant(label):
        return (
            f"The gold label {label} is one slip away from {place}. Correct it, or give it a name less alike."
        )
    return None


def _before(tweets: Tweets, position: int) -> Tweets:
    kept = tweets.cut(0, bisect_left(tweets.positions, position))
    return replace(kept, notices=[notice for notice in tweets.notices if notice.position < position])


def _detail(reject: Reject) -> str:
    return f"{reject.detail} {ENCODING_HINT}" if reject.reason == "invalid_utf8" else reject.detail


def _fault(file: File, reject: Reject) -> str:
    return f"{file.source.name}, {file.unit} {reject.position}: {_detail(reject)}"


def _whole(file: File, wanted: Wanted) -> Iterator[Tweets]:
    for parsed in file.batches(wanted):
        for reject in parsed.rejects:
            raise LahjatError(_fault(file, reject))
        yield parsed.tweets
