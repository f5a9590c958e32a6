"""The countries and regions that labels name."""

from typing import NamedTuple


class Place(NamedTuple):
    country: str | None
    iso: str | None
    region: str | None


_REGIONS = {
    "Gulf": "BH Bahrain, IQ Iraq, KW Kuwait, OM Oman, QA Qatar, SA Saudi_Arabia, AE United_Arab_Emirates",
    "Gulf of Aden": "DJ Djibouti, SO Somalia, YE Yemen",
    "Levant": "JO Jordan, LB Lebanon, PS Palestine, SY Syria",
    "Maghreb": "DZ Algeria, LY Libya, MR Mauritania, MA Morocco, TN Tunisia",
    "Nile Basin": "EG Egypt, SD Sudan",
}
REGIONS = tuple(_REGIONS)
COUNTRIES = {
    country: Place(country, iso, region)
    for region, members in _REGIONS.items()
    for iso, country in map(str.split, members.split(", "))
}
_BY_ISO = {place.iso: place for place in COUNTRIES.values()}


def place_of(label: str) -> Place:
    """Where a country, a region or a NADI province (`eg_Cairo`) lies. Any other label lies nowhere."""
    if label in COUNTRIES:
        return COUNTRIES[label]
    if label in REGIONS:
        return Place(None, None, label)
    if label[2:3] == "_" and label[:2].upper() in _BY_ISO:
        return _BY_ISO[label[:2].upper()]
    return Place(None, None, None)
