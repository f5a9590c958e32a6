"""`lahjat rejects`"""

from collections import Counter
from typing import Any

from lahjat.streams import read_rejects

from .output import Rows, note
from .serving import DEFAULT_SERVERS, ServerOptions, run

_WHERE = {"partition": 9, "offset": 12, "detail": 0}


def rejects(
    *,
    reason: str | None = None,
    all: bool = False,
    json: bool = False,
    servers: ServerOptions = DEFAULT_SERVERS,
) -> None:
    """Count the messages that could not be used, by reason, with the latest of each.

    ```
    lahjat rejects
    lahjat rejects --reason invalid_json | jq -r '.value_base64 | @base64d'
    ```

    Parameters
    ----------
    reason
        List every reject that has this reason.
    all
        List every reject.
    json
        Print JSON Lines on a terminal too.
    """
    counts: Counter[str] = Counter()
    latest: dict[str, dict[str, Any]] = {}

    async def read() -> None:
        out = Rows({"reason": 16, **_WHERE}, json=json)
        async for reject in read_rejects(servers):
            counts[reject["reason"]] += 1
            latest[reject["reason"]] = {field: reject[field] for field in _WHERE}
            if reject["reason"] == reason or (all and not reason):
                out.print([reject])

    run(read())
    if not counts:
        note("There are no rejects.")
    elif reason and reason not in counts:
        note(f"There are no rejects with the reason {reason}, only with: {', '.join(sorted(counts))}.")
    elif not (reason or all):
        rows = ({"reason": name, "count": count, **latest[name]} for name, count in counts.most_common())
        Rows({"reason": 16, "count": 9, **_WHERE}, json=json).print(rows)
