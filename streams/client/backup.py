"""A namespace's state as a file: gzip of MessagePack values.

The first is a map of the namespace's name, config and inputs. Then come, for each partition, its pages of
fields and values and last its state; and "end".
"""

import gzip
import os
import time
import zlib
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import msgpack
from redis.exceptions import OutOfMemoryError

from lahjat.models import LahjatError

from ..state.checkpoint import Checkpoint
from ..state.config import NamespaceConfig
from ..state.format import FORMAT, require_format
from ..state.shards import Cursor, Shards, State
from ..state.store import Store
from ..state.upgrade import old_checkpoint, old_states
from .status import Totals, totals_of

_KIND = "lahjat backup"
_PAGE = 5000
_HOLD_SECONDS = 10  # How long workers go on waiting for a backup that has died.


async def back_up(store: Store, path: Path) -> Totals:
    """Workers may be running: each partition's commits wait while it is read."""
    if path.exists() and not path.is_file():
        raise LahjatError(f"{path} is not a regular file. Give the name of the file to write.")
    config = await NamespaceConfig.required(store)
    shards, checkpoints = Shards(store, config.partitions), []
    about = {"kind": _KIND, "format": FORMAT, "namespace": store.settings.namespace}
    with _writing(path) as file:
        file.write(msgpack.packb(about | {"config": await store.config(), "inputs": await store.inputs()}))
        for partition in range(config.partitions):
            async for value in _partition(store, shards, config, partition):
                file.write(msgpack.packb(value))
                if value[0] == "state":
                    checkpoints.append(Checkpoint.parse(value[2]))
        file.write(msgpack.packb(["end"]))
    return totals_of(checkpoints)


@contextmanager
def _writing(path: Path) -> Iterator[gzip.GzipFile]:
    """Only its owner can read the file, and it takes an earlier one's place only once it is whole."""
    try:
        with NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", delete=False) as raw:
            try:
                with gzip.GzipFile("", "wb", 1, raw) as file:
                    yield file
                raw.flush()
                os.fsync(raw.fileno())
                Path(raw.name).replace(path)
            finally:
                Path(raw.name).unlink(missing_ok=True)
    except OSError as error:
        raise LahjatError(f"Cannot write {path}: {error.strerror}.") from None


async def _partition(
    store: Store, shards: Shards, config: NamespaceConfig, number: int
) -> AsyncIterator[list]:
    async def read_state() -> State:
        (state,), (old,) = await shards.states([number]), await old_states(store, shards, [number])
        if old.checkpoint:
            return State(old_checkpoint(old.checkpoint, config.old_labels).dump(), old.outbox, b"")
        return state

    if not (await read_state()).checkpoint:
        return
    async with _held(store, shards, number) as renew:
        state = await read_state()
        cursor: Cursor | None = Cursor()
        while cursor:
            cursor, fields, values = await shards.scan(number, cursor, _PAGE, b"[^\xff]*")
            yield ["fields", number, fields, values]
            await renew()
        if await read_state() != state or await shards.damaged([number]):
            raise LahjatError(
                f"Partition {number} changed while it was read, so no backup was made. Stop any workers of "
                "lahjat 0.1, and try again."
            )
    yield ["state", number, *state]


@asynccontextmanager
async def _held(store: Store, shards: Shards, number: int) -> AsyncIterator[Callable[[], Awaitable[None]]]:
    renewed = 0.0

    async def renew() -> None:
        nonlocal renewed
        if time.monotonic() - renewed > 1:
            renewed = time.monotonic()
            with suppress(OutOfMemoryError):  # Then nothing is committed in any case.
                await shards.hold(number, int(await store.time()) + _HOLD_SECONDS)

    await renew()
    try:
        yield renew
    finally:
        await shards.hold(number, 0)


def read_backup(path: Path) -> Iterator[Any]:
    """Its values. Only at the end is it known to be whole."""
    value = None
    try:
        with gzip.open(path) as file:
            for number, value in enumerate(msgpack.Unpacker(file, max_buffer_size=2**30)):
                if number == 0:
                    if not isinstance(value, dict) or value.get("kind") != _KIND:
                        raise gzip.BadGzipFile
                    require_format(value["format"], str(path))
                yield value
    except gzip.BadGzipFile, EOFError, zlib.error, ValueError:
        value = None
    except OSError as error:
        raise LahjatError(f"Cannot read {path}: {error.strerror}.") from None
    if value != ["end"]:
        raise LahjatError(f"{path} is not a whole backup by `lahjat backup`. Nothing was restored.")
