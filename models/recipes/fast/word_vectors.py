"""Word vectors from the texts at hand, labelled or not: the SVD of which words share a text.

A word that no labelled tweet has, or only one user's, then leans like the words that it is used with.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, diags
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from .features import Features

_DIMENSIONS = 192
_CONTEXTS = 20_000  # The commonest words.
_FEWEST_TEXTS = 3  # For a word to get a vector.
_MOST_WORDS = 100  # A text's pairs grow with the square of its length, so longer ones are left out.
_COMMON = 2e-4  # A word with this share of all words has half its length (Arora et al., 2017).


def word_vectors(features: Features) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """The terms that have a vector, and their vectors. From too few texts, no term has one."""
    words = np.flatnonzero(~features.latin)
    present = features.counts[:, words].sign()
    present = present[present.getnnz(axis=1) <= _MOST_WORDS]
    uses = present.getnnz(axis=0)
    kept = np.argsort(-uses, kind="stable")[: np.count_nonzero(uses >= _FEWEST_TEXTS)]
    if len(kept) < 10 * _DIMENSIONS:
        return words[:0], np.zeros((0, _DIMENSIONS), np.float32)
    left, sizes, _ = randomized_svd(
        _association(normalize(present)[:, kept]), _DIMENSIONS, n_oversamples=0, n_iter=2, random_state=0
    )
    vectors, shares = normalize(left * sizes**0.25), (uses[kept] / uses.sum()).astype(np.float32)
    vectors -= np.average(vectors, axis=0, weights=shares)
    return words[kept], vectors * (_COMMON / (_COMMON + shares))[:, None]


def _association(texts: csr_matrix) -> csr_matrix:
    """[word, context] Pointwise mutual information, smoothed as in Levy et al. (2015), and never negative."""
    together = (texts.T @ texts[:, :_CONTEXTS]).tocsr()
    contexts = together.sum(axis=0).A1 ** 0.75
    ratios = normalize(together, "l1", copy=False) @ diags(contexts.sum() / contexts)
    np.log1p(0.3 * ratios.data, out=ratios.data)
    return ratios
