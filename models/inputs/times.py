"""Times as producers write them. One that is unreadable or ambiguous, like `01/02/2024`, is 0."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

_NUMBER = re.compile(r"\d{9,20}(\.\d+)?", re.ASCII)
_V1 = re.compile(r"\w{3} (\w{3}) (\d\d) (\S+) (\S+) (\d{4})")
_MONTHS = "JanFebMarAprMayJunJulAugSepOctNovDec"
_SECONDS = {f":{second:02}": second for second in range(60)}
_EARLIEST, _LATEST = 10**8, 2**32


def milliseconds(value: Any) -> int:
    """Unix milliseconds. A number may count seconds down to nanoseconds; a time without a zone is UTC."""
    try:
        if type(value) is str and (v1 := _V1.fullmatch(value)):
            month = _MONTHS.index(v1[1]) // 3 + 1  # strptime is slow, and minds the locale.
            value = f"{v1[5]}-{month:02}-{v1[2]}T{v1[3]}{v1[4]}"
        elif type(value) is str and _NUMBER.fullmatch(value):
            value = float(value)
        if type(value) in (int, float):
            scale = next(scale for scale in (1, 1e3, 1e6, 1e9) if _EARLIEST <= value / scale < _LATEST)
            unix = value / scale
        else:
            moment = datetime.fromisoformat(str(value).removesuffix(" UTC"))
            unix = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    except ValueError, OverflowError, StopIteration:
        return 0
    return round(unix * 1000) if _EARLIEST <= unix < _LATEST - 1 else 0


_minute = lru_cache(maxsize=4096)(milliseconds)


def _seconds(value: Any) -> int:
    """API v1.1's form and ISO 8601 have the seconds at the same place, and neighbours share the rest."""
    if type(value) is str and (second := _SECONDS.get(value[16:19])) is not None and len(value) < 40:
        return (minute := _minute(f"{value[:16]}:00{value[19:]}") // 1000) and min(
            minute + second, _LATEST - 2
        )
    return milliseconds(value) // 1000


def seconds(values: Sequence[Any]) -> Sequence[int]:
    """A column in Unix seconds. Neighbours often share a time, so each is read once."""
    types = set(map(type, values))
    if types == {int} and min(values) >= _EARLIEST and max(values) < _LATEST - 1:
        return values
    if not types.isdisjoint((list, dict)):
        values = [None if type(value) in (list, dict) else value for value in values]
    read = {value: _seconds(value) if value else 0 for value in set(values)}
    return list(map(read.__getitem__, values))
