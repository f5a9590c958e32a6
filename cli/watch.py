"""`lahjat watch`"""

import sys
from contextlib import aclosing

from lahjat.streams import follow_changes

from .output import EVENT_COLUMNS, Rows, change_rows
from .serving import DEFAULT_SERVERS, ServerOptions, run, until_stopped


def watch(*, new: bool = False, json: bool = False, servers: ServerOptions = DEFAULT_SERVERS) -> None:
    """Follow label events, from the start of the topic, without repeats.

    ```
    lahjat watch
    lahjat watch --new | jq -r '[.user, .label] | @tsv'
    ```

    Parameters
    ----------
    new
        Only events from now on.
    json
        Print JSON Lines on a terminal too.
    """

    async def show() -> None:
        out = Rows(EVENT_COLUMNS, json=json)
        async with aclosing(follow_changes(servers, only_new=new)) as batches:
            async for changes in batches:
                out.print(change_rows(changes))
                sys.stdout.flush()

    run(until_stopped(show()))
