"""Many small objects as JSON."""

from collections.abc import Iterable

import orjson


def dump_each(objects: Iterable[object], option: int = 0) -> list[bytes]:
    # Each result of orjson keeps a buffer of 4 KB, so it is copied to its true size.
    return [memoryview(orjson.dumps(one, option=option)).tobytes() for one in objects]
