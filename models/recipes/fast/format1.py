"""Scoring with a fast model of featuriser 1, as release 0.1.0 trained them."""

import numpy as np
from numpy.typing import NDArray

from ...jit import kernel
from ...model import Card
from ...scores import Scores
from ...text.grams import LETTER_BITS, share
from ...text.index import build_index
from ...text.language import telling_words
from ...text.words import Words, split_words
from ...tweets import Tweets
from ..base import Recipe, Tensors, TrainingData
from .table import AT_ONCE, add_word, empty_block, find_words, padded

_BITS = LETTER_BITS[1]
_ENOUGH_WORDS = 4
_LEAST_EVIDENCE = 1e-3


class FastFormat1(Recipe):
    """Words and n-grams share one index. A row has a column for each label, and last the evidence."""

    def __init__(self, card: Card, tensors: Tensors) -> None:
        super().__init__(card, tensors)
        width = len(card.labels) + 1
        keys = self.tensor("keys", np.uint32, None)
        rows, scales = padded(
            self.tensor("rows", np.int8, len(keys), width), self.tensor("scales", np.float32, len(keys))
        )
        self._table = build_index(keys), rows, scales, self.tensor("intercepts", np.float32, width)

    @classmethod
    def fit(cls, data: TrainingData) -> Tensors:
        raise NotImplementedError("New fast models have featuriser 2.")

    def raw_scores(self, tweets: Tweets) -> Scores:
        words = split_words(tweets.texts)
        values, evidence = _add_up(words, telling_words(words), *self._table)
        return Scores.of(values, evidence, words)


@kernel
def _add_up(
    words: Words, telling: NDArray, index: NDArray, rows: NDArray, scales: NDArray, intercepts: NDArray
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    firsts, width = words.firsts, len(intercepts) - 1
    values, evidence = np.empty((len(telling), width), np.float32), np.zeros(len(telling), np.float32)
    total, block = np.empty((1, rows.shape[1]), np.float32), empty_block()
    for tweet in range(len(telling)):
        total[:] = 0
        for word in range(firsts[tweet], firsts[tweet + 1]):
            if word % AT_ONCE == 0:
                find_words(words, word, _BITS, index, index, rows, block)
            add_word(total, 0, rows, scales, block, word % AT_ONCE)
        each = share(firsts[tweet + 1] - firsts[tweet])
        for label in range(width):
            values[tweet, label] = total[0, label] * each + intercepts[label]
        if telling[tweet] >= 0:
            dialect = min(total[0, width] * each + intercepts[width], 1)
            evidence[tweet] = max(dialect * min(telling[tweet] / _ENOUGH_WORDS, 1), _LEAST_EVIDENCE)
    return values, evidence
