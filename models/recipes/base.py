"""What a recipe is given, and what it must do."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ..model import Card, Model
from ..scores import Scores
from ..tweets import Tweets

Tensors = dict[str, NDArray]
Progress = Callable[[str, int, int], None]  # A step's name, how many of its parts are done, and of how many.

_BATCH = 4096


@dataclass(frozen=True)
class Examples:
    """Tweets, and the labels that each may have: one, or for a tweet labelled by region, the region's."""

    tweets: Tweets
    allowed: NDArray[np.bool_]  # [tweet, label]
    files: NDArray[np.int64]  # [tweet] The number of the file that it came from.

    @classmethod
    def of(cls, texts: Sequence[str], allowed: NDArray[np.bool_]) -> Self:
        return cls(Tweets.of(texts), allowed, np.zeros(len(texts), np.int64))

    @property
    def targets(self) -> NDArray[np.int64]:
        """Each tweet's label, where it has only one."""
        return self.allowed.argmax(axis=1)

    def take(self, chosen: NDArray) -> Self:
        """By row numbers or by a mask."""
        rows = np.arange(len(self))[chosen]
        return type(self)(self.tweets.take(rows.tolist()), self.allowed[rows], self.files[rows])

    def __add__(self, other: Examples) -> Self:
        tweets, allowed = Tweets.join([self.tweets, other.tweets]), np.vstack([self.allowed, other.allowed])
        return type(self)(tweets, allowed, np.append(self.files, other.files))

    def __len__(self) -> int:
        return len(self.tweets)


@dataclass(frozen=True)
class TrainingData:
    """What a recipe may learn from. Only `examples` is sure to hold anything, and it holds every label."""

    labels: tuple[str, ...]
    examples: Examples  # Each has one label.
    coarse: Examples  # Labelled at a coarser level than the model's.
    unlabelled: Sequence[str]
    standard: Sequence[str]  # Texts in Modern Standard Arabic.
    options: Mapping[str, Any]
    progress: Progress
    foreign: Sequence[str] = ()  # Texts in other languages.
    base: Recipe | None = None  # A model of the same recipe to continue from; `examples` may lack its labels.


class Recipe(Model):
    """A model that is wholly given by its card and its tensors."""

    # Its options and their defaults, whose types say how `--option NAME=VALUE` is read.
    defaults: ClassVar[Mapping[str, str | int | float]] = {}
    # Whether to train once more at the end, with the held-out tweets put back.
    refits: ClassVar[bool] = True
    featuriser: ClassVar[int] = 1
    # Whether its votes hold the labels' training frequencies, which calibration then has to take out.
    has_prior: ClassVar[bool] = True

    def __init__(self, card: Card, tensors: Tensors) -> None:
        """A subclass fetches its tensors with `tensor`, and raises ValueError if they make no model."""
        self.card, self.tensors = card, tensors
        self._gain = np.float32(card.calibration.gain)
        shares, offsets = card.calibration.shares, card.calibration.offsets
        self._prior = np.subtract(np.log(shares), offsets, dtype=np.float32) if shares else None

    @classmethod
    @abstractmethod
    def fit(cls, data: TrainingData) -> Tensors:
        """Learn the tensors. The same data gives the same tensors."""

    @abstractmethod
    def raw_scores(self, tweets: Tweets) -> Scores:
        """Scores on any scale, in new arrays: calibration makes log-odds of them."""

    def score(self, tweets: Tweets) -> Scores:
        scores = self.raw_scores(tweets)
        np.multiply(scores.values, self._gain, out=scores.values)
        if scores.votes is not scores.values:
            np.multiply(scores.votes, self._gain, out=scores.votes)
        return scores if self._prior is None else replace(scores, values=scores.values + self._prior)

    def score_all(self, tweets: Tweets) -> Scores:
        """Score a whole corpus, a batch at a time."""
        rows = range(len(tweets))
        parts = [self.score(tweets.take(rows[start : start + _BATCH])) for start in rows[::_BATCH]]
        return Scores.join(parts)

    def tensor(self, name: str, dtype: DTypeLike, *shape: int | None) -> NDArray:
        """The tensor of this name, checked. None in the shape stands for any size."""
        found = self.tensors.get(name)
        if found is None or found.dtype != dtype or found.ndim != len(shape):
            raise ValueError(f"it has no {len(shape)}-dimensional {np.dtype(dtype)} tensor {name!r}")
        if any(size not in (None, actual) for size, actual in zip(shape, found.shape, strict=True)):
            raise ValueError(f"tensor {name!r} has the shape {found.shape}, not {shape}")
        return found
