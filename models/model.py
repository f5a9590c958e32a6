"""What every model offers, whatever its recipe."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any

from . import prediction
from .errors import LahjatError
from .scores import Scores
from .tweets import Tweets


@dataclass(frozen=True)
class Calibration:
    """How one model's scores for single tweets add up to evidence about a user."""

    offsets: tuple[float, ...]  # Taken off the scores before they vote, so that priors do not pile up.
    scale: float = 1.0  # Brings the votes to the scale of the evidence rule's margins.
    sharpness: float = 1.0  # Multiplies a user's summed votes before the softmax.
    correlation: float = 0.1  # How much one user's tweets repeat each other, from 0 to 1.
    gain: float = 1.0  # Turns a recipe's raw scores into a tweet's log-odds.
    strays: float = 0.02  # The share of users whose writing says nothing of their label, from 0 to 1.
    neighbours: float = 0.0  # The share whose writing tells only their region.
    shares: tuple[float, ...] = ()  # Each label's share of the users. Without any, all are equal.
    priors: tuple[float, ...] = ()  # Without shares, log-odds that a user's forced choice starts from.


@dataclass(frozen=True)
class Card:
    """The facts about a trained model."""

    name: str  # Changes with the weights; label events carry it as `model`.
    recipe: str
    labels: tuple[str, ...]  # Sorted, so that models with the same labels agree on their order.
    counts: tuple[int, ...]  # Training tweets for each label.
    calibration: Calibration
    options: dict[str, Any] = field(default_factory=dict, hash=False)  # The recipe's own.
    sources: tuple[str, ...] = ()  # The names of the files that it was trained on.
    featuriser: int = 1  # How its recipe turns text into features: see text/words.py.
    notes: str = ""  # Markdown, such as the terms of its data and of its base's.
    history: tuple[str, ...] = ()  # A sentence for each round of self-training, base and adaptation.


class Model(ABC):
    card: Card

    @abstractmethod
    def score(self, tweets: Tweets) -> Scores:
        """Score a batch. A tweet's scores do not depend on its neighbours or on earlier calls."""

    def score_users(self, tweets: Tweets) -> tuple[list[str], Scores] | None:
        """Score each user's tweets as one document, if the model was trained to."""
        return None

    def classify(self, text: str, *, all_scores: bool = False) -> prediction.Prediction:
        """The label of one text."""
        return self.classify_many([text], all_scores=all_scores)[0]

    def classify_many(self, texts: Iterable[str], *, all_scores: bool = False) -> list[prediction.Prediction]:
        """The label of each text. One call for many is far quicker than one each."""
        if isinstance(texts, str):
            raise LahjatError("classify_many takes several texts. For one, use classify.")
        tweets = Tweets.of(list(texts))
        if not all(map(isinstance, tweets.texts, repeat(str))):
            raise LahjatError("Each text must be a string. Use the empty one for a missing text.")
        return prediction.predictions(self, tweets, self.score(tweets), all_scores=all_scores)
