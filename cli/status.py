"""`lahjat status`"""

import sys
from dataclasses import asdict

from lahjat.streams import Status, connect, read_status

from .output import Rows, print_json_lines
from .serving import DEFAULT_SERVERS, ServerOptions, run


def status(*, json: bool = False, servers: ServerOptions = DEFAULT_SERVERS) -> None:
    """Show the lag and the number of users. Lag 0 means all input is counted and all events are out.

    ```
    lahjat status
    lahjat status --json | jq .lag
    ```

    Parameters
    ----------
    json
        Print JSON on a terminal too.
    """

    async def fetch() -> Status:
        async with connect(servers) as deployment:
            return await read_status(deployment)

    fields = asdict(run(fetch()))
    if json or not sys.stdout.isatty():
        print_json_lines([fields])
    else:
        Rows({"field": 10, "value": 0}).print(
            {"field": name, "value": value} for name, value in fields.items()
        )
