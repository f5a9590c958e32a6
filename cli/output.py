"""Printing: tables on a terminal, JSON Lines in a pipe, progress on standard error."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import contextmanager, nullcontext
from itertools import islice
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Protocol, cast

from lahjat.models import LahjatError, dump_lines

if TYPE_CHECKING:
    from rich.progress import Progress

    from lahjat.models import Batch, Format, Write

_ROWS_AT_ONCE = 4096
_FORMATS: dict[str, Format] = {".csv": "csv", ".parquet": "parquet"}
_FORMATS |= dict.fromkeys(["", ".jsonl", ".ndjson", ".json"], "jsonl")
_CONTROLS = [*range(0x20), *range(0x7F, 0xA0), *range(0x2028, 0x202F), *range(0x2066, 0x206A)]
_ESCAPES = {code: ascii(chr(code))[1:-1] for code in _CONTROLS}


def printable(text: str) -> str:
    """Spell out the control characters by which someone's text could steer a terminal."""
    return text.translate(_ESCAPES)


def print_json_lines(rows: Iterable[Mapping[str, Any]]) -> None:
    rows = iter(rows)
    while lines := dump_lines(islice(rows, _ROWS_AT_ONCE)):
        if sys.stdout.isatty():
            # JSON escapes the ASCII controls but not the others.
            lines = lines.decode().translate(_JSON_ESCAPES).encode()
        sys.stdout.buffer.write(lines)
    sys.stdout.buffer.flush()


_JSON_ESCAPES = {code: f"\\u{code:04x}" for code in _CONTROLS if code >= 0x20}


def _cell(value: object) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{_cell(key)} {_cell(item)}" for key, item in value.items())
    if isinstance(value, float):
        return f"{value:.2f}"
    return "-" if value is None else printable(str(value))


class Rows:
    """Prints rows as they come. On a terminal, `columns` names the fields to show and their widths."""

    def __init__(self, columns: Mapping[str, int], *, json: bool = False) -> None:
        self._columns = columns
        self._table = sys.stdout.isatty() and not json
        self._header = [self._line(list(columns)).upper()]

    def _line(self, values: Sequence[object]) -> str:
        cells = zip(map(_cell, values), self._columns.values(), strict=True)
        return "  ".join(cell.ljust(width) for cell, width in cells).rstrip()

    def print(self, rows: Iterable[Mapping[str, Any]]) -> None:
        if not self._table:
            print_json_lines(rows)
            return
        for row in rows:
            print(*self._header, self._line([row.get(column) for column in self._columns]), sep="\n")
            self._header = []


class Printer(Protocol):
    def print(self, rows: Iterable[Mapping[str, Any]]) -> None: ...


class _Table:
    def __init__(self, file: IO[bytes], write: Write) -> None:
        self._file, self._write = file, write

    def print(self, rows: Iterable[Mapping[str, Any]]) -> None:
        if isinstance(rows, Sized):
            self._write(cast("Batch", rows))
        else:
            rows = iter(rows)
            while batch := list(islice(rows, _ROWS_AT_ONCE)):
                self._write(batch)
        self._file.flush()


class _Terminal:
    """Takes CSV, whose cells may hold anything."""

    def write(self, data: bytes) -> None:
        lines = data.decode("utf-8-sig").replace("\t", "").split("\r\n")
        print(*map(printable, lines), sep="\n", end="")

    def flush(self) -> None:
        sys.stdout.flush()


def shows_table(format: str | None, out: Path | None, json: bool) -> bool:
    """Whether rows go to a terminal as a table, for a person to read."""
    return sys.stdout.isatty() and not (format or out or json)


@contextmanager
def open_rows(
    columns: Mapping[str, int],
    fields: Mapping[str, type],
    *,
    format: Format | None = None,
    out: Path | None = None,
    json: bool = False,
    own: bool = False,
) -> Iterator[Printer]:
    """Where a command's rows go. A terminal's table shows `columns`, and CSV and Parquet hold `fields`."""
    out = None if out == Path("-") else out
    if not out and format in (None, "jsonl"):
        yield Rows(columns, json=json or format is not None)
        return
    from lahjat.models import table_writer

    if not (format := format or _FORMATS.get(out.suffix.lower() if out else "")):
        raise LahjatError(
            f"The name {out} does not end in .jsonl, .csv or .parquet. Change it, or set --format."
        )
    if format == "parquet" and not out and sys.stdout.isatty():
        raise LahjatError("Parquet is not for a terminal. Name a file with --out.")
    stdout: Any = _Terminal() if sys.stdout.isatty() else sys.stdout.buffer
    with (
        new_file(out) if out else nullcontext(stdout) as file,
        table_writer(file, format, fields, own=own) as write,
    ):
        yield _Table(file, write)


@contextmanager
def new_file(path: Path) -> Iterator[IO[bytes]]:
    """It takes the place of an old one only once it is whole."""
    try:
        if path.exists() and not path.is_file():  # Such as a pipe.
            with path.open("wb") as file:
                yield file
            return
        target = path.resolve()
        partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
        try:
            with partial.open("wb") as file:
                if target.exists():
                    partial.chmod(target.stat().st_mode)
                yield file
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        if isinstance(error, ConnectionError | TimeoutError):
            raise
        raise LahjatError(f"Cannot write {path}: {error.strerror or error}.") from None


def refuse_overwriting(inputs: Iterable[Path], *outputs: Path | None) -> None:
    taken = {path.resolve() for path in inputs if path != Path("-")}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise LahjatError(f"{path} is named twice, and would be overwritten. Write to another file.")
        taken.add(path.resolve())


def note(message: str) -> None:
    """Tell the person, not the pipe."""
    print(printable(message), file=sys.stderr, flush=True)


def some_of(names: Sequence[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5:,} more" if len(names) > 5 else "")


def progress_bars(*, shown: bool = True) -> Progress:
    """Bars on standard error, drawn only if that is a terminal."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    return Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        disable=not (shown and sys.stderr.isatty()),
    )


EVENT_COLUMNS = {
    "user": 20,
    "label": 20,
    "confidence": 10,
    "region": 12,
    "previous": 20,
    "tweets": 6,
    "seq": 3,
}
RECORD_COLUMNS = {"user": 20, "label": 20, "leading": 20, "confidence": 10, "tweets": 6, "voted": 5, "top": 0}


def change_rows(changes: Iterable[tuple[str, Mapping[str, Any] | None]]) -> Iterable[Mapping[str, Any]]:
    return (event or {"user": user, "label": None, "erased": True} for user, event in changes)
