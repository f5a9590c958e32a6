"""How much each training file counts, and which label frequencies it brings along.

Corpora are collected in different ways, so how common a label is in one says little about any tweet.
Learning each against its own frequencies keeps a model from learning the source in place of the dialect.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..base import Examples

WIDE = 0.8  # A file that tells apart this share of the labels is wide.
_WIDE_ENOUGH = 0.15  # The share of all tweets that wide files must hold to set the scale for the others.
_LEAST_WEIGHT = 0.1
_BALANCE = 0.5  # A tweet weighs its label's frequency to the minus this.
_SMOOTHING = 0.04  # The share of a corpus that is taken to be of any label.
_LATIN_BALANCE, _LATIN_SMOOTHING = 0.75, 0.3  # Where Latin script is common is evidence too.
_PRIOR = 0.5  # How much of a label's log frequency counts; less than all, for the sake of macro-F1.


class Files(NamedTuple):
    numbers: NDArray[np.int64]  # [tweet]
    breadths: NDArray[np.float64]  # [tweet] The share of the labels that its file tells apart.

    @property
    def weights(self) -> NDArray[np.float32]:
        return np.maximum(self.breadths**3, _LEAST_WEIGHT).astype(np.float32)


class Corpora(NamedTuple):
    file_weights: NDArray[np.float32]  # [tweet]
    weights: NDArray[np.float32]  # [tweet] With the labels balanced within its corpus.
    wide: NDArray[np.bool_]  # [tweet] Whether its corpus is wide.
    latin: NDArray[np.bool_]  # [tweet] Whether its corpus is the one of Latin script.
    offsets: NDArray[np.float32]  # [tweet, label] Its corpus's log frequencies, after weighting.
    priors: NDArray[np.float32]  # [label] From the frequencies in the widest files, around 0.


def files_of(examples: Examples) -> Files:
    """Without enough wide files for every label, all are taken as one."""
    files, width = examples.files, examples.allowed.shape[1]
    breadths = np.bincount(np.unique(files * width + examples.targets) // width)[files] / width
    if (wide := breadths >= WIDE).mean() >= _WIDE_ENOUGH and examples.allowed[wide].any(axis=0).all():
        return Files(files, breadths)
    return Files(np.zeros_like(files), np.ones(len(files)))


def balanced(weights: NDArray[np.float32], labels: NDArray, power: float = _BALANCE) -> NDArray[np.float32]:
    """The same total weight, with more of it on the tweets of rare labels."""
    factors = (labels @ (weights @ labels)) ** -power
    return weights * factors / np.average(factors, weights=weights)


def corpora_of(allowed: NDArray[np.bool_], files: Files, in_latin: NDArray[np.bool_]) -> Corpora:
    """The tweets `in_latin` script of narrower files make one corpus, which has that script to itself."""
    wide, spread = files.breadths >= WIDE, allowed / allowed.sum(axis=1, keepdims=True, dtype=np.float32)
    latin = in_latin & ~wide
    numbers, weights = np.where(latin, -1, files.numbers), np.where(latin, 1, files.weights)
    offsets = np.empty(spread.shape, np.float32)
    for number in np.unique(numbers):
        power, smoothing = (_LATIN_BALANCE, _LATIN_SMOOTHING) if number < 0 else (_BALANCE, _SMOOTHING)
        rows = numbers == number
        weights[rows] = balanced(weights[rows], spread[rows], power)
        own = np.average(spread[rows], axis=0, weights=weights[rows])
        offsets[rows] = np.log((1 - smoothing) * own + smoothing / len(own))
    priors = _PRIOR * np.log(spread[files.breadths == files.breadths.max()].sum(axis=0) + 1)
    return Corpora(files.weights, weights, wide, latin, offsets, priors - priors.mean())
