"""A model's guesses for a corpus, as figures and as a submission."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..errors import LahjatError
from ..model import Model
from .levels import Scale
from .metrics import Figures, Outcomes, calibration


class Guess(NamedTuple):
    label: str  # At the level of the evaluation; empty when there was nothing to judge by.
    confidence: float
    decided: bool
    changes: int = 0


_NO_GUESS = Guess("", 0.0, False)


@dataclass(frozen=True)
class Evaluation:
    """What `evaluate_model` found. `figures` scores it, and `submission` lists it."""

    model: Model
    scale: Scale
    gold: list[str]  # For each tweet; empty where there is none.
    authors: list[str]
    tweets: list[Guess]
    users: dict[str, dict[str, Guess]]  # By rule, then by user.
    early: dict[str, dict[int, dict[str, str]]]  # By rule, tweets seen, user.

    def figures(self) -> Figures:
        """The figures of the tweets and users that have a gold label."""
        rows = [row for row, label in enumerate(self.gold) if label]
        gold, authors = [self.gold[row] for row in rows], [self.authors[row] for row in rows]
        labels: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for author, label in zip(authors, gold, strict=True):
            labels[author][label] += 1
        commonest = {user: counts.most_common(1)[0][0] for user, counts in labels.items()}
        guesses = [self.tweets[row] for row in rows]
        by_rule = {rule: self._user_figures(rule, commonest) for rule in self.users}
        return {
            "model": self.model.card.name,
            "level": self.scale.level,
            "tweets": _figures(gold, guesses, authors if all(authors) and len(labels) > 1 else None),
            "users": {rule: figures for rule, figures in by_rule.items() if figures},
        }

    def _user_figures(self, rule: str, labels: dict[str, str]) -> Figures | None:
        guesses = {user: guess for user, guess in self.users[rule].items() if user in labels}
        gold = [labels[user] for user in guesses]
        if not (figures := _figures(gold, list(guesses.values()))):
            return None
        if rule in self.early:
            figures["changes_per_user"] = round(
                sum(guess.changes for guess in guesses.values()) / len(gold), 3
            )
            figures["accuracy_by_tweets_seen"] = [
                [seen, Outcomes(gold, [early.get(user, "") for user in guesses]).figures()["accuracy"]]
                for seen, early in self.early[rule].items()
            ]
        return figures

    def submission(self, per: str, order: Iterable[str] = ()) -> list[str]:
        """One label for each "tweet", or for each user under a rule or "combined".

        Shared tasks allow no blank, so the commonest training label stands in where there is no guess.
        """
        if per == "tweet":
            guesses = self.tweets
        elif per in self.users:
            guesses = [self.users[per].get(user, _NO_GUESS) for user in list(order) or self.users[per]]
        elif self.users:
            raise LahjatError("This model cannot score a user's tweets as one document. Ask for --per user.")
        else:
            raise LahjatError("The tweets name no users, so there is no label per user. Ask for --per tweet.")
        card = self.model.card
        (commonest,) = self.scale.lift([card.labels[int(np.argmax(card.counts))]])
        return [guess.label or commonest for guess in guesses]


def _figures(gold: list[str], guesses: list[Guess], groups: list[str] | None = None) -> Figures | None:
    if not gold:
        return None
    outcomes = Outcomes(gold, [guess.label for guess in guesses], groups)
    decided = [(g.confidence, g.label == label) for g, label in zip(guesses, gold, strict=True) if g.decided]
    return {
        **outcomes.figures(),
        "intervals": outcomes.intervals(),
        "labelled": round(100 * len(decided) / len(gold), 2),
        **calibration(*np.array(decided).reshape(-1, 2).T),
        "confusion": outcomes.confusion(),
    }
