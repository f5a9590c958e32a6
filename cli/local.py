"""`lahjat local`"""

import signal
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from platformdirs import user_data_path

from lahjat.streams import LocalStack

from .output import note

_FOLDER = user_data_path("lahjat") / "local"


def local(
    *,
    kafka_port: int = 9092,
    redis_port: int = 6379,
    folder: Annotated[Path, Parameter(name="--dir")] = _FOLDER,
) -> None:
    """Run Kafka and Redis on this machine until interrupted.

    They listen on loopback only and keep their data between runs. The first run downloads Kafka, and also
    Java and Redis unless they are on PATH.

    ```
    lahjat local
    lahjat local --kafka-port 19092 --redis-port 16379 --dir scratch
    ```

    Parameters
    ----------
    kafka_port
        Kafka's port. 0 picks a free one.
    redis_port
        Redis's port. 0 picks a free one.
    folder
        Where the servers keep their data and logs.
    """
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    stack = LocalStack(folder, kafka_port=kafka_port, redis_port=redis_port, report=note)
    with suppress(KeyboardInterrupt), stack:
        print(f"ready: Kafka at {stack.kafka.address} and Redis at {stack.redis.address}", flush=True)
        note(f"The data is in {folder}. Press Ctrl-C to stop.")
        stack.watch()
