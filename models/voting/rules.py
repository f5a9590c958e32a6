"""The four rules: how a tweet votes, and the numbers by which decision.py makes a label of the votes."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from math import fsum

import numpy as np
from numpy.typing import NDArray

from ..errors import LahjatError
from ..model import Card
from ..scores import Category, Scores
from ..tweets import Kind, Tweets
from .decision import POINTS_PER_UNIT, WEIGHT_PER_TWEET, Decision, decide_each, leaders, probabilities
from .labels import NO_LABEL, Labels, labels_for
from .settings import RuleSettings
from .tally import (
    COPIES,
    LABEL,
    NOT_ARABIC,
    POINTS,
    RETWEET_WEIGHT,
    TWEETS,
    WEIGHT,
    Tallies,
    guesses,
    points_and_rests,
    widen,
)
from .votes import Votes

_RETWEET = RETWEET_WEIGHT / WEIGHT_PER_TWEET
_LEAST_SHARE = 1e-9

Ballots = tuple[NDArray[np.int16], NDArray[np.int16]]  # Weights, and points by the model's labels.


@dataclass(frozen=True)
class Rule:
    """A rule as it applies to one model."""

    card: Card
    settings: RuleSettings
    columns: tuple[str, ...] = ()  # Every label that the tallies have had. The model's new ones are added.

    def __post_init__(self) -> None:
        object.__setattr__(self, "columns", tuple(dict.fromkeys([*self.columns, *self.card.labels])))
        countries_only = self.settings.rule == "evidence" and self.settings.level == "country"
        if countries_only and not self.labels.countries[self.labels.of(self.card.labels)].any():
            raise LahjatError("--level is country, but the model's labels name no country. Leave it out.")

    def cast(self, tweets: Tweets, scores: Scores) -> Votes:
        kinds = np.frombuffer(bytes(tweets.kinds), np.uint8)
        weights, points = _BALLOTS[self.settings.rule](self, kinds, scores)
        has_text = scores.is_arabic & (self.settings.rule == "evidence")
        if self.settings.ignore_retweets:
            has_text &= kinds != Kind.RETWEET
            weights[kinds == Kind.RETWEET] = points[kinds == Kind.RETWEET] = 0
        if self.columns != self.card.labels:
            order = list(dict.fromkeys([*self.card.labels, *self.columns]))
            points = widen(points, len(order)).take(list(map(order.index, self.columns)), axis=1)
        return Votes(
            np.fromiter(tweets.users, object, len(kinds)),
            np.fromiter(tweets.ids, object, len(kinds)),
            kinds,
            scores.categories,
            scores.fingerprints * has_text,
            np.array(tweets.times, np.int64),
            weights,
            points,
            tweets.notices,
        )

    def probabilities(self, weights: NDArray, points: NDArray) -> NDArray[np.float64]:
        """Per tally, the probability of each label of the model; under the papers' rules, its share."""
        if self.settings.rule != "evidence":
            return points[:, self.decision.columns] / np.maximum(weights, 1)[:, None]
        return probabilities(weights.astype(np.float64), points.astype(np.float64, order="C"), self.decision)

    def leading(self, tallies: Tallies, shares: NDArray[np.float64]) -> NDArray[np.int64]:
        """Given their probabilities, the model's best label for each tally; -1 for one without Arabic."""
        if self.decision.by_evidence:
            arabic = tallies[:, TWEETS] - tallies[:, COPIES] - tallies[:, NOT_ARABIC]
            points = guesses(tallies) + points_and_rests(tallies)[0]  # Dialect counts twice.
            calibration = self.card.calibration
            odds = 1 if calibration.shares else np.exp(calibration.priors or 0)
            guessed = (odds * self.probabilities(arabic * WEIGHT_PER_TWEET, points)).argmax(axis=1)
            labelled = tallies[:, LABEL, None] == self.decision.codes
            best = np.where(labelled.any(axis=1), labelled.argmax(axis=1), guessed)
        else:
            best = leaders(tallies, self.decision)
        return np.where((tallies[:, WEIGHT] > 0) | tallies[:, POINTS:].any(axis=1), best, -1)

    def outdated(self, tallies: Tallies) -> NDArray[np.bool_]:
        """Which tallies have another label than this rule would give them."""
        return decide_each(tallies, self.decision) != tallies[:, LABEL]

    @cached_property
    def labels(self) -> Labels:
        return labels_for(self.columns)

    @cached_property
    def members(self) -> NDArray[np.bool_]:
        return self.labels.members(self.card.labels)

    @cached_property
    def decision(self) -> Decision:
        settings, names, calibration = self.settings, self.card.labels, self.card.calibration
        shares = np.maximum(calibration.shares or np.ones(len(names)), _LEAST_SHARE)
        shares /= fsum(shares)
        priors = np.array([fsum(shares[inside]) for inside in self.members])
        tiers = (self.labels.levels == "country") + 2 * (self.labels.levels == "region")
        given = self.members.any(axis=1) & ~self.members.all(axis=1)
        if settings.level == "country":
            given &= tiers == 1
        codes = self.labels.of(names)
        groups = np.where(self.labels.regions[codes] != NO_LABEL, self.labels.regions[codes], codes)
        guarded = settings.rule == "threshold" and settings.threshold_label in names
        return Decision(
            by_evidence=settings.rule == "evidence",
            columns=np.array(list(map(self.columns.index, names))),
            codes=codes,
            guarded=names.index(settings.threshold_label) if guarded else -1,
            percent=int(settings.threshold_percent),
            sharpness=float(calibration.sharpness),
            correlation=float(calibration.correlation),
            strays=float(calibration.strays),
            neighbours=float(calibration.neighbours),
            shares=shares,
            groups=groups,
            within=shares / np.bincount(groups, shares)[groups],
            places=np.array(sorted(np.flatnonzero(given), key=tiers.__getitem__), np.int64),
            tiers=np.where(given, tiers, -1),
            priors=priors,
            countries=self.labels.countries,
            regions=self.labels.regions,
            enter=float(settings.min_confidence),
            fall=float(Decimal(-float(settings.switch_margin)).exp()),
            gives_msa=settings.level != "country",
        )

    @cached_property
    def label_weights(self) -> NDArray[np.int16]:
        """Talafha et al.'s weights: they fall in equal steps with the cube root of the training count."""
        roots = np.cbrt(self.card.counts)
        above_rarest = (roots - roots.min()) / (np.ptp(roots) or 1)
        steps = self.settings.weight_steps
        return (steps + 1 - np.ceil(np.round(above_rarest * steps, 9))).astype(np.int16)

    @property
    def heaviest_vote(self) -> int:
        if self.settings.rule == "weighted":
            return max(self.settings.weight_steps + 1, self.settings.retweet_weight)
        return WEIGHT_PER_TWEET if self.settings.rule == "evidence" else 1


