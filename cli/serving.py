"""What the commands that use Kafka and Redis share."""

import asyncio
import logging
import signal
from collections.abc import Coroutine
from typing import Annotated, Any, TypeVar

import uvloop
from cyclopts import Parameter

from lahjat.streams import Settings

T = TypeVar("T")


class _ClientSettings(Settings):
    # Only workers use these two. Other commands take them so that one set of flags serves all.
    model: Annotated[str | None, Parameter(show=False)] = None
    rule: Annotated[str | None, Parameter(show=False)] = None


SERVERS = Parameter(name="*", group="Servers")
ServerOptions = Annotated[_ClientSettings, SERVERS]
DEFAULT_SERVERS = _ClientSettings.model_construct()


def run(job: Coroutine[Any, Any, T], *, log_level: int = logging.WARNING) -> T:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.ERROR)
    logging.getLogger("lahjat.worker").setLevel(log_level)
    # They log each retry and each rebalance with a traceback. lahjat reports what comes of them in one line.
    for library in "aiokafka", "faust", "mode":
        logging.getLogger(library).setLevel(logging.CRITICAL)
    return uvloop.run(job)


async def until_stopped(job: Coroutine[Any, Any, None]) -> None:
    """SIGTERM and SIGINT end the job in good order."""
    task = asyncio.ensure_future(job)
    for number in signal.SIGTERM, signal.SIGINT:
        asyncio.get_running_loop().add_signal_handler(number, lambda: task.cancelling() or task.cancel())
    await asyncio.wait([task])
    if not task.cancelled():
        task.result()
