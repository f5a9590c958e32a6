"""Training the fast recipe: from tweets to the tensors of one table."""

from collections.abc import Callable, Sequence
from itertools import count
from random import Random

import numpy as np
from numpy.typing import NDArray

from ...text.neutral import are_prayers
from ...text.words import fingerprints, split_words
from ..base import Examples, Recipe, Tensors, TrainingData
from .corpora import WIDE, Corpora, corpora_of, files_of
from .features import Features
from .heads import dialect_head, language_gates, unknown_languages
from .layout import ARABIC, HEAD_UNIT, LATIN
from .members import STEPS, label_rows
from .packing import Rows, pack, rows_from, with_rest_of
from .softmax_regression import softmax_regression

_AUTOMATIC = 5  # A sentence with so many copies was posted by an app, as prayers often are.
_OTHER_TEXTS = 0.1  # What a text without a place weighs in the choice of features.
_MOST_UNLABELLED = 300_000  # Each 100,000 take about 300 MB.
_BASE_STEP = 0.45  # How much of what new tweets teach is added to a base. All of it would overfit them.


def fit_table(data: TrainingData) -> Tensors:
    steps, parts = count(), STEPS + 2

    def progress() -> None:
        data.progress("Fitting", next(steps), parts)

    progress()
    table = _continued(data, data.base, progress) if data.base else _afresh(data, progress)
    data.progress("Fitting", parts, parts)
    return table


def _afresh(data: TrainingData, progress: Callable[[], None]) -> Tensors:
    examples, copies = _distinct(data.examples + data.coarse)
    foreign = [*data.foreign, *unknown_languages(data.foreign)]
    unlabelled = Random(0).sample(data.unlabelled, min(len(data.unlabelled), _MOST_UNLABELLED))
    features, corpora = _features(examples, [*data.standard, *foreign, *unlabelled])
    progress()
    labels = label_rows(features, examples.allowed, corpora, progress)
    slopes, biases = _heads(features, examples, copies, data.standard, len(foreign))
    rows = Rows(*map(np.hstack, zip(labels, Rows.of(features, slopes), strict=True)))
    intercepts = np.append(corpora.priors, biases).astype(np.float32)
    return pack(features, rows, data.options["rows"]) | {"intercepts": intercepts}


def _continued(data: TrainingData, base: Recipe, progress: Callable[[], None]) -> Tensors:
    """Only the softmax regression can start from the base's scores, and learn just what they lack."""
    examples, _ = _distinct(data.examples + data.coarse)
    features, corpora = _features(examples, [])
    progress()
    (start, intercepts), texts = rows_from(base, features, data.labels), features.texts(slice(None))
    offsets = corpora.offsets + texts @ start.terms[:, :-2]
    slopes = softmax_regression(texts, features.terms, examples.allowed, corpora.weights, offsets, progress)
    change = Rows.of(features, np.pad(_BASE_STEP * slopes, [(0, 0), (0, 2)]))
    if examples.allowed.any(axis=0).mean() >= WIDE:
        intercepts[: len(data.labels)] = corpora.priors
    table = pack(features, Rows(*map(np.add, start, change, strict=True)), data.options["rows"])
    return with_rest_of(base, table, data.labels) | {"intercepts": intercepts}


def _distinct(examples: Examples) -> tuple[Examples, NDArray[np.int64]]:
    """Each text once for each of its labels, and how many copies it had. Copies would be learnt by heart."""
    texts = fingerprints(split_words(examples.tweets.texts, 2)).astype(np.int64)
    _, numbers, copies = np.unique(texts, return_inverse=True, return_counts=True)
    rows = np.sort(np.unique(texts * examples.allowed.shape[1] + examples.targets, return_index=True)[1])
    return examples.take(rows), copies[numbers[rows]]


def _features(examples: Examples, others: Sequence[str]) -> tuple[Features, Corpora]:
    files = files_of(examples)
    weights = np.pad(files.weights, (0, len(others)), constant_values=_OTHER_TEXTS)
    features = Features.of([*examples.tweets.texts, *others], weights)
    in_latin = (features.words(LATIN) > features.words(ARABIC))[: len(examples)]
    return features, corpora_of(examples.allowed, files, in_latin)


def _heads(
    features: Features, examples: Examples, copies: NDArray, standard: Sequence[str], foreign: int
) -> tuple[NDArray, list[float]]:
    """The texts of `features` are the examples', the standard ones, the foreign ones, and any others."""
    size = features.counts.shape[0]

    def padded(first: NDArray) -> NDArray:
        return np.pad(first, (0, size - len(first)))

    kinds = np.digitize(np.arange(size), np.cumsum([len(examples), len(standard), foreign]))
    by_arabic, by_latin = language_gates(features, kinds < 2, kinds == 2, padded(examples.targets + 1))
    automatic = padded(copies >= _AUTOMATIC) & (features.words(ARABIC) > 3)
    prayers = padded(are_prayers([*examples.tweets.texts, *standard]))
    dialect = dialect_head(features, kinds == 0, kinds == 1, prayers | automatic)
    slopes = np.column_stack([dialect.slopes, by_arabic.slopes + by_latin.slopes]) / HEAD_UNIT
    return slopes, [dialect.bias, by_arabic.bias, by_latin.bias]