def _with_all_scores(rule: Rule, kinds: NDArray[np.uint8], scores: Scores) -> Ballots:
    calibration = rule.card.calibration
    share = np.where(kinds == Kind.RETWEET, np.float32(_RETWEET), np.float32(1))
    weights = np.rint(scores.evidence * share * WEIGHT_PER_TWEET) * (scores.categories == Category.DIALECT)
    pulls = np.where(weights > 0, weights, scores.is_arabic * share * WEIGHT_PER_TWEET)
    points = scores.votes - np.array(calibration.offsets, np.float32)
    points *= (pulls * np.float32(calibration.scale * POINTS_PER_UNIT / WEIGHT_PER_TWEET))[:, None]
    return weights.astype(np.int16), np.rint(points, out=points).clip(-32767, 32767).astype(np.int16)


def _for_the_best(scores: Scores, weights: NDArray[np.int16] | int) -> Ballots:
    weights = np.where(scores.is_arabic, weights, 0).astype(np.int16)
    points = np.zeros(scores.values.shape, np.int16)
    points[np.arange(len(points)), scores.values.argmax(axis=1)] = weights
    return weights, points


def _one_each(rule: Rule, kinds: NDArray[np.uint8], scores: Scores) -> Ballots:
    return _for_the_best(scores, 1)


def _by_rarity(rule: Rule, kinds: NDArray[np.uint8], scores: Scores) -> Ballots:
    weights = rule.label_weights[scores.values.argmax(axis=1)]
    weights[kinds == Kind.RETWEET] = rule.settings.retweet_weight
    weights[kinds == Kind.UNAVAILABLE] = rule.settings.unavailable_weight
    return _for_the_best(scores, weights)


_BALLOTS: dict[str, Callable[[Rule, NDArray[np.uint8], Scores], Ballots]] = {
    "evidence": _with_all_scores,
    "weighted": _by_rarity,
    "threshold": _one_each,
    "majority": _one_each,
}
