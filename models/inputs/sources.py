"""Paths into blocks of whole lines, whatever their compression, encoding and line ends."""

import bz2
import codecs
import gzip
import lzma
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath
from typing import IO, Any, NamedTuple
from zipfile import BadZipFile, ZipFile

from ..errors import LahjatError
from .columns import MAX_MESSAGE_BYTES

_BLOCK_BYTES = 2**18
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_UNREADABLE = OSError, EOFError, BadZipFile, zlib.error, lzma.LZMAError, RuntimeError
ENCODING_HINT = "Give its encoding, such as --encoding cp1256 (Windows Arabic) or --encoding utf-16."


class Block(NamedTuple):
    line: int  # The number of its first line.
    data: bytes  # Lines of UTF-8, with "\n" between them. A line may end in the "\r" of CRLF.


@dataclass(frozen=True)
class Source:
    """A file, a member of a zip archive, or a pipe."""

    name: str
    suffix: str  # Of the content: `.tsv` for `tweets.TSV.gz`.
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    is_pipe: bool = False

    def error(self, line: int, detail: str) -> LahjatError:
        return LahjatError(f"{self.name}, line {line}: {detail}")

    def lines(self, block: Block) -> list[str]:
        try:
            return block.data.decode().split("\n")
        except UnicodeDecodeError as error:
            line = block.line + block.data.count(b"\n", 0, error.start)
            raise self.error(line, f"The file is not UTF-8. {ENCODING_HINT}") from None

    def blocks(self, encoding: str) -> Iterator[Block]:
        line, rest, line_end = 1, b"", b""
        try:
            for chunk in _as_utf8(self._chunks(), encoding):
                rest += chunk
                line_end = line_end or _line_end(rest)
                whole, found, rest = rest.rpartition(line_end or b"\n")
                if found:
                    yield (block := _block(line, whole, line_end))
                    line += block.data.count(b"\n") + 1
                if len(rest) > MAX_MESSAGE_BYTES:
                    raise self.error(line, f"The line has more than {MAX_MESSAGE_BYTES:,} bytes. Split it.")
        except UnicodeError:
            raise LahjatError(f"{self.name} is not {encoding}. {ENCODING_HINT}") from None
        if rest:
            yield _block(line, rest, b"\n")

    def _chunks(self) -> Iterator[bytes]:
        try:
            with self.open() as stream:
                # read1 returns what a pipe holds now, so a typed line is answered at once.
                read = getattr(stream, "read1" if self.is_pipe else "read")
                yield from iter(partial(read, _BLOCK_BYTES), b"")
        except _UNREADABLE as error:
            raise _unreadable(self.name, error) from None


def _line_end(start: bytes) -> bytes:
    """Empty until a line has ended. A Mac spreadsheet ends lines with CR; in QADI, a CR is part of a text."""
    first, found, _ = start.partition(b"\n")
    returns = start.count(b"\r") - start.count(b"\r\n")
    return b"\r" if b"\r" in first[:-1] and returns > start.count(b"\n") else found


def _block(line: int, data: bytes, line_end: bytes) -> Block:
    if line_end == b"\r":
        data = data.replace(b"\r", b"\n")
    return Block(line, data.removeprefix(codecs.BOM_UTF8) if line == 1 else data)


def _as_utf8(chunks: Iterable[bytes], encoding: str) -> Iterable[bytes]:
    try:
        "".encode(encoding)
    except LookupError:
        raise LahjatError(f"--encoding {encoding} is unknown. Try utf-8, cp1256 or utf-16.") from None
    if codecs.lookup(encoding).name == "utf-8":
        return chunks
    return map(str.encode, codecs.iterdecode(chunks, encoding))


def _unreadable(name: object, error: Exception) -> LahjatError:
    return LahjatError(
        f"{name} cannot be read: {getattr(error, 'strerror', None) or error}. Check the path and the file."
    )


def sources(path: Path) -> list[Source]:
    suffix = path.suffix.lower()
    if str(path) == "-":
        return [Source("standard input", "", lambda: nullcontext(sys.stdin.buffer), is_pipe=True)]
    if suffix in (".xlsx", ".xls", ".ods", ".parquet"):
        raise LahjatError(f"{path} is not a text file. Save it as CSV in UTF-8.")
    if suffix == ".zip":
        return _members(path)
    if suffix in _OPENERS:
        return [Source(str(path), PurePath(path.stem).suffix.lower(), partial(_OPENERS[suffix], path))]
    return [Source(str(path), suffix, lambda: path.open("rb"), is_pipe=not path.is_file())]


def _members(path: Path) -> list[Source]:
    try:
        with ZipFile(path) as archive:
            files = [item.filename for item in archive.infolist() if not item.is_dir()]
    except _UNREADABLE as error:
        raise _unreadable(path, error) from None
    # Finder adds hidden files to the archives that it makes.
    names = [name for name in files if not PurePath(name).name.startswith(".")]
    if not names:
        raise LahjatError(f"{path} is empty. Give a file with tweets in it.")
    return [
        Source(f"{path}:{name}", PurePath(name).suffix.lower(), partial(_open_member, path, name))
        for name in names
    ]


def _open_member(path: Path, name: str) -> IO[bytes]:
    with ZipFile(path) as archive:
        return archive.open(name)
