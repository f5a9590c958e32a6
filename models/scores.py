"""What a model makes of a batch of tweets."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from enum import IntEnum
from typing import Self

import numpy as np
from numpy.typing import NDArray

from .text.words import Words, fingerprints, split_words


class Category(IntEnum):
    """What kind of text a tweet is. The numbers are stored on the votes topic."""

    DIALECT = 0
    STANDARD = 1  # Modern Standard Arabic, prayers and verse.
    TOO_LITTLE = 2  # Arabic, but only a greeting, laughter or names of places.
    OTHER_LANGUAGE = 3  # In Arabic script.
    NO_ARABIC = 4  # No Arabic in either script. From OTHER_LANGUAGE on, a tweet votes under no rule.


@dataclass(frozen=True, slots=True)
class Scores:
    values: NDArray[np.float32]  # [tweet, label] log-odds: their softmax is a tweet's probabilities.
    # [tweet, label] What it says of its author, without names of places. With no evidence, it is only a
    # guess at the author's leading label, and uses every word.
    votes: NDArray[np.float32]
    evidence: NDArray[np.float32]  # [tweet] The weight of its vote, from 0 up to 1 for plain dialect.
    categories: NDArray[np.uint8]  # [tweet] Its `Category`.
    fingerprints: NDArray[np.uint32]  # [tweet] A hash of its normalised words, which its copies share.
    # [tweet] For a STANDARD one, the probability that it is. None if the model cannot tell.
    standard: NDArray[np.float32] | None = None

    @classmethod
    def of(
        cls, values: NDArray[np.float32], evidence: NDArray[np.float32], texts: Sequence[str] | Words
    ) -> Self:
        """For a recipe that only tells Arabic, which has evidence, from all else."""
        categories = np.where(evidence > 0, Category.DIALECT, Category.NO_ARABIC).astype(np.uint8)
        words = texts if isinstance(texts, Words) else split_words(texts)
        categories[(evidence == 0) & (np.diff(words.firsts) > 0)] = Category.OTHER_LANGUAGE
        return cls(values, values, evidence, categories, fingerprints(words))

    @classmethod
    def join(cls, batches: Sequence[Scores]) -> Self:
        columns = ([getattr(batch, field.name) for batch in batches] for field in fields(cls))
        return cls(*(np.concatenate(column) for column in columns if column[0] is not None))

    @property
    def is_arabic(self) -> NDArray[np.bool_]:
        """Which tweets have a leading label, and vote under the papers' rules."""
        return self.categories < Category.OTHER_LANGUAGE
