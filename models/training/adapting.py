"""Fitting a model's priors to a population, from its tweets without labels.

The shares are those under which the users' votes are most likely, found by expectation-maximisation
(Saerens et al., 2002). A user counts once, however many tweets they have.
"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import LahjatError
from ..folder import named
from ..recipes.base import Recipe
from ..tweets import Tweets
from ..voting.tagger import Tagger
from ..voting.tally import WEIGHT

_FEWEST_USERS = 30
_MOST_USERS = 50_000  # A sample of so many is as good as all.
_PRIOR_USERS = 1.0  # Each label starts with so many, so that none is ever ruled out.
_RESAMPLES = 60


class Share(NamedTuple):
    """A label's share of the users, and its 95% interval over resamples of them."""

    label: str
    share: float
    low: float
    high: float


class Adapted(NamedTuple):
    model: Recipe
    shares: list[Share]  # Largest first.
    users: int  # Those who wrote any dialect.


def adapt_model(model: Recipe, batches: Tweets | Iterable[Tweets]) -> Adapted:
    """A tweet that names no user counts as a user."""
    card, serials = model.card, map("\0{}".format, count())
    tagger = Tagger(
        type(model)(replace(card, calibration=replace(card.calibration, shares=())), model.tensors)
    )
    for tweets in [batches] if isinstance(batches, Tweets) else batches:
        tagger.add(
            tweets
            if all(tweets.users)
            else replace(tweets, users=[user or next(serials) for user in tweets.users])
        )
    standings, random = tagger.standings(), np.random.default_rng(0)
    likelihoods = standings.probabilities[standings.tallies[:, WEIGHT] > 0]
    if (users := len(likelihoods)) < _FEWEST_USERS:
        raise LahjatError(
            f"Only {users} of these users wrote any dialect. Adapting needs {_FEWEST_USERS} or more."
        )
    likelihoods = random.permutation(likelihoods)[:_MOST_USERS].astype(np.float32)

    size = len(likelihoods)
    copies = np.column_stack([np.ones(size), random.poisson(size=(size, _RESAMPLES))]).astype(np.float32)
    estimates = _shares(likelihoods, copies)
    shares, (low, high) = (
        estimates[:, 0].tolist(),
        np.percentile(estimates[:, 1:], [2.5, 97.5], axis=1).tolist(),
    )
    card = replace(
        card,
        calibration=replace(card.calibration, shares=tuple(shares)),
        history=(
            *card.history,
            f"Adapted from {card.name} to a population of {users:,} users who wrote dialect.",
        ),
    )
    listed = sorted(map(Share, card.labels, shares, low, high, strict=True), key=lambda one: -one.share)
    return Adapted(type(model)(named(card, model.tensors), model.tensors), listed, users)


def _shares(likelihoods: NDArray, copies: NDArray[np.float32]) -> NDArray[np.float32]:
    """[label, sample] `copies` says how often each sample holds each user."""
    shares = np.full((likelihoods.shape[1], copies.shape[1]), 1 / likelihoods.shape[1], np.float32)
    for _ in range(500):
        users = shares * (likelihoods.T @ (copies / (likelihoods @ shares))) + _PRIOR_USERS
        earlier, shares = shares, users / users.sum(axis=0)
        if np.abs(shares - earlier).max() < 2e-5:
            break
    return shares
