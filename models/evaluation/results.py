"""A model's guesses for a corpus, as figures and as a submission."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..errors import LahjatError
from ..model import Model
from .coded import Coded
from .gold import Gold
from .guesses import Guesses, forced
from .metrics import Figures, Outcomes, percent
from .published import Published
from .users import Followed

_TWEETS = "tweet"


@dataclass(frozen=True)
class Evaluation:
    """What `evaluate_model` found. `figures` scores it, and `submission` lists it."""

    model: Model
    gold: Gold
    tweets: Guesses
    users: dict[str, Guesses]  # By rule, and for some models "combined".
    followed: dict[str, Followed]  # By rule.

    def figures(self, against: Evaluation | None = None) -> Figures:
        """Of the tweets and users that have a gold label. `against` is from the same `evaluate_models`."""
        found = {per: self._figures(per) for per in self._outcomes}
        for per, outcomes in self._outcomes.items():
            if against and per in against._outcomes:
                ahead = outcomes.against(against._outcomes[per])
                found[per]["comparison"] = {"against": against.model.card.name, **ahead}
        tweets = found.pop(_TWEETS, None)
        return {
            "model": self.model.card.name,
            "level": self.gold.scale.level,
            "tweets": tweets,
            "users": found,
        }

    @cached_property
    def _outcomes(self) -> dict[str, Outcomes]:
        scored = {per: self._scored(per) for per in (_TWEETS, *self.users)}
        return {
            per: Outcomes(gold, self._lifted(guesses.leading), self.gold.groups() if per == _TWEETS else None)
            for per, (gold, guesses) in scored.items()
            if len(gold)
        }

    def _scored(self, per: str) -> tuple[Coded, Guesses]:
        gold, guesses = (
            (self.gold.tweets, self.tweets) if per == _TWEETS else (self.gold.users, self.users[per])
        )
        rows = gold.given
        return (gold, guesses) if rows.all() else (gold[rows], guesses[rows])

    def _lifted(self, labels: Coded) -> Coded:
        return labels.renamed(self.gold.scale.lift)

    def _figures(self, per: str) -> Figures:
        (gold, guesses), outcomes, scale = self._scored(per), self._outcomes[per], self.gold.scale
        figures = {
            **outcomes.figures(),
            "intervals": outcomes.intervals(),
            "labelled": percent(guesses.labelled.sum(), len(gold)),
            **guesses.calibration(gold, scale),
            "confusion": outcomes.confusion(),
        }
        if per == _TWEETS:
            figures["coverage"] = guesses.coverage(gold, scale)
        elif followed := self.followed.get(per):
            published, rows = Published(followed.events, self.gold), self.gold.users.given
            figures["changes_per_user"] = published.changes_per_user()
            figures["accuracy_by_tweets_seen"] = [
                [seen, percent(self._lifted(early[rows]).equals(gold).sum(), len(gold))]
                for seen, early in followed.early.items()
            ]
            figures["published"] = published.figures(guesses.leading)
            if followed.reruns:
                figures["coverage"] = published.coverage(followed.reruns)
        return figures

    def submission(self, per: str, order: Iterable[str] = ()) -> list[str]:
        """One label for each "tweet", or for each user under a rule or "combined"."""
        if per == _TWEETS:
            return self._lifted(self.tweets.leading).tolist()
        if not self.users:
            raise LahjatError("The tweets name no users, so there is no label per user. Ask for --per tweet.")
        if per not in self.users:
            raise LahjatError("This model cannot score a user's tweets as one document. Ask for --per user.")
        numbers = self.gold.numbers
        best: NDArray = np.append(self.users[per].leading.codes, -1)
        best = best[[numbers.get(user, -1) for user in list(order) or numbers]]
        return self._lifted(forced(self.model.card, best)).tolist()
