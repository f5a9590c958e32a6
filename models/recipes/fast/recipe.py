"""The fast recipe: a linear model that adds up word by word.

A word's row is the sum of its n-grams' rows over the root of their number, plus a row of its own. A
tweet's scores are the sum of the rows of its words and word pairs, over the root of the number of words.
The table holds the finished rows of common words, so most words cost one look-up.
"""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from ...model import Card
from ...scores import Scores
from ...text.index import build_index
from ...text.language import is_arabic
from ...text.words import fingerprints, split_words
from ...tweets import Tweets
from ..base import Recipe, Tensors, TrainingData
from . import layout
from .layout import ROLE
from .scoring import Table, score_words
from .table import padded


class Fast(Recipe):
    """Row i of the table is `rows[i] * scales[i]`. layout.py names its parts."""

    defaults: ClassVar[Mapping[str, int]] = {"rows": 650_000}
    featuriser = 2
    has_prior = False

    def __init__(self, card: Card, tensors: Tensors) -> None:
        super().__init__(card, tensors)
        width, keys = len(card.labels), [self.tensor(name, np.uint32, None) for name in layout.SECTIONS]
        *starts, size = np.cumsum([0, *map(len, keys)]).tolist()
        rows = self.tensor("rows", np.int8, size, width + layout.EXTRA_COLUMNS)
        if not np.isin(rows[:, width + ROLE].view(np.uint8), range(layout.ROLES)).all():
            raise ValueError("a word has an unknown role")
        words, pairs, grams = map(build_index, keys, starts, strict=True)
        priors, biases = np.split(self.tensor("intercepts", np.float32, width + 3), [width])
        lines, scales = padded(rows, self.tensor("scales", np.float16, size))
        self._table = Table(
            words, pairs, grams, lines, scales, priors * (not card.calibration.shares), biases
        )
        self._has_gate = biases[layout.ARABIC_BIAS] != layout.OPEN
        self._knows_standard = biases[layout.DIALECT_BIAS] != layout.OPEN

    @classmethod
    def fit(cls, data: TrainingData) -> Tensors:
        from .fit import fit_table  # Serving starts faster without scikit-learn.

        return fit_table(data)

    def raw_scores(self, tweets: Tweets) -> Scores:
        words = split_words(tweets.texts, 2)
        passed = None if self._has_gate else is_arabic(words)
        values, votes, evidence, categories, standard = score_words(words[:5], passed, self._table[:])
        return Scores(
            values,
            votes,
            evidence,
            categories,
            fingerprints(words),
            standard if self._knows_standard else None,
        )
