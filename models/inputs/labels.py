"""One spelling for each label, and labels at a coarser level."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Literal
from unicodedata import normalize

from ..errors import LahjatError
from ..places import COUNTRIES, REGIONS, place_of

Level = Literal["country", "region", "province"]
FINE_TO_COARSE: tuple[Level, ...] = ("province", "country", "region")

# Besides ISO codes: the corpora's own codes, and MADAR's cities.
_ALIASES = {
    "Algeria": "ALG",
    "Egypt": "ALX ASW CAI",
    "Iraq": "BAG BAS MOS",
    "Jordan": "AMM SAL",
    "Lebanon": "BEI",
    "Libya": "BEN TRI",
    "Morocco": "FES RAB",
    "Oman": "MUS",
    "Palestine": "JER PL",
    "Qatar": "DOH",
    "Saudi_Arabia": "JED RIY KSA Saudi",
    "Sudan": "KHA",
    "Syria": "ALE DAM",
    "Tunisia": "SFX TUN",
    "United_Arab_Emirates": "UAE Emirates",
    "Yemen": "SAN",
    "Levant": "levantine",
    "Maghreb": "maghrebi magreb",
    "MSA": "",
}


def _key(label: str) -> str:
    return re.sub(r"[\s_.-]+", "", normalize("NFKC", label)).casefold()


_SPELLINGS = {
    **{_key(label): label for label in (*COUNTRIES, *REGIONS, *_ALIASES)},
    **{_key(place.iso or ""): country for country, place in COUNTRIES.items()},
    **{_key(alias): label for label, aliases in _ALIASES.items() for alias in aliases.split()},
}


@lru_cache(maxsize=4096)
def canonical(label: str) -> str:
    """The spelling that lahjat uses. A label that it does not know stays as it is."""
    label = label.strip()
    if known := _SPELLINGS.get(_key(label)):
        return known
    if place_of(label).country:
        return label[:3].lower() + label[3:]
    return label


def level_of(labels: Iterable[str]) -> Level | None:
    """The finest level that all the places among these labels reach; None if none is a place."""
    levels = set(map(_level, set(labels)))
    return next((level for level in reversed(FINE_TO_COARSE) if level in levels), None)


def _level(label: str) -> Level | None:
    if label in REGIONS:
        return "region"
    if label in COUNTRIES:
        return "country"
    return "province" if place_of(label).country else None


def labels_at(labels: Sequence[str], level: Level) -> list[str]:
    """Canonical labels brought up to a level. A place too coarse for it gives "", other labels stay."""
    if level not in FINE_TO_COARSE:
        raise LahjatError(f"The level is {level}: it must be country, region or province.")
    lifted = {label: _at(label, level) for label in set(labels)}
    return list(map(lifted.__getitem__, labels))


def _at(label: str, level: Level) -> str:
    own = _level(label)
    if own in (None, level):
        return label
    place = place_of(label)
    return {"region": place.region, "country": place.country}.get(level) or ""


@lru_cache(maxsize=4096)
def most_specific(*labels: str) -> str:
    """Of one tweet's labels in several columns, the finest place; without a place, the first label."""
    given = [label for label in map(canonical, labels) if label]
    return min(given, key=lambda label: (*FINE_TO_COARSE, None).index(_level(label)), default="")
