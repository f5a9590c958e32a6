"""From gensim's word vectors to the table that a model keeps. Only training needs this."""

from collections import Counter
from functools import lru_cache
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors
from gensim.models.fasttext import ft_hash_bytes

from ...errors import LahjatError
from ...text.words import normalise
from ..base import Tensors
from .vector_sources import load_vectors, train_vectors
from .vectors import GRAM, WORD, aravec_spelling, grams_of, keys_of


@lru_cache(maxsize=1)  # Every round of self-training asks for the same table.
def learn_table(
    texts: frozenset[str],
    file: tuple[Path, int] | None,
    subwords: bool,
    size: int,
    epochs: int,
    seed: int,
    most: int,
) -> Tensors:
    if file:
        vectors = load_vectors(file[0])
    else:
        vectors = train_vectors(texts, subwords=subwords, size=size, epochs=epochs, seed=seed).wv
    listed = list(map(str, vectors.index_to_key))
    words = [word for word, plain in zip(listed, normalise(listed), strict=True) if word == plain != ""]
    if not words:
        raise LahjatError(
            "The word vectors hold no Arabic word. Name Arabic ones with --option vectors=FILE."
        )
    used = {spell(word) for word in set(" ".join(texts).split()) for spell in (str, aravec_spelling)}
    return _table(vectors, [word for rank, word in enumerate(words) if rank < most or word in used], most)


def _table(vectors: KeyedVectors, words: list[str], most_grams: int) -> Tensors:
    """The words' rows and their commonest n-grams', centred on the average word."""
    sizes = list(range(vectors.min_n, vectors.max_n + 1)) if getattr(vectors, "bucket", 0) else []
    counts = Counter(gram for word in words for gram in grams_of(word, sizes))
    grams = [gram for gram, _ in counts.most_common(most_grams)]
    rows = vectors.vectors[[vectors.key_to_index[word] for word in words]]
    if grams:
        buckets = [ft_hash_bytes(gram.encode()) % vectors.bucket for gram in grams]
        rows = np.vstack([rows, vectors.vectors_ngrams[buckets]])
    rows -= rows[: len(words)].mean(axis=0)
    keys, order = np.unique(np.append(keys_of(words, WORD), keys_of(grams, GRAM)), return_index=True)
    return {
        "vectors.keys": keys,
        "vectors.rows": rows.astype(np.float16)[order],
        "vectors.gram_sizes": np.array(sizes, np.int64),
    }
