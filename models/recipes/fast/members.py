"""The labels' columns: the average of three linear models, whose errors differ.

The softmax regression can learn from any tweet. The ridge regression is the better on rare labels, and the
logistic regression on word vectors knows words that few labelled tweets have.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, diags
from sklearn.linear_model import LogisticRegression

from .corpora import Corpora, balanced
from .features import Features
from .packing import Floats, Rows
from .ridge import ridge
from .softmax_regression import PASSES, softmax_regression
from .word_vectors import word_vectors

STEPS = PASSES + 2  # The parts of the progress that `label_rows` reports.
_FEWEST_KNOWN = 20  # Labelled tweets that have a word vector. Fewer do not show the vectors' spread.


def label_rows(
    features: Features, allowed: NDArray[np.bool_], corpora: Corpora, progress: Callable[[], None]
) -> Rows:
    """The first texts of `features` are the labelled ones."""
    texts, terms = features.texts(slice(len(allowed))), features.terms
    ordinary, rarity = texts[corpora.wide], diags(features.rarity(texts, corpora.weights))
    first = rarity @ softmax_regression(
        texts, terms @ rarity, allowed, corpora.weights, corpora.offsets, progress
    )
    single = ~corpora.latin & (allowed.sum(axis=1) == 1)
    if not allowed[single].any(axis=0).all():  # The others cannot learn every label.
        return Rows.of(features, first)
    spread = _spreads(ordinary, terms @ first).mean()  # That of log-odds, which all are brought to.

    texts, allowed = texts[single], allowed[single]
    weights = balanced(corpora.file_weights[single], allowed)
    rarity, targets = diags(features.rarity(texts, weights)), allowed - weights @ allowed / weights.sum()
    second = rarity @ ridge(texts, terms @ rarity, targets, weights)
    first, second = (one * _evening(ordinary, terms @ one) for one in (first, second))
    rows = Rows.of(features, (first + second) * spread / 2)
    progress()

    words, vectors = word_vectors(features)
    known = texts[:, words].getnnz(axis=1) > 0  # Latin script has no vectors, and may be most of the tweets.
    if known.sum() >= _FEWEST_KNOWN and allowed[known].any(axis=0).all():
        third = _by_vectors(texts[known][:, words], vectors, allowed[known], weights[known])
        third *= _evening(ordinary[ordinary[:, words].getnnz(axis=1) > 0][:, words], third) * spread
        rows.terms[words] = (2 * rows.terms[words] + third) / 3
    progress()
    return rows


def _spreads(texts: csr_matrix, rows: Floats) -> Floats:
    return (texts @ rows).std(axis=0) + 1e-6


def _evening(texts: csr_matrix, rows: Floats) -> Floats:
    """[label] Factors that make the scores' spreads about 1, and half as unequal as they were.

    A common label's scores swing the most, and would drown the rare labels.
    """
    spreads = _spreads(texts, rows)
    return np.reciprocal(np.sqrt(spreads * spreads.mean()))


def _by_vectors(texts: csr_matrix, vectors: Floats, allowed: NDArray[np.bool_], weights: Floats) -> Floats:
    """[word, label] Learnt from a sample, in which a tweet's weight is its chance."""
    drawn = np.random.default_rng(0).random(len(weights)) < weights
    drawn[allowed.argmax(axis=0)] = True  # Every label needs a tweet.
    inputs = texts[drawn] @ vectors
    scales = inputs.std(axis=0) + 1e-6
    learner = LogisticRegression(alpha=20, solver="lbfgs", max_iter=300)
    slopes = learner.fit(inputs / scales, allowed[drawn].argmax(axis=1), weights[drawn].clip(1)).coef_
    if len(slopes) == 1:  # Of two labels, scikit-learn gives the difference.
        slopes = np.vstack([-slopes, slopes])
    return vectors @ (slopes / scales).T.astype(np.float32)
