"""Fitting the numbers that make a model's confidences into probabilities, for tweets and for users."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from ..errors import LahjatError
from ..model import Calibration, Card
from ..recipes.base import Examples, Recipe
from ..scores import Scores
from ..softmax import softmax
from ..tweets import Tweets
from ..voting.rules import Rule
from ..voting.settings import RuleSettings

_SEEN = 2, 5, 10, 20, 50, 100  # Users are judged after this many tweets.
_MOST = {"sharpness": 100, "correlation": 1, "strays": 1, "neighbours": 1}
_MADE_UP = 10  # The tweets of a made-up user.
_ENOUGH_USERS = 50  # With so many real ones, none is made up.
_PRIOR = 0.12  # How much of a label's log frequency stays in each vote.
_DOUBT = 0.5  # How firmly a number keeps to its default, which matters when examples are few.


def calibrate(card: Card, held: Examples, scores: Scores) -> Calibration:
    """Refine a `centred` calibration, from the raw scores of examples that the model was not trained on."""
    tweets = np.flatnonzero((held.allowed.sum(axis=1) == 1) & (scores.evidence > 0))
    (gain,) = _likeliest(lambda gain: softmax(scores.values[tweets] * gain), held.allowed[tweets], 1.0)
    scores = replace(scores, values=scores.values * np.float32(gain), votes=scores.votes * np.float32(gain))
    offsets = np.array(card.calibration.offsets) * gain
    card = replace(card, calibration=replace(_spread_out(offsets, scores), gain=gain))

    votes = Rule(card, RuleSettings()).cast(held.tweets, scores)
    tallies = [rows[:seen] for rows in _users(held) for seen in _SEEN if seen <= len(rows)]
    tallies = [voted for rows in tallies if len(voted := rows[votes.weights[rows] > 0])]
    if not tallies:
        return card.calibration
    weights = np.array([votes.weights[rows].sum() for rows in tallies])
    points = np.array([votes.points[rows].sum(axis=0) for rows in tallies])

    def fitted(sharpness: float, correlation: float, strays: float) -> Calibration:
        return replace(
            card.calibration, sharpness=sharpness, correlation=min(correlation, 1.0), strays=min(strays, 0.5)
        )

    def probabilities(*numbers: float) -> NDArray[np.float64]:
        return Rule(replace(card, calibration=fitted(*numbers)), RuleSettings()).probabilities(
            weights, points
        )

    allowed, start = held.allowed[[rows[0] for rows in tallies]], card.calibration
    return fitted(*_likeliest(probabilities, allowed, start.sharpness, start.correlation, start.strays))


def chosen_numbers(given: Mapping[str, Any], labels: Sequence[str]) -> dict[str, float]:
    """The numbers that are set by hand, checked. A label's is its head start in every vote."""
    numbers = {}
    for name, value in given.items():
        if name not in (*_MOST, *labels):
            raise LahjatError(
                f"The calibration has no number {name}. It has: {', '.join(_MOST)}, and each label."
            )
        with suppress(ValueError):
            numbers[name] = float(value)
        if not 0 <= numbers.get(name, -1) <= (most := _MOST.get(name, 10)):
            raise LahjatError(f"The calibration's {name} is {value}: it must be from 0 to {most}.")
    return numbers


def adjusted(card: Card, numbers: Mapping[str, Any], ordinary: Scores | None) -> Card:
    """With the `chosen_numbers`, and centred so that `ordinary` tweets favour no label."""
    calibration, width = card.calibration, len(card.labels)
    offsets = np.array(calibration.offsets)
    if ordinary:
        offsets = np.average(ordinary.votes, axis=0, weights=ordinary.evidence + 1e-9)
        calibration = replace(calibration, shares=(1 / width,) * width)
    offsets = offsets - [numbers.get(label, 0) for label in card.labels]
    others = {name: numbers[name] for name in _MOST if name in numbers}
    return replace(card, calibration=replace(calibration, offsets=tuple(offsets.tolist()), **others))


def with_priors(model: Recipe) -> Card:
    """Its card, with the head start that its tweets have and their votes lack, unless it has shares."""
    card, blank = model.card, model.score(Tweets.of([""]))
    priors = () if card.calibration.shares else tuple((blank.values - blank.votes)[0].tolist())
    return replace(card, calibration=replace(card.calibration, priors=priors))


def centred(card: Card, scores: Scores, *, has_prior: bool) -> Calibration:
    """From the raw scores of training tweets: offsets that leave a common label little head start."""
    means = np.average(scores.votes, axis=0, weights=scores.evidence + 1e-9)
    priors = np.log(card.counts)
    return _spread_out((means - _PRIOR * (priors - priors.mean())) * has_prior + 0.0, scores)


def _spread_out(offsets: NDArray, scores: Scores) -> Calibration:
    """Votes with a spread of 1, so that a tally can go on under another model."""
    variance = np.average((scores.votes - offsets).var(axis=1), weights=scores.evidence + 1e-9)
    spread = max(float(np.sqrt(variance)), 1e-3)
    return Calibration(tuple(offsets.tolist()), scale=1 / spread, sharpness=spread)


def _users(examples: Examples) -> list[NDArray[np.int64]]:
    """The rows of each user. If there are few, other tweets are dealt to made-up users of one label each."""
    tweets, groups = examples.tweets, defaultdict(list)
    for row in np.random.default_rng(0).permutation(len(tweets)).tolist():
        groups[tweets.users[row], tweets.labels[row]].append(row)
    real = [np.array(rows) for (user, _), rows in groups.items() if user]
    if sum(len(rows) >= _MADE_UP for rows in real) >= _ENOUGH_USERS:
        return real
    others = (rows for (user, _), rows in groups.items() if not user)
    return real + [part for rows in others for part in np.array_split(rows, max(len(rows) // _MADE_UP, 1))]


def _likeliest(probabilities: Callable[..., NDArray], allowed: NDArray, *defaults: float) -> list[float]:
    """The positive numbers under which the `allowed` labels are most likely."""

    def loss(logs: NDArray[np.float64]) -> float:
        right = (probabilities(*np.exp(logs) * defaults) * allowed).sum(axis=1)
        return _DOUBT * logs @ logs - np.log(right + 1e-9).sum()

    bounds = [(-4, 4)] * len(defaults)
    found = minimize(loss, np.zeros(len(defaults)), method="L-BFGS-B", bounds=bounds, options={"eps": 1e-3})
    return (np.exp(found.x) * defaults).tolist()
