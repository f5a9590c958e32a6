"""What a recipe is given, and what it must do."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ..model import Card, Model, Scores
from ..tweets import Tweets

Tensors = dict[str, NDArray]
Progress = Callable[[str, int, int], None]  # A step's name, how many of its parts are done, and of how many.


@dataclass(frozen=True)
class Material:
    """What a recipe learns from."""

    labels: tuple[str, ...]
    tweets: Tweets
    targets: NDArray[np.int64]  # [tweet] An index into `labels`.
    guessed: NDArray[np.bool_]  # [tweet] Whether a model chose that target.
    unlabelled: Sequence[str]
    standard: Sequence[str]  # Texts in Modern Standard Arabic.
    options: Mapping[str, Any]
    progress: Progress

    def take(self, rows: NDArray[np.int64]) -> Self:
        tweets = self.tweets.take(rows.tolist())
        return replace(self, tweets=tweets, targets=self.targets[rows], guessed=self.guessed[rows])

    def with_guesses(self, tweets: Tweets, targets: NDArray[np.int64]) -> Self:
        return replace(
            self,
            tweets=Tweets.join([self.tweets, tweets]),
            targets=np.concatenate([self.targets, targets]),
            guessed=np.concatenate([self.guessed, np.ones(len(targets), bool)]),
        )


class Recipe(Model):
    """A model that is wholly given by its card and its tensors."""

    # Its options and their defaults, whose types say how `--option NAME=VALUE` is read.
    defaults: ClassVar[Mapping[str, str | int | float]] = {}
    # Whether to train once more at the end, with the held-out tweets put back.
    refits: ClassVar[bool] = True

    def __init__(self, card: Card, tensors: Tensors) -> None:
        """A subclass fetches its tensors with `tensor`, and raises ValueError if they make no model."""
        self.card, self.tensors = card, tensors
        self._gain = np.float32(card.calibration.gain)
        self._biases = np.array(card.calibration.biases or 0, np.float32)

    @classmethod
    @abstractmethod
    def fit(cls, material: Material) -> Tensors:
        """Learn the tensors. The same material gives the same tensors."""

    @abstractmethod
    def raw_scores(self, tweets: Tweets) -> Scores:
        """Scores on any scale, in new arrays: calibration makes log-odds of them."""

    def score(self, tweets: Tweets) -> Scores:
        scores = self.raw_scores(tweets)
        np.multiply(scores.values, self._gain, out=scores.values)
        np.add(scores.values, self._biases, out=scores.values)
        return scores

    def tensor(self, name: str, dtype: DTypeLike, *shape: int | None) -> NDArray:
        """The tensor of this name, checked. None in the shape stands for any size."""
        found = self.tensors.get(name)
        if found is None or found.dtype != dtype or found.ndim != len(shape):
            raise ValueError(f"it has no {len(shape)}-dimensional {np.dtype(dtype)} tensor {name!r}")
        if any(size not in (None, actual) for size, actual in zip(shape, found.shape, strict=True)):
            raise ValueError(f"tensor {name!r} has the shape {found.shape}, not {shape}")
        return found
