"""What the commands that use Kafka and Redis share."""

import logging
from collections.abc import Coroutine
from typing import Annotated, Any

from cyclopts import Parameter

from lahjat.streams import Settings, run_to_end, set_up_logs
from lahjat.streams import until_stopped as until_stopped


class _ClientSettings(Settings):
    # Only workers use these two. Other commands take them so that one set of flags serves all.
    model: Annotated[str | None, Parameter(show=False)] = None
    rule: Annotated[str | None, Parameter(show=False)] = None


SERVERS = Parameter(name="*", group="Servers")
ServerOptions = Annotated[_ClientSettings, SERVERS]
DEFAULT_SERVERS = _ClientSettings.model_construct()


def run[T](job: Coroutine[Any, Any, T]) -> T:
    set_up_logs(logging.WARNING)
    return run_to_end(job)
