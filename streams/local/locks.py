"""One user of a folder at a time."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lahjat.models import LahjatError


@contextmanager
def locked(folder: Path, *, patience: float) -> Iterator[int]:
    """Create the folder and lock it. A child that inherits the yielded descriptor keeps the lock for life."""
    deadline = time.monotonic() + patience
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (folder / "lock").open("w") as lock:
            while not _take(lock.fileno()):
                if time.monotonic() > deadline:
                    raise LahjatError(
                        f"{folder} is in use by another lahjat. Stop it, or use another folder."
                    )
                time.sleep(0.1)
            yield lock.fileno()
    except OSError as error:
        raise LahjatError(
            f"Cannot use {error.filename or folder}: {error.strerror}. Put that right, or use another folder."
        ) from error


def _take(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
