"""From a tally to its label.

Only sums, products and quotients are used, which every machine rounds alike. A library's exp does not.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..jit import in_place, inlined, kernel
from .labels import MSA, NO_LABEL, UNDECIDED
from .tally import COPIES, INHERITED, LABEL, POINTS, RETWEET_VOTES, STANDARD, VOTED, WEIGHT, Tallies

# The evidence rule's integers. Stored tallies are in these units.
POINTS_PER_UNIT = 64
WEIGHT_PER_TWEET = 16

_LEAST_FACTOR = 3.0  # The votes must multiply a place's prior odds by this, so that no prior labels alone.
_LEAST_STANDARD, _LEAST_DISTINCT = 20, 4  # Tweets in standard Arabic, with and without copies, for MSA.
_MOST_DIALECT = 0.03  # The share of dialect beside them.
# Some standard Arabic passes for dialect. A place needs more weight than these shares of a user's first
# standard tweets, and of all of them.
_EARLY_SLIPS, _EARLY, _SLIPS = 0.06, 50, 0.01


class Decision(NamedTuple):
    """A rule's numbers for one model."""

    by_evidence: bool
    columns: NDArray[np.int64]  # [label] Where a tally has its points.
    codes: NDArray[np.int64]  # [label]

    guarded: int  # Rule threshold: a label that leads only with `percent` of the weight.
    percent: int

    sharpness: float  # These five are the model's `Calibration`.
    correlation: float
    strays: float
    neighbours: float
    shares: NDArray[np.float64]  # [label]
    groups: NDArray[np.int64]  # [label] The code of its region, or without one its own.
    within: NDArray[np.float64]  # [label] Its share of that.

    places: NDArray[np.int64]  # The codes that may be given, finest first.
    tiers: NDArray[np.int64]  # [code] 1 for a country, 2 for a region, else 0; -1 if it may not be given.
    priors: NDArray[np.float64]  # [code]
    countries: NDArray[np.int64]  # [code] As in `Labels`.
    regions: NDArray[np.int64]  # [code]
    enter: float  # The probability that gives a label.
    fall: float  # The factor by which its odds may then fall.
    gives_msa: bool


@inlined
def exp(x: float) -> float:
    """For x up to 0; right to five digits or so."""
    y = max(x, -40.0) / 256
    power = 1 + y * (1 + y * (0.5 + y * (1 / 6)))
    for _ in range(8):
        power *= power
    return power


@inlined
def _probabilities(weight: float, points: NDArray, decision: Decision, out: NDArray[np.float64]) -> None:
    """`out` is as long as `scratch_for` makes it. The labels' probabilities go to its start."""
    columns, shares, groups = decision.columns, decision.shares, decision.groups
    repetition = 1 + decision.correlation * max(weight / WEIGHT_PER_TWEET - 1, 0.0)
    scale, top, total = decision.sharpness / POINTS_PER_UNIT / repetition, points[columns[0]], 0.0
    for label in range(len(columns)):
        out[label] = points[columns[label]]
        top = max(top, points[columns[label]])
    for label in range(len(columns)):
        out[label] = exp((out[label] - top) * scale) * shares[label]
    out[len(columns) :] = 0
    for label in range(len(columns)):
        total += out[label]
        out[len(columns) + groups[label]] += out[label]
    kept = (1 - decision.strays) / total
    for label in range(len(columns)):
        nearby = out[len(columns) + groups[label]] * decision.within[label]
        out[label] += decision.neighbours * (nearby - out[label])
        out[label] = kept * out[label] + decision.strays * shares[label]


@kernel
def probabilities(weights: NDArray, points: NDArray, decision: Decision) -> NDArray[np.float64]:
    """[tally, label] Under rule evidence."""
    out, scratch = np.empty((len(weights), len(decision.columns))), scratch_for(decision)
    for row in range(len(weights)):
        _probabilities(weights[row], points[row], decision, scratch)
        for label in range(out.shape[1]):
            out[row, label] = scratch[label]
    return out


