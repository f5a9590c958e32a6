"""`lahjat forget`"""

from lahjat.models import LahjatError
from lahjat.streams import connect
from lahjat.streams import forget as forget_users

from .output import note
from .serving import DEFAULT_SERVERS, ServerOptions, run


def forget(*ids: str, servers: ServerOptions = DEFAULT_SERVERS) -> None:
    """Erase users from Redis and write their tombstones to the labels topic. No worker need be running.

    Their tweets that are still waiting are not counted. Any that come later start them afresh.

    ```
    lahjat forget 42 demo_egypt_1
    ```

    Parameters
    ----------
    ids
        The users, as their tweets name them.
    """
    if not ids:
        raise LahjatError("Name at least one user, as in `lahjat forget 42`.")

    async def erase() -> None:
        async with connect(servers) as deployment:
            await forget_users(deployment, ids)

    run(erase())
    note(f"Erased {ids[0]}." if len(ids) == 1 else f"Erased {len(ids):,} users.")
