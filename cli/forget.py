"""`lahjat forget`"""

from lahjat.models import LahjatError, UserRecord
from lahjat.streams import connect, look_up
from lahjat.streams import forget as forget_users

from .output import note, some_of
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

    async def erase() -> list[UserRecord | None]:
        async with connect(servers) as deployment:
            records = await look_up(deployment.store, ids)
            await forget_users(deployment, ids)
            return records

    records = dict(zip(ids, run(erase()), strict=True))
    if seen := [one for one, record in records.items() if record]:
        note(f"Erased {some_of(seen)}.")
    if unseen := [one for one, record in records.items() if not record]:
        note(
            f"Nothing was stored for {some_of(unseen)}: check the id. Any waiting tweets will not be counted."
        )
