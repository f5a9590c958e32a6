"""Word vectors as a model keeps them: a table of rows by hashed key, with no word in it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from xxhash import xxh3_64_intdigest

from ...errors import LahjatError
from ...text.alphabet import BARE_LETTERS
from ..base import Tensors, TrainingData
from .readers import Column, Options, Reader, look_up, readable

VECTOR_OPTIONS: Mapping[str, str | int] = {
    "vectors": "",
    "embed_size": 300,
    "vector_epochs": 10,
    "vocabulary": 200_000,
}

_DOUBLED = re.compile(r"([اوي])\1")
WORD, GRAM = 0, 1  # Hash seeds, so that a word and an n-gram of the same letters differ.


class WordVectors(Reader):
    """Each word's vector, at one length. A word that the table cannot make gets zeros."""

    subwords: ClassVar[bool] = False

    def __init__(self, options: Options, tensors: Tensors) -> None:
        self._keys, self._rows = tensors["vectors.keys"], tensors["vectors.rows"]
        self._gram_sizes = tensors["vectors.gram_sizes"].tolist()
        self.size = self._rows.shape[1]

    @classmethod
    def learn(cls, data: TrainingData) -> Tensors:
        try:
            from .vector_table import learn_table  # Serving needs no gensim.
        except ModuleNotFoundError as missing:
            raise LahjatError(
                f"Training on word vectors needs {missing.name}. In a checkout, run deploy/install-gensim.sh."
            ) from missing
        data.progress("Word vectors", 0, 1)
        texts = [*data.examples.tweets.texts, *data.coarse.tweets.texts, *data.unlabelled]
        options, path = data.options, Path(data.options["vectors"]).expanduser()
        if options["vectors"] and not path.is_file():
            raise LahjatError(f"Option vectors is {path}, which is not a file. Name a file of word vectors.")
        file = (path, path.stat().st_mtime_ns) if options["vectors"] else None
        settings = (options[name] for name in ("embed_size", "vector_epochs", "seed", "vocabulary"))
        return learn_table(frozenset(readable(texts)), file, cls.subwords, *settings)

    def read(self, texts: Sequence[str]) -> Column:
        numbers: dict[str, int] = {}
        sequences = [[numbers.setdefault(word, len(numbers)) for word in text.split()] for text in texts]
        return Column.of(sequences, self._vectors(list(numbers)))

    def _vectors(self, words: list[str]) -> NDArray[np.float32]:
        """A word's own row; else that of its spelling in AraVec; else the sum of its n-grams' rows."""
        vectors, missing = np.zeros((len(words), self.size), np.float32), np.arange(len(words))
        for spell in (str, aravec_spelling):
            rows, known = look_up(self._keys, keys_of((spell(words[at]) for at in missing), WORD))
            vectors[missing[known]], missing = self._rows[rows[known]], missing[~known]
        grams = [grams_of(words[at], self._gram_sizes) for at in missing]
        rows, known = look_up(self._keys, keys_of(chain.from_iterable(grams), GRAM))
        used, columns = np.unique(rows, return_inverse=True)
        parts = csr_matrix((known, columns, np.cumsum([0, *map(len, grams)])), (len(grams), len(used)))
        vectors[missing] = parts @ self._rows[used].astype(np.float32)
        vectors /= np.sqrt(np.square(vectors).mean(axis=1, keepdims=True) + 1e-12)
        return vectors


class SubwordVectors(WordVectors):
    subwords = True


class MeanVector(WordVectors):
    """The average of a text's word vectors."""

    def read(self, texts: Sequence[str]) -> Column:
        words = super().read(texts)
        shares = np.repeat(1 / words.lengths.clip(1), words.lengths).astype(np.float32)
        counts = csr_matrix((shares, words.numbers, words.bounds), (len(texts), len(set(words.numbers))))
        return Column.of_vectors(counts @ words.table)


class MeanSubwordVector(MeanVector):
    subwords = True


def aravec_spelling(word: str) -> str:
    return _DOUBLED.sub(r"\1", word).translate(BARE_LETTERS)


def grams_of(word: str, sizes: Sequence[int]) -> list[str]:
    """As fastText cuts them, so that its published rows fit."""
    marked = f"<{word}>"
    return [marked[at : at + size] for size in sizes for at in range(len(marked) - size + 1)]


def keys_of(units: Iterable[str], kind: int) -> NDArray[np.uint64]:
    return np.fromiter((xxh3_64_intdigest(unit.encode(), kind) for unit in units), np.uint64)
