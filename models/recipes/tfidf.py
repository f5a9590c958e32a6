"""The baseline of Balaji and Bharathi (2020): one classification layer on the TF-IDF of a tweet's words."""

from collections.abc import Mapping
from typing import ClassVar
from warnings import catch_warnings

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from ..model import Card
from ..scores import Scores
from ..text.language import is_arabic
from ..text.words import Words, split_words
from ..tweets import Tweets
from .base import Recipe, Tensors, TrainingData

_BALANCE = 0.7  # A tweet weighs its label's count to the minus this, as in the paper's other recipes.


class Tfidf(Recipe):
    defaults: ClassVar[Mapping[str, float]] = {"c": 4.0}  # The inverse of the L2 penalty.

    def __init__(self, card: Card, tensors: Tensors) -> None:
        super().__init__(card, tensors)
        self._keys = self.tensor("keys", np.uint32, None)
        self._idf = self.tensor("idf", np.float32, len(self._keys) + 1)
        self._weights = self.tensor("weights", np.float32, len(self._idf), len(card.labels))
        self._intercepts = self.tensor("intercepts", np.float32, len(card.labels))

    @classmethod
    def fit(cls, data: TrainingData) -> Tensors:
        data.progress("Fitting", 0, 1)
        words, targets = split_words(data.examples.tweets.texts), data.examples.targets
        keys = np.unique(words.keys)
        counts = _counts(words, keys)
        idf = TfidfTransformer().fit(counts).idf_.astype(np.float32)
        weights = np.bincount(targets)[targets] ** -_BALANCE
        with catch_warnings(action="ignore", category=ConvergenceWarning):
            layer = LogisticRegression(alpha=1 / data.options["c"], solver="lbfgs").fit(
                _features(counts, idf), targets, weights / weights.mean()
            )
        signs = np.array([-0.5, 0.5] if len(data.labels) == 2 else [1])
        return {
            "keys": keys,
            "idf": idf,
            "weights": np.ascontiguousarray(layer.coef_.T * signs, np.float32),
            "intercepts": (layer.intercept_ * signs).astype(np.float32),
        }

    def raw_scores(self, tweets: Tweets) -> Scores:
        words = split_words(tweets.texts)
        values = _features(_counts(words, self._keys), self._idf) @ self._weights + self._intercepts
        return Scores.of(values, is_arabic(words).astype(np.float32), tweets.texts)


def _counts(words: Words, keys: NDArray[np.uint32]) -> csr_matrix:
    """A column for each of these sorted keys, and one more that stays empty."""
    columns = keys.searchsorted(words.keys)
    known = (np.append(keys, -1)[columns] == words.keys).astype(np.float32)
    counts = csr_matrix((known, columns, words.firsts), (len(words.firsts) - 1, len(keys) + 1), copy=True)
    counts.sum_duplicates()
    return counts


def _features(counts: csr_matrix, idf: NDArray[np.float32]) -> csr_matrix:
    weighted = counts.multiply(idf).tocsr()
    return normalize(weighted) if weighted.shape[0] else weighted
