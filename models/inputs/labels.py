"""One spelling for each label, and labels at a coarser level."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, Literal
from unicodedata import normalize

from ..errors import LahjatError
from ..places import COUNTRIES, REGIONS, place_of

Level = Literal["country", "region", "province"]
FINE_TO_COARSE: tuple[Level, ...] = ("province", "country", "region")

# Besides ISO codes: the corpora's own codes, and the names of the dialects.
_ALIASES = {
    "Algeria": "Algerian",
    "Bahrain": "Bahraini",
    "Egypt": "Egyptian",
    "Iraq": "Iraqi",
    "Jordan": "Jordanian",
    "Kuwait": "Kuwaiti",
    "Lebanon": "Lebanese",
    "Libya": "Libyan",
    "Mauritania": "Mauritanian",
    "Morocco": "Moroccan",
    "Oman": "Omani",
    "Palestine": "PL Palestinian",
    "Qatar": "Qatari",
    "Saudi_Arabia": "KSA Saudi Saudi_Arabian",
    "Sudan": "Sudanese",
    "Syria": "Syrian",
    "Tunisia": "Tunisian",
    "United_Arab_Emirates": "UAE Emirates Emirati",
    "Yemen": "Yemeni",
    "Levant": "levantine",
    "Maghreb": "maghrebi magreb",
    "MSA": "",
}
# MADAR's cities are written as NADI writes provinces, which puts each in its country.
_CITY_LABELS = """dz_ALG eg_ALX eg_ASW eg_CAI iq_BAG iq_BAS iq_MOS jo_AMM jo_SAL lb_BEI ly_BEN ly_TRI
    ma_FES ma_RAB om_MUS ps_JER qa_DOH sa_JED sa_RIY sd_KHA sy_ALE sy_DAM tn_SFX tn_TUN ye_SAN"""
CITIES = {city: city[3:] for city in _CITY_LABELS.split()}
_DOUBLED = re.compile(r"(.)(?=\1)")
_NO_SLIPS = "iran", "somali", "syriac", "roman", "woman", "golf"  # Words, although they are close to places.


def _key(label: str) -> str:
    return re.sub(r"[\s_.-]+", "", normalize("NFKC", label)).casefold()


_SPELLINGS = {
    **{_key(label): label for label in (*COUNTRIES, *REGIONS, *_ALIASES)},
    **{_key(place.iso or ""): country for country, place in COUNTRIES.items()},
    **{_key(alias): label for label, aliases in _ALIASES.items() for alias in aliases.split()},
    **{_key(code): city for city, code in CITIES.items()},
}


@lru_cache(maxsize=4096)
def canonical(label: str) -> str:
    """The spelling that lahjat uses. A label that it does not know stays as it is."""
    label = normalize("NFC", label.strip())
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


def _one_slip(a: str, b: str) -> bool:
    if _DOUBLED.sub("", a) == _DOUBLED.sub("", b):
        return True  # As in Morroco.
    same = next(
        (at for at, (one, other) in enumerate(zip(a, b, strict=False)) if one != other), min(len(a), len(b))
    )
    a, b = a[same:], b[same:]
    return a[1:] in (b, b[1:]) or a == b[1:] or a == b[1::-1] + b[2:]


@lru_cache(maxsize=4096)
def meant(label: str) -> str | None:
    """The place that an unknown label misses by one letter: added, lost, changed or moved."""
    key = _key(label)
    if key in _SPELLINGS or key in _NO_SLIPS or _level(label) or not 3 < len(key) < 30:
        return None
    return next((place for name, place in _SPELLINGS.items() if len(name) > 3 and _one_slip(key, name)), None)


def gold(columns: Sequence[Sequence[Any]], spellings: dict[str, str]) -> list[str]:
    """Each row's label from its values in these columns. `spellings` gains those that are new."""
    columns = [
        column
        if set(map(type, column)) == {str}
        else [str(v) if type(v) in (str, int) else "" for v in column]
        for column in columns
    ]
    for column in columns:
        for label in filter(str.strip, dict.fromkeys(column)):
            if _level(known := canonical(label)) or known == "MSA":
                spellings.setdefault(known, label.strip())
    return list(map(most_specific, *columns, strict=True))


@lru_cache(maxsize=4096)
def most_specific(*labels: str) -> str:
    """Of one tweet's labels in several columns, the finest place; without a place, the first label."""
    given = [label for label in map(canonical, labels) if label]
    return min(given, key=lambda label: (*FINE_TO_COARSE, None).index(_level(label)), default="")
