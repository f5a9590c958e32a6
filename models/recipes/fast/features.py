"""The fast recipe's features as sparse matrices, for training."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, diags, hstack

from ...text.alphabet import FIRST_LATIN
from ...text.grams import grams_of, pair_keys
from ...text.language import laughter
from ...text.neutral import among, formula_words, invocations, place_names
from ...text.words import spellings, split_words
from .layout import ARABIC, FORMULA, LATIN, PLACE

_MANY_TEXTS = 5_000  # From here on, a feature that is used too little is left out.
_LEAST_USE = 1.2
_PLACE_VALUE = 2.5  # A place's own feature makes up for the n-grams that it lacks.


@dataclass(frozen=True)
class Features:
    """A text's features are `texts @ terms`. A term is a word or a pair of words; the words come first."""

    counts: csr_matrix  # [text, term]
    terms: csr_matrix  # [term, feature] The n-grams of words, and then a feature of each common term's own.
    roles: NDArray[np.int8]  # [term]
    latin: NDArray[np.bool_]  # [word] Whether it is in Latin script.
    uses: NDArray[np.float32]  # [term] In how many texts it stands, by their weights.
    word_keys: NDArray[np.uint32]
    pair_keys: NDArray[np.uint32]
    gram_keys: NDArray[np.uint32]

    @classmethod
    def of(cls, texts: Sequence[str], weights: NDArray[np.float32]) -> Self:
        least = _LEAST_USE if len(texts) > _MANY_TEXTS else 0
        places, formulas = place_names() + invocations(), formula_words()
        words = split_words([*texts, " ".join(places + formulas)], 2)  # The listed words all get a row.
        size, owners = words.firsts[-2], np.repeat(np.arange(len(texts)), np.diff(words.firsts[:-1]))
        word_keys, examples, columns = np.unique(words.keys, return_index=True, return_inverse=True)

        spelled, first_letters = spellings(words, examples), words.letters[words.bounds[examples]]
        latin = first_letters >= FIRST_LATIN
        formula = among(spelled, formulas) | laughter(first_letters, words.alphabets[examples])
        roles = np.select(
            [among(spelled, places) | formula & latin, formula, latin], [PLACE, FORMULA, LATIN], ARABIC
        )

        columns = columns[:size]
        seconds = 1 + np.flatnonzero(
            (owners[1:] == owners[:-1]) & (latin[columns[1:]] == latin[columns[:-1]])
        )
        keys, pairs = np.unique(pair_keys(words.keys[seconds - 1], words.keys[seconds]), return_inverse=True)
        common = np.bincount(pairs, weights[owners[seconds]], len(keys)) > least
        seconds, pairs = seconds[common[pairs]], (np.cumsum(common) - 1)[pairs[common[pairs]]]
        pair_roles = np.zeros(common.sum(), np.int8)
        pair_roles[pairs] = np.maximum(roles[columns[seconds - 1]], roles[columns[seconds]])

        at = np.append(owners, owners[seconds]), np.append(columns, len(word_keys) + pairs)
        counts = csr_matrix(
            (np.ones(len(at[0]), np.float32), at), (len(texts), len(word_keys) + len(pair_roles))
        )
        uses = (counts > 0).T @ weights

        grams, bounds = grams_of(words, examples)
        gram_keys, numbers = np.unique(grams, return_inverse=True)
        sizes = np.diff(bounds)
        # A place's n-grams would carry its pull into the votes of other words.
        shares = np.repeat((roles != PLACE) / np.sqrt(sizes), sizes).astype(np.float32)
        by_gram = csr_matrix((shares, numbers, bounds), (len(word_keys), len(gram_keys)))
        by_gram.resize(counts.shape[1], len(gram_keys))
        kept = (by_gram > 0).T @ uses > least / 2
        roles = np.append(roles, pair_roles).astype(np.int8)
        own = diags(np.where(roles == PLACE, _PLACE_VALUE, 1), format="csr", dtype=np.float32)
        terms = hstack([by_gram[:, kept], own[:, uses > least / 8]], "csr")
        terms.eliminate_zeros()
        return cls(counts, terms, roles, latin, uses, word_keys, keys[common], gram_keys[kept])

    def texts(self, rows: NDArray | slice, *roles: int) -> csr_matrix:
        """[text, term] Each term over the root of the number of words; given `roles`, only of those."""
        counts = self.counts[rows]
        if roles:
            counts = counts @ diags(np.isin(self.roles, roles).astype(np.float32))
        words = counts @ (np.arange(len(self.roles)) < len(self.word_keys)).astype(np.float32)
        return diags(1 / np.sqrt(words.clip(1))) @ counts

    def words(self, *roles: int) -> NDArray[np.float32]:
        """[text] How many of its words have these roles."""
        chosen = np.isin(self.roles, roles) & (np.arange(len(self.roles)) < len(self.word_keys))
        return self.counts @ chosen.astype(np.float32)

    def rarity(self, texts: csr_matrix, weights: NDArray[np.float32]) -> NDArray[np.float32]:
        """[feature] A factor that falls with the weight of these texts that have it, like IDF."""
        count = weights.sum()
        seen = np.minimum((self.terms > 0).T @ (texts.sign().T @ weights), count)
        factors = (1.5 * (1 - np.log(seen + 1) / np.log(count + 2)) + 0.15) ** 1.5 * (seen > 0)
        factors[len(self.gram_keys) :] *= 0.65  # A term itself, against a word's n-grams.
        return factors.astype(np.float32)
