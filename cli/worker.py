"""`lahjat worker`"""

import asyncio
import logging
from typing import Annotated

from cyclopts import Parameter

from lahjat.models import FieldPaths, load_model
from lahjat.streams import Settings, WorkerSettings, running_worker

from .options import DEFAULT_RULE, ModelOption, RuleOptions
from .serving import DEFAULT_SERVERS, SERVERS, run, until_stopped

_NO_PATHS, _DEFAULT_OPTIONS = FieldPaths(), WorkerSettings.model_construct()


def worker(
    *,
    model: ModelOption = None,
    options: Annotated[WorkerSettings, Parameter(name="*", group="Worker")] = _DEFAULT_OPTIONS,
    rule: RuleOptions = DEFAULT_RULE,
    paths: Annotated[FieldPaths, Parameter(name="*", group="Input")] = _NO_PATHS,
    servers: Annotated[Settings, SERVERS] = DEFAULT_SERVERS,
) -> None:
    """Consume tweets and publish label events, until stopped. Missing topics are created.

    Start more workers with the same settings to share the load.

    ```
    lahjat worker
    lahjat worker --kafka kafka-1:9092 --tweets-topic firehose --rule weighted --web-port 6067
    ```
    """
    loaded = load_model(model)

    async def work() -> None:
        async with running_worker(servers, options, loaded, rule, paths) as url:
            logging.getLogger("lahjat.worker").info(
                "Worker ready: reading %s, serving %s", servers.topic("tweets"), url
            )
            await asyncio.Future()

    run(until_stopped(work()), log_level=logging.INFO)