@inlined
def _surest(tally: NDArray[np.int64], decision: Decision, mass: NDArray[np.float64]) -> int:
    """The finest place that is sure enough, or NO_LABEL."""
    best = NO_LABEL
    if tally[VOTED] == 1 and tally[RETWEET_VOTES] == 1:
        return best
    for place in decision.places:
        if best != NO_LABEL and decision.tiers[place] > decision.tiers[best]:
            break
        prior, share = decision.priors[place], mass[place]
        if (
            share >= decision.enter
            and share * (1 - prior) >= _LEAST_FACTOR * prior * (1 - share)
            and (best == NO_LABEL or share > mass[best])
        ):
            best = place
    return best


@inlined
def _place(tally: NDArray[np.int64], held: int, decision: Decision, scratch: NDArray[np.float64]) -> int:
    """The place that the votes support, or NO_LABEL. The one that is `held` needs less."""
    shares, mass = scratch[: len(decision.codes)], scratch[len(decision.codes) :]
    _probabilities(tally[WEIGHT], tally[POINTS:], decision, scratch)
    mass[:] = 0
    for label in range(len(shares)):
        code = decision.codes[label]
        country, region = decision.countries[code], decision.regions[code]
        mass[code] += shares[label]
        mass[country] += shares[label] * (country != code)
        mass[region] += shares[label] * (region != code)
    best, enter = _surest(tally, decision, mass), decision.enter
    if decision.tiers[held] < 0 or mass[held] * (1 - enter) < decision.fall * enter * (1 - mass[held]):
        return best
    if best == NO_LABEL or decision.tiers[best] > decision.tiers[held]:
        return held
    inside = decision.countries[best] == held or decision.regions[best] == held
    return best if inside or mass[best] * decision.fall > mass[held] else held


@inlined
def dialect_share(tally: NDArray[np.int64]) -> float:
    """Of a user's dialect and standard Arabic together."""
    return tally[WEIGHT] / max(tally[WEIGHT] + WEIGHT_PER_TWEET * tally[STANDARD], 1)


@inlined
def _by_evidence(tally: NDArray[np.int64], decision: Decision, scratch: NDArray[np.float64]) -> int:
    held = NO_LABEL if tally[INHERITED] else tally[LABEL]
    slips = WEIGHT_PER_TWEET * (_EARLY_SLIPS * min(tally[STANDARD], _EARLY) + _SLIPS * tally[STANDARD])
    enough = tally[WEIGHT] > slips * (decision.fall if decision.tiers[held] >= 0 else 1.0)
    place = _place(tally, held, decision, scratch) if enough else NO_LABEL
    if place != NO_LABEL:
        return place
    dialect = dialect_share(tally) * (decision.fall if held == MSA else 1.0)
    written = tally[STANDARD] >= _LEAST_DISTINCT and tally[STANDARD] + tally[COPIES] >= _LEAST_STANDARD
    if decision.gives_msa and written and dialect <= _MOST_DIALECT:
        return MSA
    return NO_LABEL if tally[LABEL] == NO_LABEL else UNDECIDED


@inlined
def _leader(tally: NDArray[np.int64], decision: Decision) -> int:
    """Under the papers' rules, the label in front. A tie goes to the label that sorts first."""
    points, columns = tally[POINTS:], decision.columns
    first, second = (0, 1) if points[columns[0]] >= points[columns[1]] else (1, 0)
    for label in range(2, len(columns)):
        if points[columns[label]] > points[columns[first]]:
            first, second = label, first
        elif points[columns[label]] > points[columns[second]]:
            second = label
    short = 100 * points[columns[first]] < decision.percent * tally[WEIGHT]
    return second if first == decision.guarded and short else first


@kernel
def leaders(tallies: Tallies, decision: Decision) -> NDArray[np.int64]:
    return np.array([_leader(tally, decision) for tally in tallies], np.int64)


@inlined
def scratch_for(decision: Decision) -> NDArray[np.float64]:
    return np.empty(len(decision.codes) + len(decision.tiers))


@in_place
def decide(tally: NDArray[np.int64], decision: Decision, scratch: NDArray[np.float64]) -> int:
    """The code of the label that this tally should have now. Deciding twice changes nothing more."""
    if decision.by_evidence:
        return _by_evidence(tally, decision, scratch)
    return decision.codes[_leader(tally, decision)] if tally[WEIGHT] else tally[LABEL]


@kernel
def decide_each(tallies: Tallies, decision: Decision) -> NDArray[np.int64]:
    scratch = scratch_for(decision)
    return np.array([decide(tally, decision, scratch) for tally in tallies], np.int64)
