"""Reading the records of all of a deployment's users, or of those that a filter keeps."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from lahjat.models import Columns, LahjatError, Rule, Standings, Tallies, canonical, place_of, record_columns

from ..state.config import NamespaceConfig
from ..state.store import Store
from .users import scan_tallies

STEP = 2000  # Users read at a time. Redis serves no worker meanwhile, for a few milliseconds.
_UNDECIDED = "Undecided"


@dataclass(frozen=True)
class UserFilter:
    labels: frozenset[str] | None = None  # Without any, all are kept.
    min_confidence: float = 0

    @classmethod
    async def of(
        cls, store: Store, labels: Sequence[str], within: Sequence[str], min_confidence: float
    ) -> UserFilter:
        """Keeps the users who have one of the `labels`, or any label that lies `within` one of the places."""
        if not 0 <= min_confidence <= 1:
            raise BadFilter(f"A confidence is from 0 to 1, which {min_confidence:g} is not.")
        known = (await NamespaceConfig.required(store)).rule.columns
        places = {label: place_of(label) for label in known}
        places |= {
            name: place_of(name) for one in places.values() for name in (one.country, one.region) if name
        }
        chosen = {_spelled(label, [*places, "MSA", _UNDECIDED], "label") for label in labels}
        for name in within:
            name = _spelled(name, [label for label, place in places.items() if place.region], "place")
            chosen |= {label for label, place in places.items() if name in (label, *place)}
        return cls(frozenset(chosen) or None, min_confidence)

    def records(self, rule: Rule, users: list[str], tallies: Tallies) -> Columns:
        if self.labels or self.min_confidence:
            standings, kept = Standings(rule, users, tallies), np.ones(len(users), bool)
            if self.labels:
                wanted = {*self.labels, None} if _UNDECIDED in self.labels else self.labels
                kept &= np.fromiter(map(wanted.__contains__, standings.labels), bool, len(users))
            if self.min_confidence:
                kept &= standings.confidences.round(4) >= self.min_confidence
            users, tallies = list(compress(users, kept.tolist())), tallies[kept]
        return record_columns(rule, users, tallies)


class BadFilter(LahjatError):
    pass


def _spelled(given: str, known: Sequence[str], kind: str) -> str:
    spellings = {name.casefold(): name for name in known}
    if name := given if given in known else spellings.get(canonical(given).casefold()):
        return name
    names = ", ".join(sorted(set(known))[:40]) or "none"
    raise BadFilter(f"This namespace has no {kind} {given[:60]!r}. It has: {names}.")


async def all_tallies(store: Store) -> AsyncIterator[tuple[Rule, list[str], Tallies]]:
    """Everyone who is there throughout, once and in no order, each as they stood when they were read."""
    cursor: str | None = ""
    earlier: set[str] = set()
    while cursor is not None:
        cursor, rule, users, tallies = await scan_tallies(store, cursor, STEP)
        # When a hash shrinks between two steps, Redis repeats some of what it gave last.
        repeated, earlier = earlier.intersection(users), set(users) or earlier
        if repeated:
            new = [user not in repeated for user in users]
            users, tallies = list(compress(users, new)), tallies[new]
        yield rule, users, tallies
